-- What belongs to a run and not to its root task, whose id it shares.
CREATE TABLE runs (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  key TEXT,
  folded_key TEXT,
  fingerprint TEXT,
  result_from TEXT,
  task_count INTEGER NOT NULL,
  edge_count INTEGER NOT NULL,
  events_after INTEGER NOT NULL,
  -- Its tasks by state, so that reading a run does not read them.
  counts TEXT NOT NULL DEFAULT '{}',
  usage TEXT NOT NULL DEFAULT '{}',
  metadata TEXT
) STRICT;
CREATE UNIQUE INDEX runs_key ON runs (folded_key) WHERE folded_key IS NOT NULL;

-- The long columns come last, so that reading a task's state does not read them.
CREATE TABLE tasks (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  run TEXT NOT NULL,
  parent TEXT,
  depth INTEGER NOT NULL,
  key TEXT NOT NULL,
  folded_key TEXT NOT NULL,
  kind TEXT NOT NULL,
  state TEXT NOT NULL,
  queue TEXT NOT NULL,
  role TEXT,
  skill TEXT,
  assignee TEXT,
  priority INTEGER NOT NULL,
  lease_ms INTEGER NOT NULL,
  max_attempts INTEGER NOT NULL,
  backoff_ms INTEGER NOT NULL,
  deadline INTEGER,
  open_dependencies INTEGER NOT NULL,
  open_children INTEGER NOT NULL,
  not_before INTEGER,
  attempts INTEGER NOT NULL DEFAULT 0,
  failures INTEGER NOT NULL DEFAULT 0,
  lost_leases INTEGER NOT NULL DEFAULT 0,
  attempt TEXT,
  -- Set once its end is decided: the state it is to end in, and by when it must have.
  stop_state TEXT,
  stop_reason TEXT,
  stop_by TEXT,
  stop_at INTEGER,
  created_by TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  ended_at INTEGER,
  stop_detail TEXT,
  title TEXT NOT NULL,
  contract TEXT NOT NULL,
  description TEXT,
  input TEXT,
  result TEXT,
  CONSTRAINT known_state CHECK (state IN ('waiting', 'ready', 'running', 'verifying', 'blocked',
    'completed', 'partial', 'failed', 'cancelled', 'skipped')),
  CONSTRAINT running_is_held CHECK ((state = 'running') = (attempt IS NOT NULL)),
  CONSTRAINT starts_after_dependencies CHECK (
    state NOT IN ('ready', 'running', 'completed', 'partial') OR open_dependencies = 0),
  CONSTRAINT final_has_ended CHECK (
    (state IN ('completed', 'partial', 'failed', 'cancelled', 'skipped')) = (ended_at IS NOT NULL)),
  CONSTRAINT ends_with_a_reason CHECK (
    ended_at IS NULL OR (stop_reason IS NOT NULL AND open_children = 0)),
  CONSTRAINT counts_are_counts CHECK (open_dependencies >= 0 AND open_children >= 0)
) STRICT;
CREATE INDEX tasks_run ON tasks (run);
CREATE INDEX tasks_state ON tasks (state);
CREATE UNIQUE INDEX tasks_key ON tasks (run, folded_key) WHERE parent IS NOT NULL;
CREATE INDEX tasks_ready ON tasks (queue, priority DESC) WHERE state = 'ready';
CREATE INDEX tasks_open_children ON tasks (parent) WHERE parent IS NOT NULL AND ended_at IS NULL;

-- An edge is open until its dependency's end has been passed on to the dependant.
CREATE TABLE edges (
  dependant TEXT NOT NULL,
  position INTEGER NOT NULL,
  dependency TEXT NOT NULL,
  optional INTEGER NOT NULL,
  open INTEGER NOT NULL,
  PRIMARY KEY (dependant, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX edges_dependency ON edges (dependency, open);

CREATE TABLE attempts (
  id TEXT PRIMARY KEY,
  task TEXT NOT NULL,
  number INTEGER NOT NULL,
  member TEXT NOT NULL,
  started_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  ended_at INTEGER,
  outcome TEXT,
  reason TEXT,
  progress TEXT,
  usage TEXT NOT NULL DEFAULT '{}',
  UNIQUE (task, number),
  CONSTRAINT ends_with_an_outcome CHECK ((ended_at IS NULL) = (outcome IS NULL))
) STRICT, WITHOUT ROWID;
CREATE INDEX attempts_live ON attempts (member) WHERE ended_at IS NULL;
