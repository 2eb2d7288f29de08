-- What was used each day: by the world, and by each member that has a quota.
CREATE TABLE ledger (
  account TEXT NOT NULL,
  day TEXT NOT NULL,
  amounts TEXT NOT NULL,
  PRIMARY KEY (account, day)
) STRICT, WITHOUT ROWID;

CREATE TABLE meter (
  only INTEGER PRIMARY KEY CHECK (only = 1),
  -- The last event that is in the ledger.
  counted INTEGER NOT NULL DEFAULT 0,
  artifact_bytes INTEGER NOT NULL DEFAULT 0,
  -- Whether the tenant has been told that there is something to collect.
  is_due INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO meter (only) VALUES (1);
