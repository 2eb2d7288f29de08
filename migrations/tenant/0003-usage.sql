-- What was used each day: by the tenant, and by each world.
CREATE TABLE ledger (
  account TEXT NOT NULL,
  day TEXT NOT NULL,
  amounts TEXT NOT NULL,
  PRIMARY KEY (account, day)
) STRICT, WITHOUT ROWID;

-- The worlds that have used anything. A row outlasts its world, which so stays on the bill.
CREATE TABLE accounts (
  seq INTEGER PRIMARY KEY,
  world TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  reported_at INTEGER NOT NULL DEFAULT 0,
  -- Set while it has usage, from this time on, that has not been collected.
  due_since INTEGER,
  deleted_at INTEGER
) STRICT;
CREATE INDEX accounts_due ON accounts (due_since) WHERE due_since IS NOT NULL;

-- Its holder is 'tenant' for the operator's, 'worlds' for each world's, a world's id for that one's
-- own, or 'spent' for those of the tenant's that the worlds were last told are used up.
CREATE TABLE quotas (
  holder TEXT PRIMARY KEY,
  terms TEXT NOT NULL
) STRICT, WITHOUT ROWID;
