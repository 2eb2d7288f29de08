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

-- That a secret was erased. places is how many of each kind held it.
CREATE TABLE erasures (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  created_by TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  ended_at INTEGER,
  problem TEXT,
  places TEXT NOT NULL
) STRICT;

-- An erasure that is running, and how far it has come. secret is in the vault, and position may hold it too.
CREATE TABLE erasure_jobs (
  erasure INTEGER PRIMARY KEY,
  secret TEXT NOT NULL,
  pass INTEGER NOT NULL DEFAULT 1,
  -- The places that this pass has found.
  found INTEGER NOT NULL DEFAULT 0,
  stage TEXT NOT NULL DEFAULT 'files',
  position TEXT NOT NULL DEFAULT 'null'
) STRICT;

-- The files that the first job, or a failed one before it, has rewritten. Wherever an old checksum stands, it puts the new.
CREATE TABLE erased_checksums (
  old TEXT PRIMARY KEY,
  new TEXT NOT NULL
) STRICT, WITHOUT ROWID;
