import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { ROOT, start } from "../e2e/programs.ts";
import { filesOf, migrationBreaks, migrationChecksums, readJson, releases } from "./releases.ts";

test("this version is recorded, and is not recorded over by mistake", async () => {
  expect(releases(), "Run `npm run record-release`.").toContain(manifest.version);
  const again = start("npm", ["run", "record-release", "--prefix", ROOT]);
  expect(await again.exited).toBe(1);
  expect(again.stderr()).toContain("is recorded already");
});

test.each(releases())("the migrations of %s are as they were released", (release) => {
  expect(migrationBreaks(readJson(filesOf(release).migrations), migrationChecksums())).toEqual([]);
});

test("a migration may be added at the end, and not edited, removed or slipped in", () => {
  const released = { "world/0001-a.sql": "a", "world/0002-b.sql": "b", "world/0003-c.sql": "c" };
  const added = { "world/0004-d.sql": "d", "pool/0001-e.sql": "e" };
  expect(migrationBreaks(released, { ...released, ...added })).toEqual([]);
  const spoilt = { "world/0001-a.sql": "other", "world/0002-b.sql": "b", "world/0002-x.sql": "x" };
  expect(migrationBreaks(released, spoilt)).toEqual([
    "world/0001-a.sql was edited.",
    "world/0003-c.sql was removed.",
    "world/0002-x.sql comes before a released migration.",
  ]);
});
