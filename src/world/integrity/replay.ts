import { z } from "zod";
import { ShelfFull } from "../../kernel/shelf.ts";
import { taskState } from "../../protocol/records/tasks.ts";
import type { EventRow } from "../bundles.ts";
import type { World } from "../context.ts";
import { lastSeq } from "../log/append.ts";
import { eventsAfter } from "../log/rows.ts";
import { faultOf } from "./events.ts";
import { type Inspection, isCorruption } from "./inspection.ts";

// The log is replayed into a balance, and the tasks' rows are then taken off it. That needs no memory
// for each task, and no pause: rows are read only while the replay is at the log's end, and an event
// about a task that has already been taken off is left out.

/** Rows of `tasks` that cost a page as much as one event. */
const TASKS_PER_ROW = 5;
const HEADS = [...taskState.options, "attempts", "started", "ended"] as const;
type Head = (typeof HEADS)[number];

export const replay = z.object({
  /** The last event replayed, and the last task taken off. */
  event: z.int().min(0),
  task: z.int().min(0),
  /**
   * How many more the log has than the rows; the sum of their seqs, which names a lone one; and the
   * sum of their squares, which tells a lone one from several that net to one.
   */
  balance: z.partialRecord(z.enum(HEADS), z.tuple([z.int(), z.int(), z.int()])),
});
export type Replay = z.infer<typeof replay>;

/** A prime whose square is a safe integer. */
const MODULUS = 67_108_859;
const square = (seq: number) => (seq % MODULUS) ** 2 % MODULUS;

function enter({ balance }: Replay, head: Head, seq: number, times: number): void {
  const [count, sum, squares] = balance[head] ?? [0, 0, 0];
  balance[head] = [count + times, sum + times * seq, (squares + times * square(seq)) % MODULUS];
}

/** Takes the replay on until the page is full. Says whether it is done. */
export function goOn(world: World, at: Replay, inspection: Inspection): boolean {
  if (!replayEvents(world, at, inspection)) return false;
  const most = Math.max(inspection.rowsLeft, 1) * TASKS_PER_ROW;
  const rows = world.sql.all<{ seq: number; state: Head; attempts: number } & Flags>(
    `SELECT seq, state, attempts, kind = 'group' AS is_group, parent IS NULL AS is_root,
       ended_at IS NOT NULL AS has_ended
     FROM tasks WHERE seq > ? ORDER BY seq LIMIT ?`,
    ...[at.task, most],
  );
  for (const { seq, state, attempts, is_group, is_root, has_ended } of rows) {
    if (!is_group) enter(at, state, seq, -1);
    enter(at, "attempts", seq, -attempts);
    enter(at, "started", seq, -is_root);
    enter(at, "ended", seq, -is_root * has_ended);
    at.task = seq;
  }
  if (rows.length === most) return false;
  reportBalance(world, at, inspection);
  return true;
}

type Flags = Record<"is_group" | "is_root" | "has_ended", number>;

/** Says whether it got to the log's end. */
function replayEvents(world: World, at: Replay, inspection: Inspection): boolean {
  const start = at.event;
  try {
    for (const event of eventsAfter(world, start, Math.max(inspection.rowsLeft, 1))) {
      if (event.seq !== at.event + 1)
        inspection.fault("log", `event:${at.event + 1}`, `The log skips to ${event.seq} (G7).`);
      inspectEvent(world, at, event, inspection);
      at.event = event.seq;
      inspection.events++;
      inspection.rowsLeft--;
    }
  } catch (error) {
    if (!(error instanceof ShelfFull) || at.event === start) throw error;
  }
  return at.event === start || at.event >= lastSeq(world);
}

function inspectEvent(world: World, at: Replay, event: EventRow, inspection: Inspection): void {
  try {
    const detail = faultOf(world, event);
    if (detail) inspection.fault("log", event.subject, detail);
    enterEvent(world, at, event);
  } catch (error) {
    if (isCorruption(error)) throw error;
    inspection.fault("log", `event:${event.seq}`, "Its data is damaged.");
  }
}

function enterEvent(world: World, at: Replay, { type, subject, data }: EventRow): void {
  const moves = movesOf(type, data);
  if (moves.length === 0) return;
  const task = world.sql.first<{ seq: number }>("SELECT seq FROM tasks WHERE id = ?", subject);
  if (!task || task.seq <= at.task) return;
  for (const [head, times] of moves) enter(at, head, task.seq, times);
}

function movesOf(type: string, data: string): [Head, number][] {
  if (type === "run.started") return [["started", 1]];
  if (type === "run.ended") return [["ended", 1]];
  const [record, verb] = type.split(".");
  if (record !== "task") return [];
  const { state, from } = JSON.parse(data);
  if (verb === "created") return [[state, 1]];
  if (from === undefined) return [];
  const left: [Head, number] = [from, -1];
  return verb === "claimed" ? [left, ["running", 1], ["attempts", 1]] : [left, [verb as Head, 1]];
}

const WORDS: { [Name in Head]?: string } = {
  attempts: "attempts",
  started: "runs",
  ended: "ended runs",
};

function reportBalance(world: World, { balance }: Replay, inspection: Inspection): void {
  for (const head of HEADS) {
    const [count, sum, squares] = balance[head] ?? [0, 0, 0];
    if (count === 0 && sum === 0 && squares === 0) continue;
    const isLone = Math.abs(count) === 1 && (squares - count * square(sum)) % MODULUS === 0;
    const query = "SELECT id FROM tasks WHERE seq = ?";
    const lone = isLone && world.sql.first<{ id: string }>(query, sum * count);
    const what = WORDS[head] ?? `${head} tasks`;
    const [more, fewer] = count > 0 ? ["log has", "tables"] : ["tables have", "log"];
    const detail =
      count === 0
        ? `The log and the tables have as many ${what}, but not the same ones.`
        : `Of ${what}, the ${more} ${Math.abs(count)} more than the ${fewer}.`;
    inspection.fault("log", lone ? lone.id : world.info.id, detail);
  }
}
