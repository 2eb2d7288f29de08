import type { Bindings } from "../../kernel/bindings.ts";
import { annexStub } from "../../kernel/moving/annexes.ts";
import { sealFromArchive } from "../../kernel/moving/secrets.ts";
import { folderOf, type Home, type Progress } from "../../kernel/moving/stages.ts";
import { homeAddress, refuseArchive } from "../../kernel/moving/staging.ts";
import { outputOf } from "../../kernel/refusal.ts";
import { secretsOf } from "../../kernel/secrets.ts";
import { limits } from "../../protocol/limits.ts";
import {
  ARCHIVE_VERSION,
  type ArchiveLine,
  archiveLine,
  type LineOf,
} from "../../protocol/records/archives.ts";
import { sumOf } from "./checksums.ts";
import { storePiece } from "./files.ts";

const MAY_FOLLOW: Record<Progress["last"], ArchiveLine["type"][]> = {
  nothing: ["sharedworld"],
  sharedworld: ["object"],
  object: ["object", "rows", "file", "end"],
  rows: ["object", "rows", "file", "end"],
  file: ["file", "end"],
  end: [],
};

/** Checks the next line of an archive and stores it. Doing so twice changes nothing. */
export async function takeLine(
  env: Bindings,
  home: Home,
  before: Progress,
  text: string,
): Promise<Progress> {
  const number = before.lines + 1;
  if (number > limits.archiveLines)
    refuseArchive(`An archive may have ${limits.archiveLines} lines.`);
  if (text.trim() === "") return { ...before, lines: number };
  const line = lineIn(text, before.last === "nothing");
  if (line.sum !== (await sumOf(before.sum, line)))
    refuseArchive("Its checksum is wrong: it was changed, or a line before it is missing.");
  const isMisplaced =
    !MAY_FOLLOW[before.last].includes(line.type) ||
    (before.file !== undefined && line.type !== "file") ||
    (line.type === "object" && (line.kind === "world") !== (before.last === "sharedworld"));
  if (isMisplaced) refuseArchive("It is out of order.");

  const bytes = {
    rows: before.bytes.rows + (line.type === "rows" ? text.length : 0),
    files: before.bytes.files + (line.type === "file" && line.offset === 0 ? line.size : 0),
  };
  const after = { lines: number, sum: line.sum, bytes, last: line.type };
  const { object } = before;
  const world = env.WORLDS.getByName(homeAddress(home));
  const annex = ({ kind, id }: LineOf<"object">) =>
    kind === "world" ? undefined : annexStub(env, home.id, { kind, id });
  if (object && line.type === "rows") {
    const rows = sealFromArchive((await secretsOf(env)).vault, home.tenant, line);
    outputOf(await (annex(object) ?? world).stage({ home, number, line: rows }));
    return { ...after, object };
  }
  const settled = object && (await annex(object)?.settle(home, object.id));
  if (settled) outputOf(settled);
  if (line.type === "file")
    return { ...after, file: await storePiece(env.ARTIFACTS, folderOf(home), line, before.file) };
  if (line.type !== "object") return after;
  for (const stub of [world, annex(line)])
    if (stub) outputOf(await stub.stage({ home, number, line }));
  return { ...after, object: line };
}

function lineIn(text: string, isFirst: boolean): ArchiveLine {
  const value = jsonIn(text);
  if (isFirst && value?.type !== "sharedworld")
    refuseArchive("This is not a sharedworld archive, which is JSON Lines in UTF-8.");
  if (isFirst && Number(value?.version) > ARCHIVE_VERSION)
    refuseArchive(`This service reads archives of version ${ARCHIVE_VERSION}. Upgrade it.`);
  if (value === undefined) refuseArchive("It is not JSON: the archive is damaged or cut short.");
  // Checked in one pass first, since a fault in each of a million values would be a million issues.
  const { rows } = value;
  const isCell = (cell: unknown) => cell === null || ["string", "number"].includes(typeof cell);
  if (Array.isArray(rows) && !rows.every((row) => Array.isArray(row) && row.every(isCell)))
    refuseArchive("Its rows must be lists of text, numbers and nulls.");
  const { data, error } = archiveLine.safeParse(value);
  const field = error?.issues[0]?.path[0] ?? "fields";
  return data ?? refuseArchive(`It is not a line of an archive: look at its ${String(field)}.`);
}

function jsonIn(text: string): Record<string, unknown> | undefined {
  try {
    return Object(JSON.parse(text));
  } catch {
    return undefined;
  }
}
