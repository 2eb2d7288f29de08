import type { OperationName } from "../../protocol/catalogue.ts";
import { limits } from "../../protocol/limits.ts";
import type { Page } from "../../protocol/values.ts";
import { call } from "../../service/call.ts";
import type { Session } from "../../service/session.ts";
import { SAFE_HEADERS } from "./replies.ts";

export const JSON_LINES = "application/x-ndjson";

/** The lists that can be had in this form. */
export const IN_LINES: OperationName[] = ["trajectory.list", "exports.read"];

/** A whole list, an item a line. A page is read only when the last has been taken, and a failure breaks the reply off. */
export async function jsonLines(session: Session, input: object): Promise<Response> {
  const read = (more: object) =>
    call(session, { limit: limits.pageItems, ...input, ...more }) as Promise<Page<unknown>>;
  // Read before the headers go out, so that a refusal is an ordinary reply.
  let page = await read({});
  const send = (controller: ReadableStreamDefaultController<Uint8Array>) => {
    const lines = page.items.map((item) => `${JSON.stringify(item)}\n`);
    controller.enqueue(new TextEncoder().encode(lines.join("")));
    if (!page.hasMore) controller.close();
  };
  const stream = new ReadableStream<Uint8Array>({
    start: send,
    async pull(controller) {
      page = await read({ cursor: page.cursor });
      send(controller);
    },
  });
  return new Response(stream, { headers: { ...SAFE_HEADERS, "content-type": JSON_LINES } });
}
