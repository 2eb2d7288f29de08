// What a run of chaos leaves to be judged. It is plain data, and times are milliseconds on one clock.

export const ROUTES = ["http", "socket", "batch"] as const;
export type Route = (typeof ROUTES)[number];

export const WAYS = ["long poll", "SSE", "WebSocket"] as const;
export type Way = (typeof WAYS)[number];

export const KINDS = [
  "task",
  "counter",
  "mail",
  "finding",
  "artifact",
  "scratch",
  "memory",
  "step",
  "remark",
  "claim",
  "submission",
] as const;
export type Kind = (typeof KINDS)[number];

/** One write, as its client knows it. */
export interface Write {
  kind: Kind;
  /** Unique. It is the idempotency key, and stands in what is written. */
  mark: string;
  /** Each time that it was seen to leave the client, up to its outcome. */
  tries: { route: Route; at: number }[];
  /** A claim that found nothing counts as refused. `unknown` was given up without an answer. */
  outcome: "acknowledged" | "refused" | "unknown";
  settledAt: number;
  /** What the answer said was made: an id, a version, a checksum. */
  receipt?: string;
  /** When, by the answer, the server made it. */
  madeAt?: number;
  /** The receipts from sending it again, on purpose, after its answer. */
  repeats: { receipt: string; at: number }[];
}

/** One thing that the server was found to hold afterwards. An attempt bears no mark. */
export interface Stored {
  kind: Kind;
  mark?: string;
  receipt: string;
}

export interface Logged {
  seq: number;
  type: string;
  subject: string;
  at: string;
  data: Record<string, unknown>;
}

export interface Reading {
  way: Way;
  /** In the order of arrival, each with when its connection was made. */
  events: (Logged & { connectedAt: number })[];
}

export interface Kill {
  victim: string;
  during: "load" | "start-up";
  /** When that server was seen to be up or, for a kill during start-up, was started. */
  upAt: number;
  at: number;
  /** By when no process of that server was left. */
  goneAt: number;
}

/** What the clients saw as it happened. */
export interface Observed {
  writes: Write[];
  readings: Reading[];
  kills: Kill[];
}

/** What was read back at the end. */
export interface Aftermath {
  stored: Stored[];
  /** The count in each version of each counter, oldest first. */
  counters: Record<string, number[]>;
  log: Logged[];
}

export type History = Observed & Aftermath;
