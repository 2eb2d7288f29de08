-- spent counts all usage below the task. carved is what funded accounts below have not yet spent.
CREATE TABLE budgets (
  task TEXT NOT NULL,
  unit TEXT NOT NULL,
  total INTEGER NOT NULL,
  reserve INTEGER NOT NULL,
  spent INTEGER NOT NULL DEFAULT 0,
  carved INTEGER NOT NULL DEFAULT 0,
  funded INTEGER NOT NULL,
  PRIMARY KEY (task, unit),
  CONSTRAINT carved_within_total CHECK (carved BETWEEN 0 AND total)
) STRICT, WITHOUT ROWID;

-- A result that waits for, or has been through, its contract's gates. A run's has no attempt.
CREATE TABLE submissions (
  task TEXT NOT NULL,
  round INTEGER NOT NULL,
  attempt TEXT,
  gate TEXT NOT NULL,
  -- While the gate is arbitration: the gate that rejected it.
  disputed TEXT,
  claim TEXT NOT NULL,
  PRIMARY KEY (task, round)
) STRICT;

-- A question or a request for permission. Once approved, the row is the grant.
CREATE TABLE requests (
  task TEXT NOT NULL,
  number INTEGER NOT NULL,
  id TEXT NOT NULL,
  kind TEXT NOT NULL,
  action TEXT,
  -- The effect that a permission is for, if the asker said.
  effect TEXT,
  fingerprint TEXT NOT NULL,
  errand TEXT,
  outcome TEXT,
  answered_by TEXT,
  expires_at INTEGER NOT NULL,
  used INTEGER NOT NULL DEFAULT 0,
  text TEXT NOT NULL,
  details TEXT NOT NULL,
  answer TEXT,
  output TEXT,
  PRIMARY KEY (task, number)
) STRICT;

-- origin is the first of a line of retried tasks, so that a clone does nothing twice either.
CREATE TABLE effects (
  origin TEXT NOT NULL,
  key TEXT NOT NULL,
  attempt TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  done INTEGER NOT NULL,
  repeatable INTEGER NOT NULL,
  result TEXT,
  PRIMARY KEY (origin, key)
) STRICT;

-- queue is where the task stood before the hop.
CREATE TABLE handoffs (
  task TEXT NOT NULL,
  hop INTEGER NOT NULL,
  member TEXT NOT NULL,
  queue TEXT NOT NULL,
  package TEXT NOT NULL,
  PRIMARY KEY (task, hop)
) STRICT;
