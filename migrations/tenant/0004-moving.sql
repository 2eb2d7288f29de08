-- A world that is being imported, or has been. It is in worlds too once it is whole.
CREATE TABLE imports (
  id TEXT PRIMARY KEY,
  folded_name TEXT NOT NULL,
  name TEXT NOT NULL,
  progress TEXT NOT NULL,
  -- Null while it is pending.
  lost_secrets TEXT
) STRICT;
CREATE INDEX imports_pending ON imports (folded_name) WHERE lost_secrets IS NULL;

-- The record of who deleted each world. It is pending while its outbox row is there.
-- The tenant's own deletion has no folded name.
CREATE TABLE deletions (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  folded_name TEXT,
  name TEXT NOT NULL,
  requested_by TEXT NOT NULL,
  requested_at INTEGER NOT NULL
) STRICT;
CREATE INDEX deletions_name ON deletions (folded_name);
