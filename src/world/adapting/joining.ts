import { limits } from "../../protocol/limits.ts";
import { roomTerms } from "../../protocol/records/rooms.ts";
import { cut } from "../../protocol/text.ts";
import type { World } from "../context.ts";
import { isSealed } from "../seals.ts";
import { awaitMore } from "../tasks/adding.ts";
import { emitOn } from "../tasks/announcing.ts";
import { PLAIN } from "../tasks/drafts.ts";
import { edgesOf, storeEdges, taskByKey } from "../tasks/edges.ts";
import { addTasks } from "../tasks/growing.ts";
import { roomDraft } from "../tasks/room-drafts.ts";
import { policyOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { changeRun, namedRun } from "../tasks/run-rows.ts";
import { wholeTask } from "../tasks/views.ts";
import { conflictsIn } from "../topology/conflicts.ts";

const isDecision = (task: TaskRow) => policyOf(task).nature === "decide";

/** Has each decision that is due wait for a room: the disputes', if they have any, or else its own. */
export function join(world: World, run: string, atHand: TaskRow[]): void {
  const due = atHand.filter((task) => isDecision(task) && isUnmet(world, task));
  if (due.length === 0) return;
  const rooms = disputeRooms(world, run).filter((id) => taskRow(world, id).run === run);
  for (const task of due) {
    if (rooms.length > 0) awaitRooms(world, task, rooms);
    else openRoomFor(world, task);
  }
}

export function isMeeting(world: World, run: string, atHand: TaskRow[]): boolean {
  const query = `SELECT 1 FROM tasks INDEXED BY tasks_open_children
    WHERE parent = ? AND ended_at IS NULL AND kind = 'room' AND created_by = 'world'`;
  const hasRoom = (task: TaskRow) =>
    isDecision(task) && task.attempts === 0 && world.sql.first(query, task.id) !== undefined;
  return disputeRooms(world, run).length > 0 || atHand.some(hasRoom);
}

function disputeRooms(world: World, run: string): string[] {
  return conflictsIn(world, run).flatMap(({ step, tasks }) =>
    step === "room" ? JSON.parse(tasks) : [],
  );
}

/** It has yet to start, and no room has come before it. */
function isUnmet(world: World, task: TaskRow): boolean {
  if (task.state !== "ready" || task.attempts + task.children > 0) return false;
  const query = `SELECT 1 FROM edges CROSS JOIN tasks ON id = dependency
    WHERE dependant = ? AND kind = 'room'`;
  return task.kind !== "room" && !world.sql.first(query, task.id);
}

function awaitRooms(world: World, task: TaskRow, rooms: string[]): void {
  const edges = rooms.map((dependency) => ({ dependency, optional: true, open: true }));
  changeRun(world, task.run, { edge_count: namedRun(world, task.run).edge_count + edges.length });
  storeEdges(world, task.id, edges, edgesOf(world, task.id).length);
  emitOn(world, task, "task.linked", { dependencies: edges.length });
  awaitMore(world, task, edges.length);
}

/** Those who hold a sealed seat are left out: they could not speak, and the seal may wait for this task. */
function openRoomFor(world: World, task: TaskRow): void {
  const authors = world.sql.all<{ executor: string }>(
    `SELECT DISTINCT executor FROM edges CROSS JOIN attempts ON task = dependency
     WHERE dependant = ? AND outcome = 'submitted'
       AND NOT EXISTS (SELECT 1 FROM occupants WHERE member = executor AND sealed AND works)
     LIMIT ?`,
    task.id,
    limits.roomMembers,
  );
  if (authors.length < 2 || isSealed(world, task)) return;
  const members = authors.map((row) => row.executor);
  const key = `${task.key}/room`;
  const draft = {
    ...PLAIN,
    ...roomDraft(roomTerms.parse({ members, turns: "round-robin" })),
    key: taskByKey(world, task.run, key) ? undefined : key,
    title: cut(`Advise on: ${wholeTask(world, task.id).title}`, limits.titleChars),
    description: "Your findings leave this open. Compare them, and agree on what to advise.",
    priority: task.priority,
    optional: true,
  };
  addTasks(world, task, [draft]);
}
