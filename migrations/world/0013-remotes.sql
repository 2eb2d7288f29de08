-- A member whose work is done by an outside A2A agent. Its credential is in the vault.
CREATE TABLE remotes (
  member TEXT PRIMARY KEY,
  version INTEGER NOT NULL,
  credential TEXT,
  -- The service's own address when it was put, at which pushes arrive.
  origin TEXT NOT NULL,
  card TEXT NOT NULL,
  settings TEXT NOT NULL
) STRICT;

-- A task that is out with one. It outlives an attempt, so that the next takes up the same remote task.
CREATE TABLE remote_calls (
  task TEXT PRIMARY KEY,
  -- The ids of its messages, and of the context that is proposed, are made from this.
  id TEXT NOT NULL UNIQUE,
  member TEXT NOT NULL,
  -- Set before the first message goes out, so it says only that the message may have arrived.
  is_sent INTEGER NOT NULL DEFAULT 0,
  remote_task TEXT,
  state TEXT,
  -- The fingerprint of the question that was last relayed, and the request that awaits sending back.
  question TEXT,
  request TEXT,
  due_at INTEGER NOT NULL,
  troubled_at INTEGER,
  problem TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX remote_calls_member ON remote_calls (member);
