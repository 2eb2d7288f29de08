import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type CallOptions,
  type Client,
  createClient,
  RefusedError,
} from "../../src/client/index.ts";
import type { FramedCall } from "../../src/protocol/calls.ts";
import type { Route } from "./history.ts";
import type { Journal } from "./journal.ts";

export interface Caller {
  call: Client["call"];
  /** Bytes always go by HTTP. */
  put: Client["artifacts"]["put"];
}

/** The three ways by which a call can travel, each watched by the journal. */
export class Routes {
  /** Holds the tenant key, and outlasts any outage. */
  readonly tenant: Client;
  readonly #options: Parameters<typeof createClient>[0];
  #bySocket: Client;
  #batch: { calls: FramedCall[]; sent: ReturnType<Client["calls"]["batch"]> } | undefined;

  constructor(url: string, token: string, journal: Journal) {
    const watched = (address: string, init: RequestInit) => {
      const text = `${new Headers(init.headers).get("idempotency-key")} ${typeof init.body === "string" && init.body}`;
      journal.sent(address.endsWith("/batch") ? "batch" : "http", text);
      return fetch(address, init);
    };
    // The client takes no WebSocket as an option.
    globalThis.WebSocket = class extends WebSocket {
      override send(frame: string): void {
        journal.sent("socket", frame);
        super.send(frame);
      }
    };
    this.#options = { url, token, world: "default", retryFor: "forever", fetch: watched };
    this.tenant = createClient(this.#options);
    this.#bySocket = this.tenant;
  }

  /** A client whose socket keeps failing goes without for up to a minute, so each life gets a new one. */
  renewSocket(): Client {
    this.#bySocket = createClient({ ...this.#options, transport: "auto" });
    return this.#bySocket;
  }

  caller(route: Route, token: string): Caller {
    const client = (route === "socket" ? this.#bySocket : this.tenant).with({ token });
    const batched = (operation: string, input: unknown, options?: CallOptions) =>
      this.#inBatch({ operation, input, token, idempotencyKey: options?.idempotencyKey });
    const call = route === "batch" ? (batched as Client["call"]) : client.call;
    return { call, put: client.artifacts.put };
  }

  /** Calls that are made in one turn share a batch, which is sent until it is answered. */
  async #inBatch(call: Omit<FramedCall, "id">): Promise<unknown> {
    if (!this.#batch) {
      const calls: FramedCall[] = [];
      const sent = nextTurn().then(() => {
        this.#batch = undefined;
        return this.tenant.calls.batch({ calls });
      });
      this.#batch = { calls, sent };
    }
    const { calls, sent } = this.#batch;
    const id = calls.length;
    calls.push({ ...call, id });
    const answer = (await sent).answers[id];
    if (answer?.problem) throw new RefusedError(answer.problem);
    return answer?.output;
  }
}
