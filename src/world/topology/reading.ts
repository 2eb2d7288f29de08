import type { Rule } from "../context.ts";
import { visibleRun } from "../tasks/run-rows.ts";
import { canSee } from "../visibility.ts";
import { findTopology } from "./rows.ts";
import { REASONS, recommend } from "./rule.ts";
import { situationOf } from "./situation.ts";

export const getTopology: Rule<"runs.topology"> = (world, caller, { id }) => {
  const run = visibleRun(world, caller, id).id;
  const situation = situationOf(world, run);
  const { topology, reason } = recommend(situation);
  const row = findTopology(world, run);
  // The mean of few findings would give away the confidence of one in the run's scope.
  const isInside = canSee(world, caller, { scopes: [`run:${run}`] });
  return {
    run,
    adaptive: row !== undefined,
    recommended: topology,
    reason,
    detail: REASONS[reason],
    inputs: { ...situation, uncertainty: isInside ? situation.uncertainty : null },
    applied: row?.applied ?? null,
    switches: row?.switches ?? 0,
  };
};
