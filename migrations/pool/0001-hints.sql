CREATE TABLE pool (
  only INTEGER PRIMARY KEY CHECK (only = 1),
  -- The earliest whose token holds.
  generation INTEGER NOT NULL
) STRICT;
INSERT INTO pool VALUES (1, 1);

-- A ring for each kind of work: a world that has been asked goes to the back.
CREATE TABLE hints (
  turn INTEGER PRIMARY KEY,
  world TEXT NOT NULL,
  kind TEXT NOT NULL,
  version INTEGER NOT NULL,
  UNIQUE (world, kind)
) STRICT;
CREATE INDEX hints_kind ON hints (kind);

-- The last world that a claim with an idempotency key was sent to, which is where its answer is kept.
CREATE TABLE picks (
  seq INTEGER PRIMARY KEY,
  key TEXT NOT NULL UNIQUE,
  world TEXT NOT NULL,
  at INTEGER NOT NULL
) STRICT;
