import { createHash, randomBytes } from "node:crypto";
import type { CallOptions } from "../../src/client/index.ts";
import type { Dice } from "./dice.ts";
import type { Kind } from "./history.ts";
import type { Made } from "./journal.ts";
import type { Caller } from "./routes.ts";

/** Few, so that writers race for them. */
export const COUNTERS = ["counter/a", "counter/b"];
export const WRITER_ROLE = "coordinator";
export const LOOP_ROLE = "looper";

/** A writer's member, with another to write to and a room to speak in. */
export interface Seat {
  token: string;
  peer: { name: string; token: string };
  room: string;
}

/** Sends one write, the same each time. It resolves with nothing if there was nothing to do. */
export type Send = (via: Caller, mark: string, options: CallOptions) => Promise<Made | undefined>;

interface Setting {
  seat: Seat;
  dice: Dice;
  via: Caller;
}

export const sha256 = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");

/** For each kind of write, what makes its choices and gives the way to send it. */
export const WRITES = {
  task({ dice }) {
    // An outage outlasts the short lease.
    const terms = { role: dice.pick([WRITER_ROLE, LOOP_ROLE]), lease: dice.pick(["1s", "1m"]) };
    return async ({ call }, title, options) => {
      const task = await call("tasks.create", { title, ...terms }, options);
      return { receipt: task.id, at: task.createdAt };
    };
  },

  async counter({ dice, via }) {
    const key = dice.pick(COUNTERS);
    const { version: expectedVersion, value } = await via.call("state.get", { key });
    const count = (value as { count: number }).count + 1;
    return async ({ call }, mark, options) => {
      const input = { key, expectedVersion, value: { count, mark } };
      const entry = await call("state.set", input, options);
      return { receipt: entry.ref, at: entry.updatedAt };
    };
  },

  mail({ seat }) {
    return async ({ call }, content, options) => {
      const input = { to: seat.peer.name, type: "progress", content } as const;
      const message = await call("messages.send", input, options);
      return { receipt: message.id, at: message.createdAt };
    };
  },

  finding() {
    return async ({ call }, statement, options) => {
      const finding = await call("findings.create", { statement }, options);
      return { receipt: finding.id, at: finding.createdAt };
    };
  },

  artifact: ({ dice }) => upload("shared", dice),
  scratch: ({ dice }) => upload("scratch", dice),

  memory() {
    return async ({ call }, key, options) => {
      const entry = await call("memory.set", { key, value: key }, options);
      return { receipt: `${key}@${entry.version}`, at: entry.updatedAt };
    };
  },

  step() {
    return async ({ call }, content, options) => {
      const { last } = await call("trajectory.append", { steps: [{ content }] }, options);
      return { receipt: `step ${last}` };
    };
  },

  remark({ seat }) {
    return async ({ call }, content, options) => {
      const message = await call("rooms.say", { id: seat.room, content }, options);
      return { receipt: `remark ${message.seq}`, at: message.at };
    };
  },

  claim() {
    return async ({ call }, _, options) => {
      const claim = await call("claims.create", {}, options);
      if (!claim.attempt) return undefined;
      return { receipt: claim.attempt.id, at: claim.task.attempt?.startedAt };
    };
  },
} satisfies { [K in Kind]?: (setting: Setting) => Send | Promise<Send> };

export function submission(attempt: string): Send {
  return async ({ call }, summary, options) => {
    const task = await call("attempts.submit", { id: attempt, summary }, options);
    return { receipt: task.id, at: task.endedAt };
  };
}

/** The receipt has the checksum of the bytes as they were sent, and not as the server gives it. */
function upload(root: string, dice: Dice): Send {
  const body = randomBytes(dice.oneIn(10) ? 300_000 : dice.between(1, 4000));
  return async ({ put }, mark, options) => {
    const { version, createdAt } = await put({ path: `${root}/${mark}`, body }, options);
    return { receipt: `@${version} ${sha256(body)}`, at: createdAt };
  };
}
