import { roomAddress } from "../../kernel/messages.ts";
import { pageOf } from "../../kernel/pages.ts";
import { overLimit, refuse, refuseField } from "../../kernel/refusal.ts";
import { NotYet } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import { defaults, limits } from "../../protocol/limits.ts";
import { type Caller, nameOfCaller, type Rule, type World } from "../context.ts";
import { membersOf } from "../members/directory.ts";
import { obstacleTo } from "../scheduling/admission.ts";
import { checkOpen } from "../tasks/adding.ts";
import { checkSteers, holds } from "../tasks/addressing.ts";
import { type Draft, PLAIN, titleFrom } from "../tasks/drafts.ts";
import { addTasks } from "../tasks/growing.ts";
import { checkedTerms, roleIn, roomDraft } from "../tasks/room-drafts.ts";
import { knowsOf, namedTask, taskRow } from "../tasks/rows.ts";
import { storeRun } from "../tasks/runs.ts";
import { close } from "./closing.ts";
import { backingFor, decide } from "./deciding.ts";
import { checkRuns } from "./membership.ts";
import { hasPlace, open } from "./opening.ts";
import { decidesAlone, floorOf, namedRoom, openRoom, roomAt, roomTopic, roomView } from "./rows.ts";

export const createRoom: Rule<"rooms.create"> = (world, caller, input) => {
  const { purpose, task: served = caller.attempt?.task, budget, ...asked } = input;
  const terms = checkedTerms(world, caller, asked, "");
  const members = [...(caller.kind === "member" ? [caller.id] : []), ...(terms.members ?? [])];
  checkFits(world, caller, [...members, ...(terms.moderator ? [terms.moderator] : [])]);
  if (!hasPlace(world))
    refuse(
      "limit_reached",
      "Too many rooms are open. Wait for one to close.",
      overLimit("openRooms"),
    );

  const title = titleFrom(purpose);
  const draft = {
    ...{ ...PLAIN, ...roomDraft({ ...terms, members }), title, budget },
    description: purpose.trim() === title ? undefined : purpose.trim(),
  };
  const task = taskRow(world, store(world, caller, draft, served));
  const obstacle = world.info.stopped ? "The world is stopped." : obstacleTo(world, task)?.detail;
  if (obstacle) refuse("wrong_state", `No room can open now. ${obstacle}`);
  open(world, task, caller.id);
  return roomView(world, roomAt(world, task.id));
};

/** A planned room makes do with whoever is there when it opens. This one's opener can be told. */
function checkFits(world: World, caller: Caller, named: string[]): void {
  if (caller.kind === "member" && caller.member.parent !== null)
    refuse("not_permitted", "A sub-agent lives for one task, and joins no room. Ask its spawner.");
  const ids = named.flatMap((who) => {
    const role = roleIn(who);
    if (role === undefined) return who;
    const members = membersOf(world, role, "", limits.listItems).filter(
      (one) => one.parent === null,
    );
    if (members.length > 0) return members.map(({ id }) => id);
    return refuseField(
      "unacceptable",
      "members",
      `names the role ${quote(role)}, which no member has`,
    );
  });
  if (new Set(ids).size > limits.roomMembers)
    refuseField(
      "too_large",
      "members",
      `are over ${limits.roomMembers}; name fewer`,
      overLimit("roomMembers"),
    );
}

/** A room is an optional child of what it serves, so that waits for it and is given its outcome. */
function store(world: World, caller: Caller, draft: Draft, served: string | undefined): string {
  if (served === undefined)
    return storeRun(
      world,
      { tasks: 1, metadata: undefined },
      { ...draft, deadline: defaults.runDeadline },
    ).id;
  const parent = namedTask(world, caller, served);
  if (!holds(world, caller, parent)) checkSteers(world, caller, parent, "open a room for");
  checkOpen(world, parent);
  return (
    addTasks(world, parent, [{ ...draft, optional: true, priority: parent.priority }])[0]?.id ?? ""
  );
}

export const getRoom: Rule<"rooms.get"> = (world, caller, { id }) => {
  const view = roomView(world, namedRoom(world, caller, id));
  return view.state === "closed" ? view : new NotYet(view, [roomTopic(id)]);
};

const MINE = `SELECT seq, id, closed_at FROM room_members INDEXED BY room_members_member CROSS JOIN rooms ON seq = room
  WHERE member = ?1 AND room < ?2 ORDER BY room DESC LIMIT ?3`;
const ALL =
  "SELECT seq, id, closed_at FROM rooms WHERE ?1 IS NOT NULL AND seq < ?2 ORDER BY seq DESC LIMIT ?3";

export const listRooms: Rule<"rooms.list"> = (world, caller, { state, ...paging }) =>
  pageOf("rooms", paging, {
    origin: Number.MAX_SAFE_INTEGER,
    rows: (before: number, count) =>
      world.sql.all<{ seq: number; id: string; closed_at: number | null }>(
        caller.kind === "tenant" ? ALL : MINE,
        ...[caller.id, before, count],
      ),
    position: ({ seq }) => seq,
    view: ({ id, closed_at }) =>
      (state && (state === "open") !== (closed_at === null)) || !knowsOf(world, caller, id)
        ? undefined
        : roomView(world, roomAt(world, id)),
  });

export const closeRoom: Rule<"rooms.close"> = (world, caller, { id, decision, ...rest }) => {
  const room = openRoom(world, caller, id);
  checkRuns(world, caller, room, "close");
  if (decision === undefined) {
    if (rest.findings.length + rest.artifacts.length > 0)
      refuseField("invalid_input", "decision", "is required with findings or artifacts");
    close(world, id, "closed");
  } else {
    if (room.dispute)
      refuseField(
        "unacceptable",
        "decision",
        "is for all sides to agree on; or settle the dispute",
      );
    if (!decidesAlone(caller, room))
      refuseField("not_permitted", "decision", "is not yours alone to make; propose it");
    decide(world, room, backingFor(world, caller, room, { decision, ...rest }), [caller.id]);
  }
  world.react();
  return roomView(world, roomAt(world, id));
};

export const admitToRoom: Rule<"room.admit"> = (world, caller, { id }) => {
  const room = namedRoom(world, caller, id);
  return {
    ...{ address: roomAddress(world.info.id, id), room: id, world: world.info.name },
    ...{ reader: caller.kind === "tenant" ? "tenant" : caller.id, name: nameOfCaller(caller) },
    ...{ entries: room.entries, floor: floorOf(world, room), isClosed: room.closed_at !== null },
  };
};
