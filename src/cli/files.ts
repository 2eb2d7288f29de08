import { constants, createWriteStream, openAsBlob } from "node:fs";
import { access, mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { limits } from "../client/index.ts";
import { badInput, CommandError, fileError } from "./exits.ts";

/** A file's bytes as a Blob, which is streamed from disk and can be sent again on a retry. */
export async function openForUpload(file: string): Promise<Blob> {
  const { size } = await access(file, constants.R_OK)
    .then(() => stat(file))
    .catch((error: unknown) => {
      throw fileError(`read ${file}`, error);
    });
  if (size > limits.artifactBytes) throw tooLarge(file);
  return openAsBlob(file);
}

/** Keeps a stream on disk while `use` runs, since an upload must state its length first. */
export async function withSpooled<T>(
  source: AsyncIterable<Buffer>,
  name: string,
  use: (bytes: Blob) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "sharedworld-"));
  const file = join(folder, "upload");
  try {
    await pipeline(withinLimit(source, name), createWriteStream(file)).catch((error: unknown) => {
      throw error instanceof CommandError ? error : fileError(`read ${name}`, error);
    });
    return await use(await openAsBlob(file));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function* withinLimit(source: AsyncIterable<Buffer>, name: string) {
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    if (size > limits.artifactBytes) throw tooLarge(name);
    yield chunk;
  }
}

function tooLarge(name: string): Error {
  const limit = `${limits.artifactBytes / 2 ** 20} MB`;
  return badInput(`An artifact holds up to ${limit}, and ${name} is larger. Split or compress it.`);
}
