import type { Measures } from "../../protocol/records/measures.ts";
import type { Rule, World } from "../context.ts";
import { type TaskRow, taskRow } from "../tasks/rows.ts";
import { namedRun } from "../tasks/run-rows.ts";
import { costIn } from "./cost.ts";
import { couplingIn } from "./coupling.ts";
import { coverageIn, type Sampling } from "./coverage.ts";
import { duplicatesIn } from "./duplicates.ts";
import { extentOf } from "./extent.ts";
import { latencyIn } from "./latency.ts";
import { rounded } from "./numbers.ts";
import { originsIn } from "./origins.ts";
import { propagationIn } from "./propagation.ts";

export const measureRun: Rule<"runs.measures"> = (world, _, { id, ...sampling }) =>
  measure(world, taskRow(world, namedRun(world, id).id), sampling);

export const measureWorld: Rule<"worlds.measures"> = (world, _, sampling) =>
  measure(world, null, sampling);

function measure(world: World, run: TaskRow | null, sampling: Sampling): Measures {
  const extent = extentOf(world, run);
  const origins = originsIn(world, extent);
  const coupling = couplingIn(world, extent, origins);
  const measures = {
    coupling,
    independence: coupling.mean === null ? null : rounded(1 - coupling.mean),
    coverage: coverageIn(world, extent, sampling),
    latency: latencyIn(extent, origins),
    propagation: propagationIn(world, extent),
    duplicates: duplicatesIn(world, extent),
    cost: costIn(world, extent),
  };
  return { ...measures, cut: [...extent.cut] };
}
