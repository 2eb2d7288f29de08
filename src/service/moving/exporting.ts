import { z } from "zod";
import { annexStub } from "../../kernel/moving/annexes.ts";
import { sealForArchive } from "../../kernel/moving/secrets.ts";
import { folderOf, type OpenExport, type RowPlace } from "../../kernel/moving/stages.ts";
import { decodeCursor, encodeCursor } from "../../kernel/pages.ts";
import { outputOf } from "../../kernel/refusal.ts";
import { secretsOf } from "../../kernel/secrets.ts";
import { toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import {
  ARCHIVE_VERSION,
  type ArchiveLine,
  cell,
  type LineOf,
  type Unsummed,
} from "../../protocol/records/archives.ts";
import type { Handler } from "../input.ts";
import { ask, worldStub } from "../objects.ts";
import type { Session } from "../session.ts";
import { sumOf } from "./checksums.ts";
import { fileLines, filePlace } from "./files.ts";

const count = z.int().min(0);

/** What comes next in an archive. The world is object 0, and `file` is set once the objects are done. */
const place = z.object({
  object: count,
  /** Set once the object's own line has been given. */
  isOpen: z.boolean().optional(),
  row: z.object({ table: z.string(), key: z.array(cell) }).optional(),
  file: filePlace.optional(),
  isEnded: z.boolean().optional(),
});
type Place = z.infer<typeof place>;

const position = z.object({ sum: z.string(), place });

type Lines = AsyncGenerator<[line: Unsummed, after: Place]>;

export const readExport: Handler<"exports.read"> = async (session, { id, cursor, limit }) => {
  let { sum, place } = positionIn(cursor);
  const open = await ask(session, "export.open", { id, after: Math.max(place.object - 1, 0) });
  const most = Math.min(limit ?? Infinity, limits.archivePartLines);
  const items: ArchiveLine[] = [];
  let size = 0;
  for await (const [line, after] of linesFrom(session, id, open, sum === "" ? undefined : place)) {
    [sum, place] = [await sumOf(sum, line), after];
    items.push({ ...line, sum });
    size += line.type === "file" ? line.bytes.length : JSON.stringify(line).length;
    if (items.length === most || size >= limits.pageBytes) break;
  }
  // Had it ended meanwhile, a file that its rows name could be gone.
  if (place.isEnded) await ask(session, "export.open", { id, after: place.object });
  return {
    items,
    cursor: encodeCursor({ sum, place }),
    hasMore: !place.isEnded,
  };
};

function positionIn(cursor: string | undefined): z.infer<typeof position> {
  return cursor ? decodeCursor(cursor, position) : { sum: "", place: { object: 0 } };
}

/** A page is full before the annexes in `open` run out, unless they are the last. */
async function* linesFrom(session: Session, id: string, open: OpenExport, from?: Place): Lines {
  const { world, annexes, createdAt } = open;
  if (from?.isEnded) return;
  if (!from) {
    const heading = { id: world.id, name: world.name, exportedAt: toTime(createdAt) };
    yield [{ type: "sharedworld", version: ARCHIVE_VERSION, ...heading }, { object: 0 }];
  }
  const start = from ?? { object: 0 };
  if (!start.file) {
    const objects =
      start.object === 0 ? [{ kind: "world", id: world.id } as const, ...annexes] : annexes;
    for (const [index, object] of objects.entries())
      yield* objectLines(
        session,
        id,
        world,
        object,
        index === 0 ? start : { object: start.object + index },
      );
  }
  for await (const [line, file] of fileLines(session.env.ARTIFACTS, folderOf(world), start.file))
    yield [line, { object: 0, file }];
  yield [{ type: "end" }, { object: 0, isEnded: true }];
}

async function* objectLines(
  session: Session,
  exportId: string,
  world: OpenExport["world"],
  { kind, id }: Pick<LineOf<"object">, "kind" | "id">,
  start: Place,
): Lines {
  const { vault } = await secretsOf(session.env);
  const stub =
    kind === "world" ? worldStub(session) : annexStub(session.env, world.id, { kind, id });
  const opened = { object: start.object, isOpen: true };
  let row: RowPlace | undefined = start.row;
  for (let hasMore = true; hasMore; ) {
    const page = outputOf(await stub.readSnapshot(exportId, row));
    if (!start.isOpen && !row)
      yield [{ type: "object", kind, id, migrations: page.migrations }, opened];
    for (const batch of page.batches) {
      row = batch.place;
      yield [sealForArchive(vault, world.tenant, withoutTenancy(batch.line)), { ...opened, row }];
    }
    hasMore = page.hasMore;
  }
}

/** What a world knows of its tenant is the tenant's. */
function withoutTenancy(line: LineOf<"rows">): LineOf<"rows"> {
  if (line.table !== "world") return line;
  return { ...line, rows: line.rows.map((row) => row.with(line.columns.indexOf("tenancy"), "{}")) };
}
