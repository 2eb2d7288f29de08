import { createReadStream, createWriteStream } from "node:fs";
import { rename, rm, stat } from "node:fs/promises";
import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { Command } from "commander";
import type { LostSecret } from "../../protocol/records/archives.ts";
import { connect } from "../connection.ts";
import { badInput, fileError } from "../exits.ts";
import { type SharedFlags, withSharedOptions } from "../flags.ts";
import { note, print, printJson } from "../terminal/output.ts";

/** A restart of the service need not cost a long transfer. */
const PATIENCE = "2m";

const DECLARED_BY: Record<LostSecret["kind"], string> = {
  webhook: "webhooks put",
  trigger: "triggers put",
  mount: "mounts put",
  hosting: "hosting put",
  remote: "remotes put",
};

export function archiveCommands(): Command[] {
  const exporting = new Command("export")
    .description("Write the world as an archive, with its files and its agents' private space.")
    .argument("<file>", "Where to write it, compressed if that ends in .gz; - is standard output.")
    .action(exportWorld);
  const importing = new Command("import")
    .description("Make a new world from an archive.")
    .argument("<file>", "The archive, compressed if that ends in .gz; - is standard input.")
    .option("--name <name>", "The new world's name; the one that it had, unless given.")
    .action(importWorld);
  return [exporting, importing].map((command) => withSharedOptions(command));
}

async function exportWorld(file: string, flags: SharedFlags): Promise<void> {
  const { client } = await connect(flags, { patience: PATIENCE });
  const lines = client.worlds.export();
  if (file === "-") return pipeline(lines, process.stdout, { end: false });
  // A file takes its name only once it is whole, so a failure costs no earlier archive.
  const isPlain = (await stat(file).catch(() => undefined))?.isFile() ?? true;
  const draft = isPlain ? `${file}.${process.pid}.part` : file;
  try {
    const packing = file.endsWith(".gz") ? createGzip() : new PassThrough();
    await pipeline(lines, packing, createWriteStream(draft, { mode: 0o600, flush: isPlain }));
    if (isPlain) await rename(draft, file);
  } catch (error) {
    if (isPlain) await rm(draft, { force: true });
    throw "syscall" in Object(error) ? fileError(`write ${file}`, error) : error;
  }
  const { size } = await stat(file);
  if (flags.json) printJson({ world: client.world, file, size });
  else print(`Exported ${client.world} to ${file} (${size} bytes).`);
}

async function importWorld(file: string, flags: SharedFlags & { name?: string }): Promise<void> {
  const { client } = await connect(flags, { patience: PATIENCE });
  const name = flags.name ?? flags.world;
  const made = await client.worlds.import({ archive: bytesOf(file), name });
  if (flags.json) return printJson(made);
  print(`Imported ${made.name} as ${made.id}.`);
  note("Its members need new tokens: sharedworld agents issue-token NAME", "dim");
  if (made.lostSecrets.length > 0)
    note("These secrets do not open here. Declare them again:", "yellow");
  for (const { kind, name } of made.lostSecrets) note(`  ${DECLARED_BY[kind]} ${name}`, "yellow");
}

async function* bytesOf(file: string): AsyncGenerator<Uint8Array> {
  const source = file === "-" ? process.stdin : createReadStream(file);
  const unpacking = file.endsWith(".gz") ? createGunzip() : new PassThrough();
  // Its failure also ends `unpacking`, and is met there.
  pipeline(source, unpacking).catch(() => {});
  try {
    yield* unpacking;
  } catch (error) {
    if ("syscall" in Object(error)) throw fileError(`read ${file}`, error);
    throw badInput(
      `${file} is damaged, cut short, or not compressed with gzip. Nothing was imported.`,
    );
  }
}
