import hints from "../../migrations/pool/0001-hints.sql";
import { migrate } from "../kernel/migrations.ts";
import type { PoolMessage } from "../kernel/pools.ts";
import { refuse } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import type { Program } from "../kernel/write-path.ts";
import { FENCE_TOPIC, pick, takeHint } from "./hints.ts";

const generationOf = ({ sql }: Step) =>
  sql.one<{ generation: number | null }>("SELECT generation FROM pool").generation;

/** It is told only of revocations, so a pool's first claim need not wait for word from the tenant. */
export const poolProgram: Program = {
  migrations: [hints],
  timers: {},
  whenAbsent() {},
  identify(step, { credential }) {
    if (credential.kind !== "pool") throw new Error("Another's call reached a pool.");
    if (credential.generation < (generationOf(step) ?? Infinity))
      refuse("token_revoked", "This pool's token was rotated, or the pool deleted.");
    return { id: credential.pool };
  },
  fence: (_, caller) => caller,
  permit() {},
  rule: (step, _, { input }) => pick(step, input as never),
};

export function receive(step: Step, message: PoolMessage): unknown {
  migrate(step.sql, poolProgram.migrations);
  switch (message.type) {
    case "pool.hint":
      return generationOf(step) !== null && takeHint(step, message);
    case "pool.count":
      return step.sql.one<{ count: number }>("SELECT count(DISTINCT world) AS count FROM hints")
        .count;
    case "pool.fence":
      // The greater of null and anything is null, so a deleted pool stays so.
      step.sql.run("UPDATE pool SET generation = max(generation, ?)", message.generation);
      if (message.generation === null) step.sql.run("DELETE FROM hints; DELETE FROM picks");
      return step.wake(FENCE_TOPIC);
  }
}
