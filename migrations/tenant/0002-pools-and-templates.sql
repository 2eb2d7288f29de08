-- Its address, events and sealed secret.
ALTER TABLE tenant ADD COLUMN webhook TEXT;
-- Orders the messages that tell worlds of templates.
ALTER TABLE tenant ADD COLUMN template_seq INTEGER NOT NULL DEFAULT 0;

CREATE TABLE pools (
  folded_name TEXT PRIMARY KEY,
  generation INTEGER NOT NULL,
  record TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE templates (
  folded_name TEXT NOT NULL,
  version INTEGER NOT NULL,
  name TEXT NOT NULL,
  author TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (folded_name, version)
) STRICT;

-- sent is the version that is on its way to the world, and held the last that it has taken.
CREATE TABLE followers (
  world TEXT PRIMARY KEY,
  template TEXT NOT NULL,
  sent INTEGER NOT NULL,
  held INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX followers_sent ON followers (template, sent);
CREATE INDEX followers_held ON followers (template, held);
