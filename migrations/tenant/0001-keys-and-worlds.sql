CREATE TABLE tenant (
  only INTEGER PRIMARY KEY CHECK (only = 1),
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  tenancy_version INTEGER NOT NULL DEFAULT 0,
  world_count INTEGER NOT NULL DEFAULT 0,
  origins TEXT NOT NULL DEFAULT '[]',
  -- The vault's key under which its secrets are being sealed again, until that has been reported done.
  resealing TEXT,
  created_at INTEGER NOT NULL
) STRICT;

-- Rows are never deleted: they are the record of who issued and revoked each key.
CREATE TABLE keys (
  number INTEGER PRIMARY KEY,
  label TEXT,
  -- Set for a key of one world: its id, and its name.
  world TEXT,
  world_name TEXT,
  read_only INTEGER NOT NULL,
  created_by TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER,
  -- Set once it is rotated: its successor, and when it is to be revoked.
  replaced_by INTEGER,
  revokes_at INTEGER,
  revoked_by TEXT,
  revoked_at INTEGER
) STRICT;
CREATE INDEX keys_live ON keys (world, coalesce(expires_at, 1e18)) WHERE revoked_at IS NULL;

CREATE TABLE worlds (
  folded_name TEXT PRIMARY KEY,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
