-- Blind siblings. name is their parent's id with the name that they gave.
CREATE TABLE panels (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  sealed INTEGER NOT NULL DEFAULT 1,
  held_back INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX panels_sealed ON panels (name) WHERE sealed;

-- A seat and its clones share an origin, and are not rivals.
CREATE TABLE seats (
  task TEXT PRIMARY KEY,
  panel TEXT NOT NULL,
  origin TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX seats_panel ON seats (panel);
CREATE INDEX seats_origin ON seats (origin);

-- Who has been within a seat: to work there, or only to judge or answer.
CREATE TABLE occupants (
  seat TEXT NOT NULL,
  member TEXT NOT NULL,
  works INTEGER NOT NULL,
  sealed INTEGER NOT NULL,
  PRIMARY KEY (seat, member)
) STRICT, WITHOUT ROWID;
CREATE INDEX occupants_sealed ON occupants (member) WHERE sealed AND works;

-- The records to announce when a panel is unsealed.
CREATE TABLE held_back (
  panel TEXT NOT NULL,
  number INTEGER NOT NULL,
  ref TEXT NOT NULL,
  PRIMARY KEY (panel, number)
) STRICT, WITHOUT ROWID;

-- What rests on what. user is an attempt's id, or the reference of a finding or an entry's version.
-- source is a reference without its version, and seq the last event before the use.
-- A watched row is marked at the source's next change, and is pending until that has been passed on.
-- It stays watched while its source is only stale, since worse may follow.
CREATE TABLE uses (
  user TEXT NOT NULL,
  source TEXT NOT NULL,
  how TEXT NOT NULL,
  version INTEGER NOT NULL,
  task TEXT,
  seq INTEGER NOT NULL,
  watched INTEGER NOT NULL,
  pending INTEGER NOT NULL DEFAULT 0,
  change TEXT,
  -- When it was first served or cited. Null in a row that only passes a change on.
  at INTEGER,
  PRIMARY KEY (user, source, how, version)
) STRICT, WITHOUT ROWID;
CREATE INDEX uses_source ON uses (source, watched, how, version);
CREATE INDEX uses_pending ON uses (pending) WHERE pending;

-- The mail and results that an attempt was served and that uses does not hold, for the measures.
CREATE TABLE servings (
  attempt TEXT NOT NULL,
  ref TEXT NOT NULL,
  how TEXT NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (attempt, ref, how)
) STRICT, WITHOUT ROWID;

-- A record is stale for as long as it has a row here.
CREATE TABLE stale (
  record TEXT NOT NULL,
  source TEXT NOT NULL,
  version INTEGER NOT NULL,
  change TEXT NOT NULL,
  PRIMARY KEY (record, source, version)
) STRICT, WITHOUT ROWID;
CREATE INDEX stale_source ON stale (source);

CREATE TABLE entries (
  key TEXT NOT NULL,
  scope TEXT NOT NULL,
  current INTEGER NOT NULL,
  -- Whether it goes into every brief of its scope.
  pinned INTEGER NOT NULL,
  PRIMARY KEY (key, scope)
) STRICT, WITHOUT ROWID;
CREATE INDEX entries_pinned ON entries (scope) WHERE pinned;

-- A null value is a deletion. seq is that of the version's event.
CREATE TABLE entry_versions (
  key TEXT NOT NULL,
  scope TEXT NOT NULL,
  version INTEGER NOT NULL,
  kind TEXT,
  owner TEXT NOT NULL,
  locked INTEGER NOT NULL,
  author TEXT NOT NULL,
  task TEXT,
  attempt TEXT,
  seq INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  value TEXT,
  PRIMARY KEY (key, scope, version)
) STRICT, WITHOUT ROWID;
CREATE INDEX entry_versions_task ON entry_versions (task, seq) WHERE task IS NOT NULL;

-- seq is that of its first event. standing is its status, a dispute aside.
-- series is the folded series of its run or, with none, the first of its run's line of retries.
CREATE TABLE findings (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  version INTEGER NOT NULL DEFAULT 1,
  standing TEXT NOT NULL DEFAULT 'proposed' CONSTRAINT known_standing CHECK (
    standing IN ('proposed', 'verified', 'accepted', 'rejected', 'superseded')),
  dismissed INTEGER NOT NULL DEFAULT 0,
  dispute TEXT,
  disputed INTEGER NOT NULL DEFAULT 0,
  -- The task of its dispute's present round, which may read it whatever its scope.
  heard_by TEXT,
  superseded_by TEXT,
  kind TEXT NOT NULL,
  severity TEXT,
  confidence REAL,
  scope TEXT NOT NULL,
  seal TEXT,
  author TEXT NOT NULL,
  task TEXT,
  attempt TEXT,
  run TEXT,
  series TEXT,
  fingerprint TEXT,
  wording TEXT NOT NULL,
  gist TEXT NOT NULL,
  subject_key TEXT,
  valid_from INTEGER,
  valid_until INTEGER,
  created_at INTEGER NOT NULL,
  -- When it was last given a wider scope.
  published_at INTEGER,
  subject TEXT,
  answer TEXT,
  source TEXT,
  full_text TEXT,
  statement TEXT NOT NULL,
  supersedes TEXT NOT NULL,
  rests_on TEXT NOT NULL,
  evidence TEXT NOT NULL,
  judgements TEXT NOT NULL DEFAULT '[]',
  CONSTRAINT dismissed_is_rejected CHECK (NOT dismissed OR standing = 'rejected'),
  CONSTRAINT disputed_is_live CHECK (NOT disputed OR standing NOT IN ('rejected', 'superseded'))
) STRICT;
CREATE INDEX findings_run ON findings (run) WHERE run IS NOT NULL;
CREATE INDEX findings_task ON findings (task) WHERE task IS NOT NULL;
CREATE INDEX findings_gist ON findings (series, gist, dismissed) WHERE series IS NOT NULL;
CREATE INDEX findings_fingerprint ON findings (series, fingerprint, dismissed)
  WHERE series IS NOT NULL AND fingerprint IS NOT NULL;
CREATE INDEX findings_subject ON findings (subject_key, scope)
  WHERE subject_key IS NOT NULL AND standing NOT IN ('rejected', 'superseded');

-- sides is a JSON list of lists of findings' ids. next_step counts into the charter's steps.
CREATE TABLE disputes (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  state TEXT NOT NULL CONSTRAINT known_state CHECK (state IN ('open', 'settled', 'unresolved')),
  scope TEXT NOT NULL,
  run TEXT,
  sides TEXT NOT NULL,
  step TEXT,
  next_step INTEGER NOT NULL DEFAULT 0,
  rounds INTEGER NOT NULL DEFAULT 0,
  tasks TEXT NOT NULL DEFAULT '[]',
  upheld TEXT,
  settled_by TEXT,
  opened_by TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  settled_at INTEGER,
  reason TEXT,
  CONSTRAINT settled_with_a_time CHECK ((state = 'settled') = (settled_at IS NOT NULL))
) STRICT;
CREATE INDEX disputes_state ON disputes (state);
CREATE INDEX disputes_unsettled ON disputes (run) WHERE state != 'settled';
