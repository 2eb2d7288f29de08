-- The template that it follows: its name and version, and the charter's fields that are the world's own.
ALTER TABLE world ADD COLUMN template TEXT;
-- That of the last message about a template, and the names of the plans that came with it.
ALTER TABLE world ADD COLUMN template_seq INTEGER NOT NULL DEFAULT 0;
ALTER TABLE world ADD COLUMN template_plans TEXT NOT NULL DEFAULT '[]';

-- The kinds of work that each pool is known to have been told of.
CREATE TABLE pool_hints (
  pool TEXT PRIMARY KEY,
  version INTEGER NOT NULL,
  kinds TEXT NOT NULL,
  -- How often the same has been said again, with no claim between.
  repeats INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The member that each of a pool's workers is here.
CREATE TABLE pool_slots (
  pool TEXT NOT NULL,
  slot TEXT NOT NULL,
  member TEXT NOT NULL,
  -- By then every run that it has worked in has ended, so that its authorship no longer matters.
  needed_until INTEGER NOT NULL,
  PRIMARY KEY (pool, slot)
) STRICT, WITHOUT ROWID;
CREATE INDEX pool_slots_member ON pool_slots (member);
