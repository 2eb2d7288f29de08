import { setTimer } from "../../kernel/timers.ts";
import { limits } from "../../protocol/limits.ts";
import { asWorld, type World } from "../context.ts";
import { emit } from "../log/append.ts";
import { memberById, membersOf } from "../members/directory.ts";
import { admit } from "../scheduling/admission.ts";
import { startAttempt } from "../scheduling/claims.ts";
import { ANYONE } from "../tasks/addressing.ts";
import { headOf, queueOf, queueTopic } from "../tasks/queues.ts";
import { roleIn } from "../tasks/room-drafts.ts";
import { policyOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { stopOver } from "../tasks/stopping.ts";
import { close } from "./closing.ts";
import { cue } from "./cues.ts";
import { nextAfter, setFloor } from "./floor.ts";
import { roomAt } from "./rows.ts";

const QUEUE = queueOf({ kind: "room", ...ANYONE });
/** Woken when a room's task has become ready, or a place for one has come free. */
export const ROOMS_TOPIC = queueTopic(QUEUE);
const OPENED_AT_ONCE = 10;

const ITSELF = { id: "world", role: { name: "" } };

export function hasPlace(world: World): boolean {
  const query = "SELECT count(*) AS count FROM rooms INDEXED BY rooms_open WHERE closed_at IS NULL";
  return world.sql.one<{ count: number }>(query).count < limits.openRooms;
}

/** The world claims rooms' tasks itself, so they wait for a pause or a budget as any task does. */
export function openReadyRooms(world: World): void {
  const ids = world.info.stopped ? [] : headOf(world, QUEUE, OPENED_AT_ONCE);
  for (const id of ids) {
    if (!hasPlace(world)) return;
    if (world.cascade.stepsLeft-- <= 0) {
      openRoomsSoon(world);
      return;
    }
    const task = taskRow(world, id);
    if (task.state === "ready" && !stopOver(world, task) && admit(world, task)) open(world, task);
  }
  if (ids.length === OPENED_AT_ONCE) openRoomsSoon(world);
}

export const openRoomsSoon = (world: World) => setTimer(world, "rooms", "", world.now);

/** Those that it names and that are still there. */
function membersNamed(world: World, named: string[]): string[] {
  const rows = named.flatMap((who) => {
    const role = roleIn(who);
    return role === undefined
      ? memberById(world, who)
      : membersOf(world, role, "", limits.listItems);
  });
  return rows.flatMap((row) => (row?.state === "active" && row.parent === null ? row.id : []));
}

function authorsBefore(world: World, { id }: TaskRow): string[] {
  const query = `SELECT executor FROM edges CROSS JOIN attempts ON task = dependency
    WHERE dependant = ? AND outcome = 'submitted' ORDER BY ended_at LIMIT ?`;
  return world.sql
    .all<{ executor: string }>(query, id, limits.listItems)
    .map((row) => row.executor);
}

/** Its opener, who has just had its say in the purpose, is not cued. */
export function open(world: World, task: TaskRow, opener?: string): void {
  const terms = policyOf(task).room;
  const [moderator] = membersNamed(world, terms?.moderator === undefined ? [] : [terms.moderator]);
  const named = membersNamed(world, terms?.members ?? authorsBefore(world, task));
  const others = [...new Set(named)].filter((id) => id !== moderator);
  const members = [...(moderator ? [moderator] : []), ...others].slice(0, limits.roomMembers);

  const attempt = startAttempt(asWorld(world), ITSELF, task);
  const { seq } = world.sql.one<{ seq: number }>(
    "INSERT INTO rooms (id, moderator, opened_at, expires_at) VALUES (?, ?, ?, ?) RETURNING seq",
    ...[task.id, moderator ?? null, world.now, attempt.expires_at],
  );
  for (const [index, member] of members.entries())
    world.sql.run(
      "INSERT INTO room_members (room, member, place) VALUES (?, ?, ?)",
      seq,
      member,
      index + 1,
    );
  emit(world, "room.opened", task.id, { run: task.run, data: { members: members.length } });
  if (members.length === 0 || (terms?.moderator !== undefined && !moderator)) {
    close(world, task.id, "deserted");
    return;
  }

  const floor = nextAfter(world, roomAt(world, task.id), 0);
  setFloor(world, roomAt(world, task.id), floor);
  const room = roomAt(world, task.id);
  for (const member of floor === null ? members.filter((id) => id !== opener) : [floor])
    cue(world, room, member);
}
