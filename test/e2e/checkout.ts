import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { outputOf, ROOT, start, tempFolder } from "./programs.ts";

/** What a clone would hold if the working tree were committed now. */
export async function freshCopy(): Promise<string> {
  const args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const listed = await outputOf(start("git", args, { cwd: ROOT }));
  const copy = tempFolder();
  for (const file of listed.split("\0").filter(Boolean)) {
    if (existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(copy, file));
  }
  return copy;
}

/** The PATH that the tests were started with, and so the user's own Node, however old. */
export const USER_PATH = process.env.SHAREDWORLD_USER_PATH ?? process.env.PATH;
