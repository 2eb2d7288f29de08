import type { Call } from "../src/kernel/call.ts";
import type { Venue } from "../src/kernel/frames.ts";
import type { Woken } from "../src/kernel/waiters.ts";
import { jsonBytes } from "../src/protocol/values.ts";
import type { Tally } from "./unread.ts";

/** An attachment holds 16 KB, in which a text that is not Latin-1 takes two bytes a character. */
const TOPICS_BYTES = 7000;

/** Stands for every topic, where a socket's own are too many to keep. */
const ANY_TOPIC = "*";

/** All that is known of a socket for calls while its world sleeps. */
export interface Attachment {
  venue: Venue;
  /** The call by which its opener was let in. */
  opening: Call;
  closesAt: number;
  /** What its dozing calls wait for. */
  topics: string[];
  unread: Tally;
}

/** The sockets that have dozing calls, by topic. Attachments are read once after each eviction. */
export class Dozers {
  readonly #sockets: () => WebSocket[];
  readonly #byTopic = new Map<string, Set<WebSocket>>();
  readonly #topicsOf = new Map<WebSocket, string[]>();
  #isLoaded = false;

  constructor(sockets: () => WebSocket[]) {
    this.#sockets = sockets;
  }

  add(socket: WebSocket, more: string[]): void {
    this.#load();
    const all = [...new Set([...(this.#topicsOf.get(socket) ?? []), ...more])];
    const topics = jsonBytes(all) > TOPICS_BYTES ? [ANY_TOPIC] : all;
    this.remove(socket);
    this.#index(socket, topics);
    attach(socket, { topics });
  }

  remove(socket: WebSocket): void {
    for (const topic of this.#topicsOf.get(socket) ?? []) {
      const sockets = this.#byTopic.get(topic);
      sockets?.delete(socket);
      if (sockets?.size === 0) this.#byTopic.delete(topic);
    }
    this.#topicsOf.delete(socket);
  }

  /** Takes out the sockets that a commit concerns. A topic that is already spent concerns nobody. */
  wake(woken: Woken): WebSocket[] {
    this.#load();
    if (this.#byTopic.size === 0) return [];
    const due = new Set(this.#byTopic.get(ANY_TOPIC));
    for (const [topic, isSpent] of woken) {
      const sockets = this.#byTopic.get(topic);
      if (sockets && !isSpent?.()) for (const socket of sockets) due.add(socket);
    }
    for (const socket of due) this.remove(socket);
    const open = [...due].filter(({ readyState }) => readyState === WebSocket.OPEN);
    for (const socket of open) attach(socket, { topics: [] });
    return open;
  }

  #load(): void {
    if (this.#isLoaded) return;
    this.#isLoaded = true;
    for (const socket of this.#sockets()) {
      const { topics }: Attachment = socket.deserializeAttachment();
      if (topics.length > 0) this.#index(socket, topics);
    }
  }

  #index(socket: WebSocket, topics: string[]): void {
    this.#topicsOf.set(socket, topics);
    for (const topic of topics)
      this.#byTopic.set(topic, (this.#byTopic.get(topic) ?? new Set()).add(socket));
  }
}

export function attach(socket: WebSocket, changes: Partial<Attachment>): void {
  socket.serializeAttachment({ ...socket.deserializeAttachment(), ...changes });
}
