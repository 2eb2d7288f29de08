import type { Step } from "../../kernel/step.ts";
import type { Topology } from "../../protocol/records/topology.ts";

export interface TopologyRow {
  run: string;
  applied: Topology;
  switches: number;
  panel: string | null;
}

/** Only a run that has opted in has one. */
export const findTopology = (step: Step, run: string) =>
  step.sql.isEmpty("topologies")
    ? undefined
    : step.sql.first<TopologyRow>("SELECT * FROM topologies WHERE run = ?", run);
