import type { Step } from "../kernel/step.ts";
import { originIn } from "../protocol/origins.ts";
import { type Rule, tenantOf } from "./context.ts";
import { announce } from "./tenancy.ts";

export const originsOf = (step: Step): string[] => JSON.parse(tenantOf(step).origins);

/** Each is stored as a browser spells it. */
export const setOrigins: Rule<"origins.set"> = (step, _, input) => {
  const origins = [...new Set(input.origins.flatMap((text) => originIn(text) ?? []))];
  if (JSON.stringify(origins) === tenantOf(step).origins) return { origins };
  step.sql.run("UPDATE tenant SET origins = ?", JSON.stringify(origins));
  announce(step, "origins.set");
  return { origins };
};
