-- A partner's budget is in budgets, under its id.
CREATE TABLE partners (
  id TEXT PRIMARY KEY,
  folded_name TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  state TEXT NOT NULL CONSTRAINT partner_state CHECK (state IN ('active', 'revoked')),
  generation INTEGER NOT NULL,
  -- When its messages so far would all have been due, at its rate.
  paced_until INTEGER NOT NULL DEFAULT 0,
  tasks INTEGER NOT NULL DEFAULT 0,
  open_tasks INTEGER NOT NULL DEFAULT 0,
  created_at INTEGER NOT NULL,
  rate TEXT NOT NULL,
  -- Null stands for the public skills.
  skills TEXT
) STRICT, WITHOUT ROWID;

-- What makes a run a partner's A2A task. state is the one that the partner was last told.
CREATE TABLE exchanges (
  run TEXT PRIMARY KEY,
  partner TEXT NOT NULL,
  context TEXT NOT NULL,
  skill TEXT NOT NULL,
  state TEXT NOT NULL,
  status_at INTEGER NOT NULL,
  -- The question's task that the partner's next message answers.
  question TEXT,
  entries INTEGER NOT NULL DEFAULT 0,
  -- The skill's outputs, as they were declared when it started.
  outputs TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX exchanges_partner ON exchanges (partner, status_at, run, state);
CREATE INDEX exchanges_context ON exchanges (partner, context, status_at, run, state);

-- All that has crossed the boundary, in order. name is a message's id, or an artifact's.
CREATE TABLE exchange_entries (
  run TEXT NOT NULL,
  number INTEGER NOT NULL,
  kind TEXT NOT NULL CONSTRAINT entry_kind CHECK (kind IN ('message', 'status', 'artifact')),
  name TEXT,
  -- Set on the partner's own messages.
  sender TEXT,
  body TEXT NOT NULL,
  PRIMARY KEY (run, number)
) STRICT;
CREATE UNIQUE INDEX exchange_entries_sent ON exchange_entries (sender, name, run) WHERE sender IS NOT NULL;

-- A cursor over an exchange's entries, with one outbox row at a time.
CREATE TABLE pushes (
  id TEXT PRIMARY KEY,
  run TEXT NOT NULL,
  name TEXT NOT NULL,
  cursor INTEGER NOT NULL,
  error TEXT,
  target TEXT NOT NULL,
  UNIQUE (run, name)
) STRICT;
