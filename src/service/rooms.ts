import type { RoomPass } from "../kernel/call.ts";
import { sizedForMember } from "../kernel/pages.ts";
import { refuse } from "../kernel/refusal.ts";
import { catalogue } from "../protocol/catalogue.ts";
import { toMs } from "../protocol/durations.ts";
import type { Transcript } from "../protocol/records/rooms.ts";
import { connectTo } from "./events.ts";
import { type Handler, inputOf } from "./input.ts";
import { ask, askRoom, callOf, checkCaller } from "./objects.ts";
import type { Session } from "./session.ts";

/** How long a reader waits for what the world has already sent to the room's object. */
const CATCH_UP = "10s";

export const readRoom: Handler<"rooms.messages"> = async (session, input) => {
  const pass = await ask(session, "room.admit", { id: input.id });
  if (pass.isClosed) return erased(pass);
  const waits = toMs(input.wait ?? "0s") > 0;
  const sized =
    session.credential.kind === "tenant"
      ? input
      : sizedForMember(catalogue["rooms.messages"], input);
  const asked = { ...input, ...sized, pass, waits, wait: waits ? input.wait : CATCH_UP };
  const page = await askRoom(session, asked);
  if (waits && isInAttempt(session)) await checkCaller(session);
  return { ...page, hasMore: page.hasMore || isBehind(page, pass) };
};

/** After a crash, what the world has acknowledged can take longer than `CATCH_UP` to be sent again. */
const isBehind = ({ cursor, state }: Transcript, { entries }: RoomPass) =>
  state === "open" && Number(cursor.split(".").at(-1)) < entries;

/** A room's object is told when a member's token ends, and not when an attempt does. */
const isInAttempt = ({ credential, attempt }: Session) =>
  credential.kind === "attempt" || attempt !== undefined;

const erased = ({ room, entries }: RoomPass): Transcript => ({
  ...{ items: [], cursor: `${room}.${entries}`, hasMore: false },
  ...{ state: "closed", floor: null, present: [] },
});

/** The world keeps its answer for a repeat, so the words are put back here. */
export const say: Handler<"rooms.say"> = async (session, input, idempotency) => ({
  ...(await ask(session, "rooms.say", input, idempotency)),
  content: input.content,
  propose: input.propose ?? null,
});

/** Hands the connection to the room's object, which can then sleep with it open. */
export async function openRoomSocket(session: Session, raw: unknown): Promise<Response> {
  if (isInAttempt(session))
    refuse(
      "wrong_caller",
      "A room's socket could outlive an attempt. Use the agent's own token and name no attempt, or poll.",
    );
  const { id, cursor } = inputOf("rooms.messages", raw);
  const pass = await ask(session, "room.admit", { id });
  if (pass.isClosed)
    refuse("wrong_state", "The room has closed. Read its outcome.", { state: "closed" });
  const call = callOf(session, "transcript.read", { id, cursor, pass });
  return connectTo(session.env.ROOMS.getByName(pass.address), call);
}
