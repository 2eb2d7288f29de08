import { fingerprint } from "../../kernel/fingerprint.ts";
import { parseInput } from "../../kernel/input.ts";
import { refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { foldName } from "../../protocol/names.ts";
import { type ParsedPlan, plan as planSchema } from "../../protocol/records/plans.ts";
import { artifactRef } from "../../protocol/references.ts";
import { currentVersion, FILE_INPUTS } from "../artifacts/versions.ts";
import type { Caller, Rule, World } from "../context.ts";
import { standIn } from "../members/callers.ts";
import { expand } from "../patterns/expanding.ts";
import { placeFile } from "../sharing/long-text.ts";
import { startPlan } from "../tasks/plans.ts";
import { namedRun } from "../tasks/run-rows.ts";
import { runView } from "../tasks/views.ts";
import { checkedInputs, pinnedFile, publishedFile } from "./inputs.ts";
import { filled, valueAt } from "./placeholders.ts";
import { inputsOf, namedPlan, type PlanRow } from "./rows.ts";

export const createRun: Rule<"runs.create"> = (world, caller, request) => {
  const { id, plan } = startRequested(world, caller, request);
  world.react();
  const rows = world.sql.all<{ key: string; id: string }>(
    "SELECT key, id FROM tasks INDEXED BY tasks_children WHERE parent = ? ORDER BY seq LIMIT ?",
    id,
    expand(plan.tasks).length,
  );
  return {
    ...runView(world, caller, namedRun(world, id)),
    tasks: Object.fromEntries(rows.map((row) => [row.key, row.id])),
  };
};

/** Starts a plan that is given whole or by its name. Gives the run's id, and the plan as it was started. */
export function startRequested(
  world: World,
  caller: Caller,
  { plan: name, version, inputs, tasks, ...fields }: Parsed<"runs.create">,
): { id: string; plan: ParsedPlan } {
  if (name !== undefined && tasks)
    refuseField("unacceptable", "tasks", "cannot go with plan, which has its own; leave out one");
  if (name === undefined && (version !== undefined || inputs))
    refuseField(
      "unacceptable",
      inputs ? "inputs" : "version",
      "is for a stored plan; store this one, and start it by its name",
    );
  let plan: ParsedPlan = { ...fields, tasks: tasks ?? [] };
  if (name === undefined) {
    if (!tasks) refuseField("invalid_input", "tasks", "is required, or else plan");
    return { id: startPlan(world, caller, plan), plan };
  }
  const stored = namedPlan(world, name, version, "plan");
  const id = startStored(world, caller, stored, inputs ?? {}, (filledIn) => {
    plan = { ...filledIn, ...fields };
    return plan;
  });
  return { id, plan };
}

/** Starts a stored plan, as `adjust` leaves it once its inputs are in place, and gives the run's id. */
export function startStored(
  world: World,
  caller: Caller,
  stored: PlanRow,
  given: Record<string, unknown>,
  adjust: (plan: ParsedPlan) => ParsedPlan = (plan) => plan,
): string {
  const declared = inputsOf(stored);
  const values = checkedInputs(declared, given);
  const planWith = (inputs: object) =>
    adjust(
      parseInput(
        planSchema,
        filled(JSON.parse(stored.plan), "inputs", (path) => valueAt(inputs, path)),
      ),
    );
  const names = Object.keys(declared).filter((name) => declared[name]?.type === "file");
  if (names.length === 0) return startPlan(world, caller, planWith(values));

  for (const name of names)
    if (!valueAt(given, [name])) checkDefault(world, stored, name, values[name]);

  // A repeat under the same key must come to the same plan, and so to the same references.
  const unplaced = names.map((name) => [
    name,
    artifactRef({ path: FILE_INPUTS + name, version: 1 }),
  ]);
  const { key } = planWith({ ...values, ...Object.fromEntries(unplaced) });
  const folder = `${FILE_INPUTS}${key === undefined ? world.newId("i") : fingerprint([foldName(key), values])}`;
  const files = names.map(
    (name) => [name, pinnedFile(world, caller, folder, name, values[name])] as const,
  );
  const refs = files.map(([name, { path }]) => [name, artifactRef({ path, version: 1 })]);
  const run = startPlan(world, caller, planWith({ ...values, ...Object.fromEntries(refs) }));
  for (const [, file] of files) {
    if (!currentVersion(world, file.path))
      placeFile(world, file, caller.id, { scopes: [`run:${run}`] });
  }
  return run;
}

/** A default is its author's word, and whoever starts the plan may be able to read more than that. */
function checkDefault(world: World, { author }: PlanRow, name: string, value: unknown): void {
  if (typeof value !== "string") return;
  const reader = standIn(world, author);
  if (reader && publishedFile(world, reader, value)) return;
  const message = `has the default ${quote(value)}, which is no whole, published artifact that the plan's author may read; give it a value`;
  refuseField("unacceptable", `inputs.${name}`, message);
}
