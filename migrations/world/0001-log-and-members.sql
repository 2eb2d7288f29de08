CREATE TABLE world (
  only INTEGER PRIMARY KEY CHECK (only = 1),
  id TEXT NOT NULL,
  tenant TEXT NOT NULL,
  name TEXT NOT NULL,
  -- Cursors and attempts' tokens carry it, so that those of another history are refused.
  epoch TEXT NOT NULL,
  version INTEGER NOT NULL,
  member_count INTEGER NOT NULL DEFAULT 0,
  -- The last event that the search index has followed.
  indexed INTEGER NOT NULL DEFAULT 0,
  created_at INTEGER NOT NULL,
  -- Null unless the world is stopped: why, by whom and when.
  stopped TEXT,
  tenancy TEXT NOT NULL,
  charter TEXT NOT NULL
) STRICT;

-- A null audience is everyone in the world.
CREATE TABLE events (
  seq INTEGER PRIMARY KEY,
  type TEXT NOT NULL,
  at INTEGER NOT NULL,
  actor TEXT NOT NULL,
  authority TEXT NOT NULL,
  cause TEXT NOT NULL,
  subject TEXT NOT NULL,
  run TEXT,
  audience TEXT,
  data TEXT NOT NULL
) STRICT;

CREATE TABLE used_tickets (
  expires_at INTEGER NOT NULL,
  id TEXT NOT NULL,
  PRIMARY KEY (expires_at, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE members (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  folded_name TEXT NOT NULL,
  role TEXT NOT NULL,
  folded_role TEXT NOT NULL,
  kind TEXT NOT NULL,
  skills TEXT NOT NULL,
  state TEXT NOT NULL CONSTRAINT member_state CHECK (state IN ('active', 'revoked', 'retired')),
  generation INTEGER NOT NULL,
  unread INTEGER NOT NULL DEFAULT 0,
  -- How long a chain of mail with no work in it has last reached it, and when.
  hops INTEGER NOT NULL DEFAULT 0,
  heard_at INTEGER NOT NULL DEFAULT 0,
  -- Whether its own object may exist, and what that was last told to set its alarm to.
  has_object INTEGER NOT NULL DEFAULT 0,
  alarm_at INTEGER,
  alarm_version INTEGER NOT NULL DEFAULT 0,
  stage TEXT,
  stage_instructions TEXT,
  created_at INTEGER NOT NULL,
  -- A sub-agent has all three: who spawned it, for which task, and how its role is narrowed.
  parent TEXT,
  task TEXT,
  narrowing TEXT,
  CONSTRAINT spawned_for_a_task CHECK ((parent IS NULL) = (task IS NULL))
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX members_name ON members (folded_name) WHERE state != 'retired';
CREATE INDEX members_role ON members (folded_role, folded_name) WHERE state != 'retired';
CREATE INDEX members_parent ON members (parent, folded_name)
  WHERE parent IS NOT NULL AND state != 'retired';
