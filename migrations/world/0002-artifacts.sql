-- current is 0, and owner null, while a path has only drafts.
CREATE TABLE artifacts (
  path TEXT PRIMARY KEY,
  owner TEXT,
  current INTEGER NOT NULL DEFAULT 0,
  latest INTEGER NOT NULL,
  CONSTRAINT owned_once_current CHECK ((owner IS NULL) = (current = 0))
) STRICT, WITHOUT ROWID;

-- The bytes are in R2 at tenant/world/upload or, with no upload, in passages. They never change.
CREATE TABLE artifact_versions (
  path TEXT NOT NULL,
  version INTEGER NOT NULL,
  base INTEGER NOT NULL,
  published INTEGER NOT NULL DEFAULT 0,
  upload TEXT,
  sha256 TEXT NOT NULL,
  size INTEGER NOT NULL,
  lines INTEGER NOT NULL,
  content_type TEXT NOT NULL,
  redactions INTEGER,
  -- Who may read it once it is published, besides its author: a JSON list, or null for the world.
  scopes TEXT,
  seal TEXT,
  author TEXT NOT NULL,
  task TEXT,
  attempt TEXT,
  created_at INTEGER NOT NULL,
  published_at INTEGER,
  PRIMARY KEY (path, version),
  CONSTRAINT written_in_an_attempt CHECK ((task IS NULL) = (attempt IS NULL))
) STRICT, WITHOUT ROWID;

-- The start of a text version, for search. line is the number of a passage's first line.
CREATE TABLE passages (
  path TEXT NOT NULL,
  version INTEGER NOT NULL,
  number INTEGER NOT NULL,
  line INTEGER NOT NULL,
  text TEXT NOT NULL,
  PRIMARY KEY (path, version, number)
) STRICT;

-- The paths of unfinished tasks: those that a contract names, those with a draft (the newest), and
-- those that the task is to judge (the version under review).
CREATE TABLE task_paths (
  task TEXT NOT NULL,
  path TEXT NOT NULL,
  named INTEGER NOT NULL DEFAULT 0,
  draft INTEGER,
  judged INTEGER,
  PRIMARY KEY (task, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX task_paths_path ON task_paths (path);

-- What a partner's run last made current at a path. It stays so for that run when another
-- partner's writes there.
CREATE TABLE partner_paths (
  run TEXT NOT NULL,
  path TEXT NOT NULL,
  current INTEGER NOT NULL,
  PRIMARY KEY (run, path)
) STRICT, WITHOUT ROWID;
