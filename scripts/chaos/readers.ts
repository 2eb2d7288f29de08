import { on } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client, WorldEvent } from "../../src/client/index.ts";
import type { Dice } from "./dice.ts";
import type { Reading, Way } from "./history.ts";

const RECONNECT_MS = 100;

interface Connection {
  client: Client;
  token: string;
  cursor: string | undefined;
  signal: AbortSignal;
  /** For a way that connects again by itself. */
  onRetry(): void;
}

const eventsUrl = ({ url, world }: Client) => `${url}/v1/worlds/${world}/events`;

const STREAMS: Record<Way, (connection: Connection) => AsyncIterable<WorldEvent>> = {
  "long poll": ({ client, cursor, signal, onRetry }) =>
    client.with({ onRetry }).events.follow({ cursor }, { signal }),

  async *SSE({ client, token, cursor, signal }) {
    const headers = new Headers({ authorization: `Bearer ${token}`, accept: "text/event-stream" });
    if (cursor) headers.set("last-event-id", cursor);
    const { body } = await fetch(eventsUrl(client), { headers, signal });
    let rest = "";
    for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
      // As in a browser, a message counts only once its blank line has come.
      const messages = (rest + text).split("\n\n");
      rest = messages.pop() ?? "";
      for (const message of messages) {
        if (/^event: problem/m.test(message)) return;
        const data = /^data: (.*)/m.exec(message)?.[1];
        if (data) yield JSON.parse(data);
      }
    }
  },

  async *WebSocket({ client, cursor, signal }) {
    const { ticket } = await client.tickets.create({}, { signal, retryFor: "0s" });
    const query = new URLSearchParams({ ticket, ...(cursor && { cursor }) });
    const socket = new WebSocket(`${eventsUrl(client).replace("http", "ws")}?${query}`);
    try {
      for await (const [{ data }] of on(socket, "message", { signal, close: ["close", "error"] })) {
        const frame = JSON.parse(data);
        if (frame.type !== "events") return;
        yield* frame.items;
        socket.send(JSON.stringify({ type: "ack", cursor: frame.cursor }));
      }
    } finally {
      socket.close(1000);
    }
  },
};

/** Follows the log from its start, always going on from the last event that it handled. */
export async function follow(
  reading: Reading,
  { client, token, signal }: Pick<Connection, "client" | "token" | "signal">,
  dice: Dice,
): Promise<void> {
  let cursor: string | undefined;
  while (!signal.aborted) {
    let connectedAt = Date.now();
    const onRetry = () => {
      connectedAt = Date.now();
    };
    let pauseMs = RECONNECT_MS;
    try {
      for await (const event of STREAMS[reading.way]({ client, token, cursor, signal, onRetry })) {
        const { seq, type, subject, at, data } = event;
        reading.events.push({ seq, type, subject, at, data, connectedAt });
        cursor = event.cursor;
        // It also hangs up in mid-page, and falls behind.
        if (!dice.oneIn(200)) continue;
        pauseMs = dice.between(0, 800);
        break;
      }
    } catch {
      // The server is down. A reader that never gets through shows as one that missed events.
    }
    await sleep(pauseMs);
  }
}
