import { refuse, refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { countTokens } from "../../kernel/token-count.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { toTime } from "../../protocol/durations.ts";
import type { Outcome, RoomMessage } from "../../protocol/records/rooms.ts";
import { overdraftOf } from "../budgets/standing.ts";
import type { Caller, World } from "../context.ts";
import { wordingOf } from "../findings/wording.ts";
import { actorOf, namedMember, nameOf } from "../members/directory.ts";
import { checkHoldsNoSeat } from "../seals.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { payerOf } from "../tasks/lineage.ts";
import { recordUsage } from "../tasks/usage.ts";
import { close } from "./closing.ts";
import { cue, rouseFor, withdrawCue } from "./cues.ts";
import { backingAt, backingFor, decideIfBacked } from "./deciding.ts";
import { nextAfter, setFloor } from "./floor.ts";
import { mentionsIn } from "./mentions.ts";
import {
  type Backing,
  backingOf,
  chairs,
  floorOf,
  type Meeting,
  openRoom,
  roomAt,
  sendEntry,
  talkerOf,
  talkersIn,
} from "./rows.ts";

type Speech = Parsed<"rooms.say">;

export function speak(world: World, caller: Caller, speech: Speech): RoomMessage {
  const room = openRoom(world, caller, speech.id);
  checkMaySpeak(world, caller, room);
  const backing = backingIn(world, caller, room, speech);
  const others = talkersIn(world, room).filter(({ member }) => member !== caller.id);
  const mentioned = mentionsIn(
    world,
    speech.content,
    others.map(({ member }) => member),
  );
  const floor = floorAfter(world, caller, room, speech.next, mentioned);
  const message: RoomMessage = {
    seq: room.messages + 1,
    from: actorOf(world, caller.id),
    content: speech.content,
    mentions: mentioned.map((id) => nameOf(world, id)),
    propose: speech.propose ? (backing?.proposal ?? null) : null,
    agree: speech.agree ?? null,
    at: toTime(world.now),
  };

  count(world, caller, room, message, backing);
  withdrawCue(world, room, caller.id, "Its member has spoken.");
  if (floor !== undefined) setFloor(world, room, floor);
  sendEntry(world, room.id, { message });
  if (decideIfBacked(world, room.id)) return message;
  const now = roomAt(world, room.id);
  const reached = limitReached(world, now);
  if (reached) close(world, room.id, reached);
  else callOn(world, now, mentioned, speech.propose && backing);
  return message;
}

function checkMaySpeak(world: World, caller: Caller, room: Meeting): void {
  checkHoldsNoSeat(world, caller, "speak in a room");
  if (room.floor === null || room.floor === caller.id || chairs(caller, room)) return;
  const floor = floorOf(world, room);
  const detail = `${quote(floor ?? "")} has the floor. Wait for your turn, which comes with a cue.`;
  refuse("not_your_turn", detail, { floor, until: toTime(room.floor_until) });
}

function backingIn(world: World, caller: Caller, room: Meeting, { propose, agree }: Speech) {
  if (propose === undefined && agree === undefined) return undefined;
  if (caller.kind === "tenant")
    refuse("wrong_caller", "A tenant key has no vote. It decides by closing the room.");
  if (propose && agree !== undefined)
    refuseField("unacceptable", "agree", "cannot go with propose; do one of them");
  return propose ? backingFor(world, caller, room, propose) : backingAt(world, room, agree ?? 0);
}

/** Nothing, if the floor stays as it is. */
function floorAfter(
  world: World,
  caller: Caller,
  room: Meeting,
  next: string | undefined,
  mentioned: string[],
) {
  const mayChoose = room.terms.turns !== "free" && chairs(caller, room);
  if (next !== undefined) {
    if (!mayChoose)
      refuseField("not_permitted", "next", "is for the moderator of a room that takes turns");
    const { id } = namedMember(world, next, "next", "unacceptable");
    return talkerOf(world, room, id)
      ? id
      : refuseField("unacceptable", "next", "is not in the room");
  }
  if (mayChoose && room.terms.turns === "moderated" && mentioned[0]) return mentioned[0];
  if (room.floor !== caller.id) return undefined;
  return nextAfter(world, room, talkerOf(world, room, caller.id)?.place ?? 0);
}

/** Counts the message against the room's limits and the run's budget, and records its vote. */
function count(
  world: World,
  caller: Caller,
  room: Meeting,
  message: RoomMessage,
  backing?: Backing,
) {
  const talker = talkerOf(world, room, caller.id);
  const print = wordingOf(message.content);
  const wasSaid = world.sql.first(
    "SELECT 1 FROM room_lines WHERE room = ? AND print = ?",
    room.seq,
    print,
  );
  const movesVote = backing && talker && backingOf(talker)?.key !== backing.key;
  const proposed = message.propose ? JSON.stringify(message.propose) : "";
  const tokens = room.tokens + countTokens(message.content + proposed);
  world.sql.run(
    "INSERT INTO room_lines VALUES (?, ?, ?, ?)",
    ...[room.seq, message.seq, print, room.terms.keepTranscript ? JSON.stringify(message) : null],
  );
  world.sql.run(
    "UPDATE rooms SET messages = ?, tokens = ?, repeats = repeats + ?, passes = 0 WHERE id = ?",
    ...[message.seq, tokens, Number(Boolean(wasSaid && !movesVote)), room.id],
  );
  world.sql.run(
    "UPDATE room_members SET messages = messages + 1, backs = coalesce(?, backs) WHERE room = ? AND member = ?",
    ...[backing ? JSON.stringify(backing) : null, room.seq, caller.id],
  );
  if (room.task.attempt)
    recordUsage(world, room.task, attemptRow(world, room.task.attempt), { tokens });
}

function limitReached(world: World, room: Meeting): Outcome["reason"] | undefined {
  const { terms, task } = room;
  if (room.messages >= terms.maxMessages) return "messages";
  if (room.tokens >= terms.maxTokens) return "tokens";
  if (room.repeats >= terms.maxRepeats) return "repetition";
  return task.budgeted && overdraftOf(world, payerOf(world, task)) ? "budget" : undefined;
}

/** In a free room a proposal calls on all who do not back it. With turns, only the floor is cued. */
function callOn(world: World, room: Meeting, mentioned: string[], proposed: Backing | undefined) {
  if (room.floor !== null) {
    for (const member of mentioned) rouseFor(world, room, member);
    cue(world, room, room.floor);
    return;
  }
  const undecided = proposed
    ? talkersIn(world, room).filter((one) => backingOf(one)?.key !== proposed.key)
    : [];
  for (const member of new Set([...mentioned, ...undecided.map((one) => one.member)]))
    cue(world, room, member);
}
