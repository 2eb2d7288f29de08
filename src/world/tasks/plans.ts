import { fingerprint } from "../../kernel/fingerprint.ts";
import { overLimit, refuseField, refuseFields } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { defaults, limits } from "../../protocol/limits.ts";
import { foldName, sameName } from "../../protocol/names.ts";
import type { ParsedPlan as Plan } from "../../protocol/records/plans.ts";
import { jsonBytes } from "../../protocol/values.ts";
import type { Caller, World } from "../context.ts";
import { checkHasRoom } from "../fullness.ts";
import { expand } from "../patterns/expanding.ts";
import { checkUnseated } from "../seals.ts";
import { checkQuotasForWork } from "../usage/quotas.ts";
import { resolveAddress } from "./addressing.ts";
import { checkedContract, checkNoCommit, type Draft, draftOf, PLAIN } from "./drafts.ts";
import { type Added, addTasks, unknownTask } from "./growing.ts";
import type { RunRow } from "./run-rows.ts";
import { storeRun, takeResultFrom } from "./runs.ts";
import { joinSeries } from "./series.ts";

/** Gives the id of the run, which is an earlier one if the plan's key is known. */
export function startPlan(world: World, caller: Caller, plan: Plan): string {
  checkUnseated(world, caller, "start a run");
  const print = plan.key === undefined ? undefined : fingerprint({ ...plan, key: undefined });
  return runUnder(world, plan.key, print) ?? startRun(world, caller, plan, print);
}

/** The run that this same plan started before, if its key is known. */
function runUnder(world: World, key: string | undefined, print: string | undefined) {
  if (key === undefined) return undefined;
  const run = world.sql.first<RunRow>("SELECT * FROM runs WHERE folded_key = ?", foldName(key));
  if (!run || run.fingerprint === print) return run?.id;
  const message = `${quote(key)} started the run ${run.id} from another plan; give this plan its own key`;
  refuseField("key_taken", "key", message, { run: run.id });
}

function startRun(world: World, caller: Caller, plan: Plan, print: string | undefined): string {
  checkHasRoom(world);
  const placed = expand(plan.tasks);
  const tasks = placed.map(({ task }) => task);
  checkPlan({ ...plan, tasks });
  checkQuotasForWork(world, { runs: 1, tasks: tasks.length });
  const {
    key,
    series,
    metadata,
    title = key ?? "Untitled run",
    description,
    deadline = defaults.runDeadline,
    budget,
    reserve,
  } = plan;
  checkNoCommit(plan.contract, "contract.");
  const contract = plan.contract && checkedContract(world, plan.contract, "contract.");
  const group: Draft = {
    ...PLAIN,
    kind: "group",
    title,
    description,
    deadline,
    budget,
    reserve,
    contract,
    topology: plan.topology,
  };
  const root = storeRun(
    world,
    { key, fingerprint: print, series, metadata, tasks: tasks.length },
    group,
  );

  const drafts = placed.map(({ task, at, entryAt, mentions = [] }) => {
    for (const mention of mentions) resolveAddress(world, mention.to, mention.at);
    return { ...draftOf(world, caller, task, at), entryAt };
  });
  const last = resultTask({ ...plan, tasks }, addTasks(world, root, drafts));
  if (last) takeResultFrom(world, root.id, last.id);
  if (series !== undefined) joinSeries(world, caller, root.id, series, plan.overlap ?? "replace");
  return root.id;
}

function checkPlan({ tasks, series, overlap }: Plan): void {
  const edges = tasks.reduce((sum, task) => sum + task.dependsOn.length, 0);
  if (edges > limits.edgesPerRun) {
    const message = `has ${edges} dependencies, over the limit of ${limits.edgesPerRun}; join through one task, or split the plan`;
    refuseField("too_large", "tasks", message, overLimit("edgesPerRun"));
  }
  if (jsonBytes(tasks.map((task) => task.key)) > limits.planKeyBytes) {
    const message = `has over ${limits.planKeyBytes} bytes of keys; shorten them`;
    refuseField("too_large", "tasks", message, overLimit("planKeyBytes"));
  }
  if (overlap !== undefined && series === undefined) {
    refuseField("unacceptable", "overlap", "needs series, which says whose runs may overlap");
  }
}

function resultTask({ resultFrom, tasks, contract }: Plan, added: Added[]): Added | undefined {
  if (resultFrom !== undefined) {
    const named = added.find(({ draft }) => sameName(draft.key ?? "", resultFrom));
    return named ?? refuseFields("unacceptable", [unknownTask(tasks, "resultFrom", resultFrom)]);
  }
  const needed = new Set(added.flatMap(({ edges }) => edges.map((edge) => edge.dependency)));
  const last = added.filter(({ id }) => !needed.has(id));
  if (last.length === 1) return last[0];
  if (contract?.output || contract?.evidence) {
    refuseField(
      "unacceptable",
      "resultFrom",
      "is required, since the run's contract asks something of its result",
    );
  }
  return undefined;
}
