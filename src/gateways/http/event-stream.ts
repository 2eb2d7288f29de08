import { limits } from "../../protocol/limits.ts";
import type { WorldEvent } from "../../protocol/records/events.ts";
import type { Page } from "../../protocol/values.ts";
import { inputOf } from "../../service/input.ts";
import { ask } from "../../service/objects.ts";
import type { Session } from "../../service/session.ts";
import { STREAM_HEADERS } from "./replies.ts";
import { problemFor } from "./visits.ts";

/** Short enough that no proxy takes the stream for dead. */
const QUIET_WAIT = "20s";

/**
 * Server-sent events, as a loop of long polls. A page is read only when the last has been taken,
 * so a slow reader holds nothing up, and each page checks the token again.
 */
export async function eventStream(
  session: Session,
  request: Request,
  raw: object,
): Promise<Response> {
  const resumed = request.headers.get("last-event-id");
  const query = inputOf("events.list", {
    limit: limits.pageItems,
    ...raw,
    ...(resumed ? { cursor: resumed } : {}),
  });
  const endsAt = Date.now() + limits.streamLifeMs;
  const encoder = new TextEncoder();
  // Read before the headers go out, so that a refusal is an ordinary reply.
  let page = await ask(session, "events.list", { ...query, wait: undefined });

  const stream = new ReadableStream<Uint8Array>({
    start: (controller) => controller.enqueue(encoder.encode(framesOf(page))),
    async pull(controller) {
      if (Date.now() >= endsAt) return controller.close();
      try {
        page = await ask(session, "events.list", {
          ...query,
          cursor: page.cursor,
          wait: QUIET_WAIT,
        });
        controller.enqueue(encoder.encode(framesOf(page)));
      } catch (error) {
        if (session.signal.aborted) return;
        const problem = JSON.stringify(problemFor(request, error, "An event stream"));
        controller.enqueue(encoder.encode(`event: problem\ndata: ${problem}\n\n`));
        controller.close();
      }
    },
  });
  return new Response(stream, { headers: STREAM_HEADERS });
}

/** A page with no events still moves the reader's cursor, and shows that the stream is alive. */
function framesOf({ items, cursor }: Page<WorldEvent>): string {
  if (items.length === 0) return `id: ${cursor}\n\n`;
  return items.map((event) => `id: ${event.cursor}\ndata: ${JSON.stringify(event)}\n\n`).join("");
}
