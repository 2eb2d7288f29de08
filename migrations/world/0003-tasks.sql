-- What belongs to a run and not to its root task, whose id it shares.
CREATE TABLE runs (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  key TEXT,
  folded_key TEXT,
  fingerprint TEXT,
  series TEXT,
  folded_series TEXT,
  -- The folded series, until the run ends.
  live_in TEXT,
  result_from TEXT,
  task_count INTEGER NOT NULL,
  edge_count INTEGER NOT NULL,
  events_after INTEGER NOT NULL,
  -- The tasks below its root by state, so that reading a run does not read them.
  counts TEXT NOT NULL DEFAULT '{}',
  usage TEXT NOT NULL DEFAULT '{}',
  -- Set if a schedule started it: which, for when, and after which run.
  firing TEXT,
  -- Set if it is done for a partner: which, and how many worlds had handed the work on before.
  partner TEXT,
  hops INTEGER NOT NULL DEFAULT 0,
  -- The W3C trace context that it was started in.
  trace TEXT,
  metadata TEXT
) STRICT;
CREATE UNIQUE INDEX runs_key ON runs (folded_key) WHERE folded_key IS NOT NULL;
CREATE INDEX runs_live ON runs (live_in) WHERE live_in IS NOT NULL;
CREATE INDEX runs_series ON runs (folded_series) WHERE folded_series IS NOT NULL;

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
  -- The kind of member that it takes, and the sub-agent that its attempts act as.
  needs TEXT,
  runs_as TEXT,
  -- Set on a task that the world made to serve its parent or a dispute: 'gate', 'request', 'dispute' or 'cue'.
  errand TEXT,
  -- The blind seats that it is, or lies below, as a JSON list from the outermost in.
  seal TEXT,
  optional INTEGER NOT NULL,
  budgeted INTEGER NOT NULL,
  may_use_reserve INTEGER NOT NULL,
  concurrency_key TEXT,
  priority INTEGER NOT NULL,
  lease_ms INTEGER NOT NULL,
  max_attempts INTEGER NOT NULL,
  backoff_ms INTEGER NOT NULL,
  deadline INTEGER,
  open_dependencies INTEGER NOT NULL,
  open_children INTEGER NOT NULL,
  children INTEGER NOT NULL DEFAULT 0,
  not_before INTEGER,
  -- While it is ready: what keeps it out of its queue, and when it counts as unclaimed.
  held TEXT,
  unclaimed_at INTEGER,
  -- No later than the first of its deadline, its lease's end and its counting as unclaimed.
  due_at INTEGER,
  -- Whose own call last put it in its queue.
  offered_by TEXT,
  paused INTEGER NOT NULL DEFAULT 0,
  queued INTEGER NOT NULL DEFAULT 0,
  block_reason TEXT,
  -- The submission that is being verified or, on a gate's task, the one that it judges.
  submission INTEGER,
  rejections INTEGER NOT NULL DEFAULT 0,
  steps INTEGER NOT NULL DEFAULT 0,
  error_print TEXT,
  same_errors INTEGER NOT NULL DEFAULT 0,
  -- The first of a line of clones, under which their effects are kept.
  origin TEXT,
  retry_of TEXT,
  replaced_by TEXT,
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
  -- Set once its texts, contract, result and submissions have moved to R2.
  bundle TEXT,
  stop_detail TEXT,
  block_detail TEXT,
  policy TEXT NOT NULL,
  advice TEXT,
  title TEXT NOT NULL,
  contract TEXT NOT NULL,
  description TEXT,
  input TEXT,
  gaps TEXT,
  result TEXT,
  CONSTRAINT known_state CHECK (state IN ('waiting', 'ready', 'running', 'verifying', 'blocked',
    'completed', 'partial', 'failed', 'cancelled', 'skipped')),
  CONSTRAINT running_is_held CHECK ((state = 'running') = (attempt IS NOT NULL)),
  CONSTRAINT starts_after_dependencies CHECK (
    state NOT IN ('ready', 'running', 'verifying', 'completed', 'partial') OR open_dependencies = 0),
  CONSTRAINT held_while_ready CHECK (held IS NULL OR state = 'ready'),
  CONSTRAINT final_has_ended CHECK (
    (state IN ('completed', 'partial', 'failed', 'cancelled', 'skipped')) = (ended_at IS NOT NULL)),
  CONSTRAINT ends_with_a_reason CHECK (
    ended_at IS NULL OR (stop_reason IS NOT NULL AND open_children = 0)),
  CONSTRAINT counts_are_counts CHECK (open_dependencies >= 0 AND open_children >= 0)
) STRICT;
CREATE INDEX tasks_run ON tasks (run);
CREATE INDEX tasks_state ON tasks (state);
CREATE INDEX tasks_due ON tasks (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX tasks_kind ON tasks (kind, state) WHERE kind != 'work';
CREATE UNIQUE INDEX tasks_key ON tasks (run, folded_key) WHERE parent IS NOT NULL;
CREATE INDEX tasks_ready ON tasks (queue, priority DESC) WHERE state = 'ready' AND held IS NULL;
CREATE INDEX tasks_held ON tasks (held, queue, priority DESC) WHERE held IS NOT NULL;
CREATE INDEX tasks_runs_as ON tasks (runs_as) WHERE runs_as IS NOT NULL AND ended_at IS NULL;
CREATE INDEX tasks_assigned ON tasks (assignee) WHERE assignee IS NOT NULL AND ended_at IS NULL;
CREATE INDEX tasks_children ON tasks (parent) WHERE parent IS NOT NULL;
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
  -- Whom it acts as, and who claimed it, with that one's role. They differ for a sub-agent's task.
  member TEXT NOT NULL,
  executor TEXT NOT NULL,
  folded_role TEXT NOT NULL,
  started_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  ended_at INTEGER,
  progressed_at INTEGER NOT NULL,
  -- Set once it is told to give its task back: the outcome that it will have, why, by whom and when.
  interruption TEXT,
  outcome TEXT,
  reason TEXT,
  progress TEXT,
  usage TEXT NOT NULL DEFAULT '{}',
  -- Set once its process log and its brief have moved to R2.
  bundle TEXT,
  UNIQUE (task, number),
  CONSTRAINT ends_with_an_outcome CHECK ((ended_at IS NULL) = (outcome IS NULL))
) STRICT, WITHOUT ROWID;
CREATE INDEX attempts_live ON attempts (executor, folded_role) WHERE ended_at IS NULL;
