CREATE TABLE tenant (
  only INTEGER PRIMARY KEY CHECK (only = 1),
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  tenancy_version INTEGER NOT NULL DEFAULT 0,
  world_count INTEGER NOT NULL DEFAULT 0,
  created_at INTEGER NOT NULL
) STRICT;

-- Rows are never deleted: they are the record of who issued and revoked each key.
CREATE TABLE keys (
  number INTEGER PRIMARY KEY,
  label TEXT,
  created_by TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  revoked_by TEXT,
  revoked_at INTEGER
) STRICT;
CREATE INDEX keys_live ON keys (number) WHERE revoked_at IS NULL;

CREATE TABLE worlds (
  folded_name TEXT PRIMARY KEY,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
