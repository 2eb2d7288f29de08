import hints from "../../migrations/pool/0001-hints.sql";
import { migrate } from "../kernel/migrations.ts";
import { tombstoneOf } from "../kernel/moving/tombstones.ts";
import type { PoolMessage } from "../kernel/pools.ts";
import { refuse } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import type { Program } from "../kernel/write-path.ts";
import { FENCE_TOPIC, pick, takeHint } from "./hints.ts";

const generationOf = ({ sql }: Step) =>
  sql.one<{ generation: number }>("SELECT generation FROM pool").generation;

const refuseToken = () =>
  refuse("token_revoked", "This pool's token was rotated, or the pool deleted.");

/** Only a message makes it, so a token that outlives its pool cannot bring that back. */
export const poolProgram: Program = {
  migrations: [hints],
  timers: {},
  whenAbsent: refuseToken,
  identify(step, { credential }) {
    if (credential.kind !== "pool") throw new Error("Another's call reached a pool.");
    if (credential.generation < generationOf(step)) refuseToken();
    return { id: credential.pool };
  },
  fence: (_, caller) => caller,
  permit() {},
  rule: (step, _, { input }) => pick(step, input as never),
};

export function receive(step: Step, message: PoolMessage): unknown {
  if (tombstoneOf(step.sql)) return undefined;
  migrate(step.sql, poolProgram.migrations);
  switch (message.type) {
    case "pool.hint":
      return takeHint(step, message);
    case "pool.count":
      return step.sql.one<{ count: number }>("SELECT count(DISTINCT world) AS count FROM hints")
        .count;
    case "pool.fence":
      step.sql.run("UPDATE pool SET generation = max(generation, ?)", message.generation);
      return step.wake(FENCE_TOPIC);
  }
}
