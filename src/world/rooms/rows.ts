import { type RoomEntry, roomAddress } from "../../kernel/messages.ts";
import { post } from "../../kernel/outbox.ts";
import { refuse } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { toTime } from "../../protocol/durations.ts";
import type { Proposal, Room, RoomTerms } from "../../protocol/records/rooms.ts";
import { type Caller, hasFinalSay, type World } from "../context.ts";
import { nameOf } from "../members/directory.ts";
import { knowsOf, policyOf, type TaskRow, taskRow, visibleTask } from "../tasks/rows.ts";
import { stopOver } from "../tasks/stopping.ts";
import { wholeTask } from "../tasks/views.ts";

export interface RoomRow {
  seq: number;
  id: string;
  moderator: string | null;
  floor: string | null;
  floor_until: number | null;
  entries: number;
  messages: number;
  tokens: number;
  repeats: number;
  passes: number;
  joins: number;
  opened_at: number;
  expires_at: number;
  closed_at: number | null;
  outcome: string | null;
}

/** A room with its task, and the terms that the task holds. */
export interface Meeting extends RoomRow {
  task: TaskRow;
  terms: RoomTerms;
  dispute: string | undefined;
}

export interface Backing {
  seq: number;
  by: string;
  /** The same for two proposals that come to the same. */
  key: string;
  proposal: Proposal;
}

export interface Talker {
  member: string;
  place: number;
  cue: string | null;
  backs: string | null;
  called: number;
}

export const roomTopic = (id: string) => `room:${id}`;

export function findRoom(world: World, id: string): Meeting | undefined {
  const row = world.sql.first<RoomRow>("SELECT * FROM rooms WHERE id = ?", id);
  if (!row) return undefined;
  const task = taskRow(world, id);
  const { room: terms, dispute } = policyOf(task);
  return terms && { ...row, task, terms, dispute: dispute?.id };
}

/** For an id that the world itself holds. A room is read afresh after each change. */
export function roomAt(world: World, id: string): Meeting {
  const room = findRoom(world, id);
  if (!room) throw new Error(`${id} is not a room.`);
  return room;
}

export const talkersIn = (world: World, { seq }: RoomRow) =>
  world.sql.all<Talker>("SELECT * FROM room_members WHERE room = ? ORDER BY place", seq);

export const talkerOf = (world: World, { seq }: RoomRow, member: string) =>
  world.sql.first<Talker>("SELECT * FROM room_members WHERE room = ? AND member = ?", seq, member);

export const backingOf = ({ backs }: Talker): Backing | null => JSON.parse(backs ?? "null");

export const deciderOf = ({ terms, moderator }: Meeting) =>
  terms.decidedBy ?? (moderator === null ? "all" : "moderator");

/** The moderator, people and a tenant key need no turn. */
export const chairs = (caller: Caller, room: Meeting) =>
  hasFinalSay(caller) || caller.id === room.moderator;

export const decidesAlone = (caller: Caller, room: Meeting) =>
  hasFinalSay(caller) || (caller.id === room.moderator && deciderOf(room) === "moderator");

export function namedRoom(world: World, caller: Caller, id: string): Meeting {
  const room = knowsOf(world, caller, id) ? findRoom(world, id) : undefined;
  if (room && (caller.kind === "tenant" || talkerOf(world, room, caller.id))) return room;
  const isPlanned = !room && visibleTask(world, caller, id)?.kind === "room";
  const why = isPlanned ? "has not opened; ask why of its task" : "is no room that you are in";
  refuse("not_found", `${quote(id)} ${why}.`);
}

/** An alarm or a cascade may be late, so the time and any stop are checked here as well. */
export function openRoom(world: World, caller: Caller, id: string): Meeting {
  const room = namedRoom(world, caller, id);
  if (room.closed_at === null && room.expires_at > world.now && !stopOver(world, room.task))
    return room;
  refuse("wrong_state", "The room has closed. Read its outcome.", { state: "closed" });
}

export const floorOf = (world: World, { floor }: RoomRow) => floor && nameOf(world, floor);

/** Sends the room's object the next entry, which says who has the floor by then. */
export function sendEntry(
  world: World,
  id: string,
  entry: Pick<RoomEntry, "message" | "shutsOut">,
) {
  const row = world.sql.one<RoomRow>(
    "UPDATE rooms SET entries = entries + 1 WHERE id = ? RETURNING *",
    id,
  );
  const message = {
    type: "entry",
    number: row.entries,
    floor: floorOf(world, row),
    ...entry,
  } as const;
  post(world, roomAddress(world.info.id, id), message, id);
}

/** A write's answer is kept for a repeat, so it has none of the room's words. */
export function viewOnChange(world: World, id: string): Omit<Room, "proposals"> {
  const { proposals: _, ...view } = roomView(world, roomAt(world, id));
  return view;
}

export function roomView(world: World, room: Meeting): Room {
  const { id, task, terms, messages, tokens } = room;
  const { title, description } = wholeTask(world, id);
  const talkers = talkersIn(world, room);
  const backed = talkers.flatMap((one) => {
    const backing = backingOf(one);
    return backing ? { ...backing, name: nameOf(world, one.member) } : [];
  });
  return {
    id,
    state: room.closed_at === null ? "open" : "closed",
    purpose: description?.startsWith(title)
      ? description
      : [title, description ?? []].flat().join("\n"),
    ...{ run: task.run, task: task.parent, dispute: room.dispute ?? null },
    members: talkers.map(({ member }) => nameOf(world, member)),
    moderator: room.moderator && nameOf(world, room.moderator),
    ...{ turns: terms.turns, decidedBy: deciderOf(room), floor: floorOf(world, room) },
    proposals: [...Map.groupBy(backed, ({ key }) => key).values()].map((same) => ({
      seq: Math.min(...same.map(({ seq }) => seq)),
      decision: same[0]?.proposal.decision ?? "",
      backers: same.map(({ name }) => name),
    })),
    ...{ messages, tokens, maxMessages: terms.maxMessages, maxTokens: terms.maxTokens },
    outcome: JSON.parse(room.outcome ?? "null"),
    createdAt: toTime(room.opened_at),
    expiresAt: toTime(room.expires_at),
    closedAt: toTime(room.closed_at),
  };
}
