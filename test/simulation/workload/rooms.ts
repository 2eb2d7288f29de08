import { ask } from "../calls.ts";
import { newText, someMember } from "./habits.ts";

async function open(sim, caller) {
  const { pick, maybe, int } = sim.random;
  const room = await ask(sim, caller, "rooms.create", {
    purpose: newText(sim),
    members: [someMember(sim).id, someMember(sim).id],
    turns: pick(["free", "free", "round-robin"]),
    decidedBy: pick(["all", "majority"]),
    lifetime: pick(["20s", "2m"]),
    turnTime: "10s",
    maxMessages: maybe(0.3, int(2, 6)),
  });
  if (room) sim.known.rooms.push({ id: room.id, members: room.members });
}

/** Mostly a room that it is in. */
function someRoom({ random, known }, { member }) {
  const own = known.rooms.filter(({ members }) => members.includes(member.name));
  return random.recent(random.chance(0.85) ? own : known.rooms, 2);
}

async function speak(sim, caller) {
  const { maybe, int } = sim.random;
  const room = someRoom(sim, caller);
  const say = async () => {
    const move = room.proposal
      ? { agree: maybe(0.5, room.proposal) }
      : { propose: maybe(0.3, "Settle it.") };
    const said = await ask(sim, caller, "rooms.say", {
      id: room.id,
      content: newText(sim),
      ...move,
    });
    if (said?.propose) room.proposal = said.seq;
  };
  if (!room) return;
  await Promise.all(Array.from({ length: int(1, 3) }, say));
  if (sim.random.chance(0.5)) await ask(sim, caller, "rooms.messages", { id: room.id });
}

const inRoom = (operation) => (sim, caller) => {
  const id = someRoom(sim, caller)?.id;
  return id && ask(sim, caller, operation, { id });
};

export const MEETING = [
  [1.5, open],
  [6, speak],
  [5, inRoom("rooms.messages")],
  [0.5, inRoom("rooms.close")],
];
