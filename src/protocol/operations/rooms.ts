import { z } from "zod";
import { limits } from "../limits.ts";
import { ANYONE_INSIDE, type Operation, W } from "../operation.ts";
import { budgetFields } from "../records/policies.ts";
import {
  floor,
  moveFields,
  proposalFields,
  room,
  roomFields,
  roomMessage,
  roomState,
  transcript,
} from "../records/rooms.ts";
import { id, name, note, page, paging, wait, withinBytes } from "../values.ts";

const roomId = id.describe("The room's id.");

/** Being a member is what allows these, whatever the role. */
const onRoom = { object: "world", callers: ANYONE_INSIDE, everyRole: true, output: room } as const;
const onMember = {
  ...onRoom,
  path: `${W}/rooms/{id}/members/{member}`,
  input: z.strictObject({ id: roomId, member: name.describe("The member's name or id.") }),
  output: room.omit({ proposals: true }),
} as const;

export const roomOperations = {
  "rooms.create": {
    summary: "Open a room, for one conversation that ends with an outcome. You are a member of it.",
    method: "POST",
    path: `${W}/rooms`,
    object: "world",
    callers: ANYONE_INSIDE,
    input: z.strictObject({
      purpose: note.describe("What it is to decide. Those outside it can read this."),
      ...roomFields,
      members: roomFields.members.unwrap().describe("Names, or `role:NAME`."),
      task: id
        .optional()
        .describe("The task or run that waits for it and pays; within an attempt, that one."),
      budget: budgetFields.budget,
    }),
    output: room,
    creates: true,
  },
  "rooms.get": {
    ...onRoom,
    summary: "Read a room, or wait for its outcome.",
    method: "GET",
    path: `${W}/rooms/{id}`,
    input: z.strictObject({
      id: roomId,
      wait: wait.optional().describe("How long to wait for it to close."),
    }),
  },
  "rooms.list": {
    ...onRoom,
    summary: "List the rooms that the caller is a member of, newest first.",
    method: "GET",
    path: `${W}/rooms`,
    input: z.strictObject({ state: roomState.optional(), ...paging }),
    output: page(room),
  },
  "rooms.say": {
    ...onRoom,
    summary: "Speak in a room, and perhaps propose an outcome or agree to one.",
    method: "POST",
    path: `${W}/rooms/{id}/messages`,
    input: z.strictObject({
      id: roomId,
      content: note.describe("`@NAME` or `@all` calls on members."),
      ...moveFields,
    }),
    output: z.object({ ...roomMessage.shape, state: roomState, floor }),
    creates: true,
  },
  "rooms.messages": {
    ...onRoom,
    summary: "Read a room's transcript, or wait for more. The same route serves a WebSocket.",
    method: "GET",
    path: `${W}/rooms/{id}/messages`,
    alone: true,
    input: z.strictObject({
      id: roomId,
      ...paging,
      latest: z.boolean().default(false).describe("Give the last page, and not the first."),
      wait: wait.optional().describe("How long to wait while nothing is new."),
    }),
    output: transcript,
  },
  "rooms.close": {
    ...onRoom,
    summary: "Close a room: with no agreement or, as its moderator or a person, with a decision.",
    method: "POST",
    path: `${W}/rooms/{id}/close`,
    input: z
      .strictObject({ id: roomId, ...proposalFields, decision: proposalFields.decision.optional() })
      .omit({ upholds: true })
      .check(withinBytes(limits.stateBytes)),
  },
  "rooms.add": { ...onMember, summary: "Let another member into a room.", method: "PUT" },
  "rooms.remove": {
    ...onMember,
    summary: "Leave a room or, as a moderator that decides or a person, remove a member.",
    method: "DELETE",
  },
} as const satisfies Record<string, Operation>;
