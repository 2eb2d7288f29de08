// `npm run record-release`: keeps this version's data and surface, for later versions to be held to.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { leaveNothingBehind } from "../e2e/programs.ts";
import { startServer } from "../e2e/server.ts";
import { READS } from "./data/answers.ts";
import { recordData, tablesIn } from "./data/recording.ts";
import { filesOf, migrationChecksums } from "./releases.ts";
import { surfaceText, todaysSurface } from "./surface/surface.ts";

const { overwrite } = new Command("npm run record-release --")
  .description("Keep this version's data and surface, for later versions to be tested against.")
  .option("--overwrite", "replace the record of a version that was never released")
  .parse()
  .opts();
const files = filesOf(manifest.version);
if (existsSync(files.folder) && !overwrite) {
  throw new Error(
    `${manifest.version} is recorded already. Raise the version, or give --overwrite if it was never released.`,
  );
}
leaveNothingBehind();

const server = await startServer();
const surface = await todaysSurface(server).finally(server.stop);
const { dataDir, archive, kept } = await recordData();
const tar = ["-c", "--numeric-owner", "-f", "-", "secrets.json", "credentials.json", "storage"];
const data = execFileSync("tar", tar, { cwd: dataDir, maxBuffer: Infinity });

const contents = {
  // The databases repeat each other's pages, too far apart for gzip.
  data: brotliCompressSync(data, {
    params: { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 },
  }),
  answers: gzipSync(JSON.stringify(kept)),
  archive: gzipSync(archive),
  migrations: `${JSON.stringify(migrationChecksums(), null, 2)}\n`,
  surface: surfaceText(surface),
};
mkdirSync(files.folder, { recursive: true });
for (const [name, content] of Object.entries(contents)) {
  writeFileSync(files[name], content);
  console.log(
    `Wrote ${basename(files[name])}, ${Math.ceil(statSync(files[name]).size / 1024)} KB.`,
  );
}

const { filled, empty = [] } = tablesIn(dataDir);
const unasked = READS.filter((read) => !kept.answers.some(({ name }) => name === read));
console.log(`${kept.answers.length} answers. Reads with none: ${unasked.join(", ") || "none"}.`);
console.log(
  `${filled.length} tables have rows, and ${empty.length} have none: ${empty.join(", ")}.`,
);
