-- The state of its size that the world last announced.
ALTER TABLE world ADD COLUMN fullness TEXT NOT NULL DEFAULT 'ok';
ALTER TABLE world ADD COLUMN moved_tasks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE world ADD COLUMN moved_bytes INTEGER NOT NULL DEFAULT 0;
-- The keeper's rounds in a row that began and did not end.
ALTER TABLE world ADD COLUMN keeping_tries INTEGER NOT NULL DEFAULT 0;

-- The start of the log, in R2. Each bundle has the events after those of the one before, up to last.
CREATE TABLE event_bundles (
  last INTEGER PRIMARY KEY,
  bundle TEXT NOT NULL
) STRICT;

-- The runs that have come of age, by the event of their end. Their tasks up to after have moved.
CREATE TABLE aged_runs (
  seq INTEGER PRIMARY KEY,
  run TEXT NOT NULL,
  after INTEGER NOT NULL DEFAULT 0
) STRICT;
