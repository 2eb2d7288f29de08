import { quote } from "../../kernel/suggestions.ts";
import { setTimer } from "../../kernel/timers.ts";
import { limits } from "../../protocol/limits.ts";
import { parseArtifact } from "../../protocol/references.ts";
import type { Fault } from "../../protocol/refusals.ts";
import { currentIn } from "../artifacts/versions.ts";
import { partnerRunOf } from "../confinement.ts";
import type { World } from "../context.ts";
import { spread } from "../staleness/spreading.ts";
import { childrenAllow } from "../tasks/children.ts";
import { contractOf, findTask, originOf, resultOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { namedRun } from "../tasks/run-rows.ts";
import { end } from "../tasks/states.ts";
import type { Pin } from "../tasks/submissions.ts";
import { resultFaults } from "./contracts.ts";
import { verify } from "./gates.ts";

/** Judges a plan's run once its tasks have all ended. Every one can pass, and the run still fail. */
export function judgeRun(world: World, group: TaskRow): void {
  if (!spread(world)) {
    setTimer(world, "judge", group.id, world.now);
    return;
  }
  const children = childrenAllow(world, group);
  if (children.state !== "completed" && children.state !== "partial") {
    end(world, group, { ...children, reason: "children_incomplete" });
    return;
  }
  const contract = contractOf(world, group.id);
  const source = namedRun(world, group.id).result_from;
  const result = source === null ? null : resultOf(world, source);

  const judged = new Map<string, Pin>();
  const faults: Fault[] = [
    ...resultFaults(contract, result?.output ?? undefined, result?.evidence ?? []),
  ];
  for (const reference of (result?.artifacts ?? []).map(parseArtifact)) {
    if (reference.kind === "artifact" && reference.version)
      judged.set(reference.path, { path: reference.path, version: reference.version });
  }
  for (const path of contract.artifacts ?? []) {
    const current = currentIn(world, partnerRunOf(world, group.id), path);
    const writer = current?.task ? findTask(world, current.task) : undefined;
    if (current && writer && isSameRun(world, group, writer.run))
      judged.set(path, { path, version: current.version });
    else
      faults.push({
        field: "artifacts",
        message: `lacks ${quote(path)}, as the current version that one of its tasks wrote`,
      });
  }

  if (faults.length > 0) {
    const lacking = faults
      .slice(0, limits.problemItems)
      .map(({ field, message }) => `${field} ${message}`);
    end(world, group, {
      state: "failed",
      reason: "contract_unmet",
      detail: `The run's ${lacking.join("; ")}.`,
    });
    return;
  }
  verify(world, group, { result, deliverables: [], cited: [], judged: [...judged.values()] }, null);
}

/** A retried run keeps what the runs before it completed. */
function isSameRun(world: World, group: TaskRow, run: string): boolean {
  return originOf(taskRow(world, run)) === originOf(group);
}
