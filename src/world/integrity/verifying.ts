import { z } from "zod";
import { decodeCursor, encodeCursor, refuseCursor } from "../../kernel/pages.ts";
import { refuse } from "../../kernel/refusal.ts";
import type { Rule, World } from "../context.ts";
import { nextJob } from "../keeping/erasing/jobs.ts";
import { artifacts, eventBundles, versions } from "./files.ts";
import { Inspection } from "./inspection.ts";
import * as records from "./records.ts";
import { goOn, replay } from "./replay.ts";
import { runs } from "./runs.ts";
import { type Survey, survey } from "./surveys.ts";
import { tasks } from "./tasks.ts";

/** The replay follows them. It reads the events' bundles, so those are looked for just before. */
const SURVEYS: Survey[] = [
  records.worlds,
  records.members,
  runs,
  tasks,
  records.rooms,
  records.schedules,
  records.entries,
  records.entryVersions,
  records.findings,
  records.timers,
  records.outbox,
  artifacts,
  versions,
  eventBundles,
];

const position = z.object({
  epoch: z.string(),
  /** The table being surveyed, and the key of its last row that was. */
  table: z.string().nullable(),
  after: z.array(z.union([z.string(), z.number()]).nullable()).nullable(),
  replay,
});
type Position = z.infer<typeof position>;

export const verifyPage: Rule<"worlds.verify"> = (world, _, { cursor, checksums }) => {
  const erasure = nextJob(world);
  if (erasure)
    refuse("wrong_state", `The erasure ${erasure.id} is rewriting the world. Wait for its end.`);
  const at = cursor ? positionIn(world, cursor) : start(world);
  const inspection = new Inspection(checksums);
  const isDone = surveyTables(world, at, inspection) && goOn(world, at.replay, inspection);
  const { faults, files, events } = inspection;
  return {
    faults,
    checked: { records: inspection.records, events, files: files.size },
    cursor: encodeCursor(at),
    hasMore: !isDone,
    files: [...files.values()],
  };
};

/** Says whether the replay may follow in this page. */
function surveyTables(world: World, at: Position, inspection: Inspection): boolean {
  if (at.table === null) return true;
  for (const one of SURVEYS.slice(SURVEYS.findIndex(({ table }) => table === at.table))) {
    const rest = survey(world, one, one.table === at.table ? at.after : null, inspection);
    if (!rest) continue;
    Object.assign(at, { table: one.table, ...rest });
    return false;
  }
  Object.assign(at, { table: null, after: null });
  return ![...inspection.files.values()].some((file) => file.isLog);
}

function start({ info: { epoch } }: World): Position {
  const table = records.worlds.table;
  return { epoch, table, after: null, replay: { event: 0, task: 0, balance: {} } };
}

function positionIn(world: World, cursor: string): Position {
  const at = decodeCursor(cursor, position);
  const key = SURVEYS.find(({ table }) => table === at.table)?.key;
  const fits = at.table === null || (key && (at.after ?? key).length === key.length);
  if (!fits || at.epoch !== world.info.epoch) refuseCursor();
  return at;
}
