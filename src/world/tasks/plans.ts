import { fingerprint } from "../../kernel/fingerprint.ts";
import { overLimit, refuseField, refuseFields } from "../../kernel/refusal.ts";
import { quote, suggest } from "../../kernel/suggestions.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { defaults, limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import type { Fault } from "../../protocol/refusals.ts";
import { jsonBytes } from "../../protocol/values.ts";
import type { Caller, Rule, World } from "../context.ts";
import { findCycle, refuseCycle } from "./cycles.ts";
import { namedRun, type RunRow } from "./rows.ts";
import { distinctEdges, type Edge, storeRun, storeTask } from "./storing.ts";
import { runView } from "./views.ts";

type Plan = Parsed<"runs.create">;

interface Planned {
  id: string;
  /** Its place in the request, such as `tasks[2].`. */
  at: string;
  task: Plan["tasks"][number];
  edges: Edge[];
}

export const createRun: Rule<"runs.create"> = (world, caller, plan) => {
  const print = plan.key === undefined ? undefined : fingerprint({ ...plan, key: undefined });
  const id = runUnder(world, plan.key, print) ?? startRun(world, caller, plan, print);
  const rows = world.sql.all<{ key: string; id: string }>(
    "SELECT key, id FROM tasks INDEXED BY tasks_run WHERE run = ? AND parent IS NOT NULL ORDER BY seq LIMIT ?",
    id,
    plan.tasks.length,
  );
  const tasks = Object.fromEntries(rows.map((row) => [row.key, row.id]));
  return { ...runView(world, namedRun(world, id)), tasks };
};

/** The run that this same plan started before, if its key is known. */
function runUnder(world: World, key: string | undefined, print: string | undefined) {
  if (key === undefined) return undefined;
  const run = world.sql.first<RunRow>("SELECT * FROM runs WHERE folded_key = ?", foldName(key));
  if (!run || run.fingerprint === print) return run?.id;
  const message = `${quote(key)} started the run ${run.id} from another plan; give this plan its own key`;
  refuseField("key_taken", "key", message, { run: run.id });
}

function startRun(world: World, caller: Caller, plan: Plan, print: string | undefined): string {
  const edgeCount = checkSize(plan);
  const byKey = link(world, plan);
  const planned = [...byKey.values()];
  checkAcyclic(planned);

  const id = world.newId("r");
  const { key, metadata } = plan;
  const resultFrom = resultTask(plan, byKey)?.id;
  storeRun(world, {
    id,
    key,
    fingerprint: print,
    resultFrom,
    tasks: planned.length,
    edges: edgeCount,
    metadata,
  });
  const { lease, backoff, maxAttempts } = defaults;
  const { title = key ?? "Untitled run", description, deadline } = plan;
  const root = {
    title,
    description,
    deadline,
    lease,
    backoff,
    maxAttempts,
    priority: 0,
    dependsOn: [],
  };
  const top = { id, run: id, parent: null, depth: 0, edges: [], children: planned.length };
  storeTask(world, caller, { ...root, kind: "group" }, top, "");
  for (const { task, at, ...place } of planned) {
    storeTask(world, caller, task, { ...place, run: id, parent: id, depth: 1 }, at);
  }
  return id;
}

/** Gives the number of dependencies. */
function checkSize({ tasks }: Plan): number {
  const edges = tasks.reduce((sum, task) => sum + task.dependsOn.length, 0);
  if (edges > limits.edgesPerRun) {
    const message = `has ${edges} dependencies, over the limit of ${limits.edgesPerRun}; join through one task, or split the plan`;
    refuseField("too_large", "tasks", message, overLimit("edgesPerRun"));
  }
  if (jsonBytes(tasks.map((task) => task.key)) > limits.planKeyBytes) {
    const message = `has over ${limits.planKeyBytes} bytes of keys; shorten them`;
    refuseField("too_large", "tasks", message, overLimit("planKeyBytes"));
  }
  return edges;
}

/** Gives each task an id and its edges, by folded key. */
function link(world: World, plan: Plan): Map<string, Planned> {
  const byKey = new Map<string, Planned>();
  const faults: Fault[] = [];
  plan.tasks.forEach((task, index) => {
    const at = `tasks[${index}].`;
    const twin = byKey.get(foldName(task.key));
    const message =
      twin && `is the same key as ${quote(twin.task.key)} at ${twin.at}key; rename one`;
    if (message) faults.push({ field: `${at}key`, message });
    else byKey.set(foldName(task.key), { id: world.newId("t"), at, task, edges: [] });
  });

  for (const planned of byKey.values()) {
    const edges: Edge[] = [];
    for (const { task: key, optional } of planned.task.dependsOn) {
      const dependency = byKey.get(foldName(key))?.id;
      if (dependency) edges.push({ dependency, optional, open: true });
      // Each suggestion is a pass over every key, so only those that will be shown are made.
      else if (faults.length < limits.problemItems)
        faults.push(unknownKey(plan, `${planned.at}dependsOn`, key));
    }
    planned.edges = distinctEdges(edges);
  }
  if (faults.length > 0) refuseFields("unacceptable", faults);
  return byKey;
}

function unknownKey(plan: Plan, field: string, key: string): Fault {
  const keys = plan.tasks.map((task) => task.key);
  const fix = key.includes(",")
    ? "; write several as a list, like [a, b]."
    : suggest(key, keys, "add it, or remove the name");
  return { field, message: `names ${quote(key)}, which is no task of this plan${fix}` };
}

function checkAcyclic(planned: Planned[]): void {
  const byId = new Map(planned.map((one) => [one.id, one]));
  const cycle = findCycle(planned, ({ edges }) =>
    edges.flatMap((edge) => byId.get(edge.dependency) ?? []),
  );
  if (cycle)
    refuseCycle(
      `${cycle[0]?.at}dependsOn`,
      cycle.map(({ task }) => task.key),
    );
}

function resultTask(plan: Plan, byKey: Map<string, Planned>): Planned | undefined {
  const { resultFrom } = plan;
  if (resultFrom !== undefined) {
    return (
      byKey.get(foldName(resultFrom)) ??
      refuseFields("unacceptable", [unknownKey(plan, "resultFrom", resultFrom)])
    );
  }
  const planned = [...byKey.values()];
  const needed = new Set(planned.flatMap(({ edges }) => edges.map((edge) => edge.dependency)));
  const last = planned.filter(({ id }) => !needed.has(id));
  return last.length === 1 ? last[0] : undefined;
}
