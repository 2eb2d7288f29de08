import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "../../scripts/build.js";

/** Builds the command, and gives the whole run one temporary folder that is then removed. */
export default async function setup() {
  await build();
  const folder = await mkdtemp(join(tmpdir(), "sharedworld-tests-"));
  process.env.SHAREDWORLD_TEST_TMP = folder;
  return () => rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
