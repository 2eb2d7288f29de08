import { createHash } from "node:crypto";
import { existsSync, globSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../e2e/programs.ts";

const FOLDER = join(ROOT, "test/compatibility/releases");

export const releases = () => (existsSync(FOLDER) ? readdirSync(FOLDER).sort() : []);

/** What is kept of one release. */
export function filesOf(release) {
  const folder = join(FOLDER, release);
  return {
    folder,
    data: join(folder, "data.tar.br"),
    answers: join(folder, "answers.json.gz"),
    archive: join(folder, "archive.jsonl.gz"),
    migrations: join(folder, "migrations.json"),
    surface: join(folder, "surface.json"),
  };
}

export const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));

export function migrationChecksums() {
  const files = globSync("migrations/*/*.sql", { cwd: ROOT }).sort();
  const checksum = (file) =>
    createHash("sha256")
      .update(readFileSync(join(ROOT, file)))
      .digest("hex");
  return Object.fromEntries(files.map((file) => [file, checksum(file)]));
}

/** An object stores only how many migrations it has had, so those must stay the first, unchanged. */
export function migrationBreaks(released, today) {
  const folderOf = (file) => file.slice(0, file.lastIndexOf("/"));
  const isBeforeReleased = (file) =>
    Object.keys(released).some((old) => folderOf(old) === folderOf(file) && file < old);
  return [
    ...Object.keys(released)
      .filter((file) => today[file] !== released[file])
      .map((file) => `${file} was ${file in today ? "edited" : "removed"}.`),
    ...Object.keys(today)
      .filter((file) => !(file in released) && isBeforeReleased(file))
      .map((file) => `${file} comes before a released migration.`),
  ];
}
