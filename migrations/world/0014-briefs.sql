-- The first brief that each attempt was given on its own task.
CREATE TABLE briefs (
  attempt TEXT PRIMARY KEY,
  at INTEGER NOT NULL,
  tokens INTEGER NOT NULL,
  text TEXT NOT NULL
) STRICT;
