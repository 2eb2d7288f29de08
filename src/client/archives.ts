import { limits } from "../protocol/limits.ts";
import type { WorldImport } from "../protocol/records/archives.ts";
import { problemOf } from "../protocol/refusals.ts";
import { badInput, RefusedError } from "./errors.ts";
import type { Operations } from "./operations.ts";
import { everyItem } from "./pages.ts";
import type { WaitOptions } from "./waiting.ts";

/** Lines are sent once there is this much of them. */
const PART_CHARS = 2 * 1024 * 1024;

export interface Archive {
  /** The archive's text or bytes, in chunks of any size: a file's stream, or what `worlds.export` yields. */
  archive: AsyncIterable<string | Uint8Array> | (string | Uint8Array)[];
  /** The name that the world is to have; the one that it had, unless given. */
  name?: string | undefined;
}

/** Read by pages, where one long reply would have to start again if it broke off. */
export async function* exportWorld(api: Operations, options?: WaitOptions): AsyncGenerator<string> {
  const { id } = await api.exports.create({}, options);
  try {
    const read = (page: { cursor?: string | undefined }) =>
      api.exports.read({ id, ...page }, options);
    for await (const line of everyItem(read, {})) yield `${JSON.stringify(line)}\n`;
  } finally {
    // An export that is left idle ends by itself.
    await api.exports.end({ id }, { retryFor: "0s" }).catch(() => {});
  }
}

export async function importWorld(
  api: Operations,
  { archive, name }: Archive,
  options?: WaitOptions,
): Promise<WorldImport> {
  if (!(Symbol.asyncIterator in Object(archive) || Array.isArray(archive)))
    throw badInput("archive", "must be a stream, or a list of its chunks");
  let made: WorldImport | undefined;
  try {
    for await (const lines of partsOf(linesOf(archive))) {
      made ??= await api.imports.create({ name: name ?? nameIn(lines) }, options);
      made = await api.imports.append({ id: made.id, after: made.lines, lines }, options);
    }
    if (!made) throw notAnArchive("The archive is empty.");
    while (made.state === "pending") made = await api.imports.finish({ id: made.id }, options);
    return made;
  } catch (error) {
    if (made)
      await api.imports.cancel({ id: made.id, wait: "10s" }, { retryFor: "0s" }).catch(() => {});
    throw error;
  }
}

const notAnArchive = (detail: string) => new RefusedError(problemOf("archive_invalid", detail));

function nameIn(lines: string[]): string {
  try {
    const { type, name } = JSON.parse(lines.find((line) => line.trim()) ?? "");
    if (type === "sharedworld") return name;
  } catch {}
  throw notAnArchive("This is not a sharedworld archive, which is JSON Lines in UTF-8.");
}

async function* linesOf(archive: Archive["archive"]): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let line = "";
  for await (const chunk of archive) {
    const text = typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true });
    for (const [index, piece] of text.split("\n").entries()) {
      if (index > 0) yield line;
      line = index > 0 ? piece : line + piece;
      if (line.length > limits.archiveLineBytes)
        throw notAnArchive(`No line of an archive is over ${limits.archiveLineBytes} bytes.`);
    }
  }
  line += decoder.decode();
  if (line !== "") yield line;
}

async function* partsOf(lines: AsyncIterable<string>): AsyncGenerator<string[]> {
  let part: string[] = [];
  let size = 0;
  for await (const line of lines) {
    const isFull = size + line.length > PART_CHARS || part.length === limits.archivePartLines;
    if (isFull && part.length > 0) {
      yield part;
      [part, size] = [[], 0];
    }
    part.push(line);
    size += line.length;
  }
  if (part.length > 0) yield part;
}
