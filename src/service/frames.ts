import { type Batch, type Entrance, SOCKET_ENTRANCE } from "../kernel/frames.ts";
import { Refusal } from "../kernel/refusal.ts";
import { callOf, repeating, worldStub } from "./objects.ts";
import { type Session, tenantOf } from "./session.ts";

function entranceOf(session: Session): Entrance {
  const venue = { tenant: tenantOf(session), world: session.world ?? "", origin: session.origin };
  return { venue, call: callOf(session, "caller.check", {}) };
}

/** Hands the connection to the world, which then answers its calls itself. */
export async function openCallSocket(session: Session): Promise<WebSocket> {
  const entrance = encodeURIComponent(JSON.stringify(entranceOf(session)));
  const headers = { upgrade: "websocket", [SOCKET_ENTRANCE]: entrance };
  const response = await worldStub(session).fetch(new Request("https://object/", { headers }));
  if (response.webSocket) return response.webSocket;
  throw new Refusal(await response.json());
}

/** Takes a batch to its world in one hop, and gives the reply's body. */
export function sendBatch(session: Session, token: string, text: string): Promise<string> {
  const { attempt, idempotencyKey, trace } = session;
  const { venue, call } = entranceOf(session);
  const batch: Batch = {
    venue,
    // The calls are fenced one by one, so that a repeat of an attempt's last still gets its answer.
    call: { ...call, attempt: undefined },
    text,
    defaults: { token, attempt, idempotencyKey, ...trace },
  };
  return repeating(idempotencyKey !== undefined, () => worldStub(session).batch(batch));
}
