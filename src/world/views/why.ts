import { quote } from "../../kernel/suggestions.ts";
import { limits } from "../../protocol/limits.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import { type Cause, cause as causeSchema } from "../../protocol/records/why.ts";
import { taskRef } from "../../protocol/references.ts";
import type { Caller, Rule, World } from "../context.ts";
import { staleView } from "../reads/stale.ts";
import { namedTask, type TaskRow, taskRow } from "../tasks/rows.ts";
import { hasSubmitted, sealingPanel, seatsIn } from "../tasks/seats.ts";
import { veiled } from "../tasks/veils.ts";
import { causeOf, linkOf } from "./causes.ts";

const CHANGES_NAMED = 3;

/** The schema lists the reasons with those that need someone to act first. */
const urgency = (cause: Cause) => causeSchema.shape.reason.options.indexOf(cause.reason);

export const explainTask: Rule<"tasks.why"> = (world, caller, { id }) => {
  const shown = (row: TaskRow) => veiled(world, caller, row);
  const task = shown(namedTask(world, caller, id));
  const { ends, reachedFrom } = trace(world, task);
  const causes = sample(ends)
    .map((end) => causeOf(world, shown(end)))
    .sort((one, other) => urgency(one) - urgency(other));
  const [first = causeOf(world, task)] = causes;

  const path: string[] = [];
  for (let at: string | undefined = first.task.id; at !== undefined; at = reachedFrom.get(at))
    path.push(at);
  path.reverse().splice(limits.problemItems / 2, Math.max(path.length - limits.problemItems, 0));
  const steps = path.map((step) => shown(taskRow(world, step)));
  const seat = steps.find((step, at) => seatsAwaitedBy(world, step).includes(path[at + 1] ?? ""));
  const seal = seat ? `${quote(seat.key)} is sealed until its blind siblings are in. ` : "";
  const lead = first.task.id === id ? "" : `It waits for ${quote(first.task.key)}. `;
  const next =
    first.reason === "ended"
      ? stalenessOf(world, caller, task)
      : ` Next to act: ${first.who}${first.until ? `, by ${first.until}` : ""}.`;
  return {
    task: linkOf(task),
    summary: `${seal}${lead}${first.detail.replace(/(?<![.!?])$/, ".")}${next}`,
    path: steps.map(linkOf),
    causes,
    moreCauses: ends.length - causes.length,
  };
};

function stalenessOf(world: World, caller: Caller, task: TaskRow & { isVeiled: boolean }): string {
  const { stale, staleBecause } = staleView(world, caller, taskRef(task.id));
  if (!stale || task.isVeiled) return "";
  const changes = staleBecause
    .slice(0, CHANGES_NAMED)
    .map(({ ref, change }) => `${ref} (${change})`);
  const because = changes.length > 0 ? `, as it rests on ${changes.join(", ")}` : "";
  const remedy =
    task.replaced_by !== null
      ? `It was retried, as ${task.replaced_by}.`
      : `Retry it, or reaffirm ${task.kind === "group" ? "its stale tasks" : "it"}.`;
  return ` Its result is stale${because}. ${remedy}`;
}

/** Follows open dependencies and children to the tasks that wait for neither, or are blocked or held. */
function trace(world: World, start: TaskRow) {
  const reachedFrom = new Map<string, string | undefined>([[start.id, undefined]]);
  const ends: TaskRow[] = [];
  for (const id of reachedFrom.keys()) {
    const task = taskRow(world, id);
    const goesOn = !isFinal(task.state) && task.state !== "blocked" && task.attempt === null;
    const waited = goesOn ? awaitedBy(world, id).filter((one) => !isPassingOn(world, one)) : [];
    const awaited = waited.length > 0 ? waited : seatsAwaitedBy(world, task);
    if (awaited.length === 0) ends.push(task);
    for (const next of awaited) if (!reachedFrom.has(next)) reachedFrom.set(next, id);
  }
  return { ends, reachedFrom };
}

function awaitedBy(world: World, id: string): string[] {
  const rows = world.sql.all<{ id: string }>(
    `SELECT dependency AS id FROM edges WHERE dependant = ?1 AND open
     UNION ALL SELECT id FROM tasks INDEXED BY tasks_open_children WHERE parent = ?1 AND ended_at IS NULL`,
    id,
  );
  return rows.map((row) => row.id);
}

/** A cascade drains in batches, so an edge can still be open though its dependency has ended. */
function isPassingOn(world: World, id: string): boolean {
  const task = taskRow(world, id);
  return isFinal(task.state) && sealingPanel(world, task) === undefined;
}

/** A seat that has submitted, and so whatever depends on it, waits for those that have not. */
function seatsAwaitedBy(world: World, task: TaskRow): string[] {
  const panel =
    hasSubmitted(task) && task.state !== "blocked" ? sealingPanel(world, task) : undefined;
  const seats = panel === undefined ? [] : seatsIn(world, panel);
  return seats.filter((seat) => !hasSubmitted(seat)).map((seat) => seat.id);
}

/** The blocked first, and then one of each sort before a second of any, so that no cause is crowded out. */
function sample(ends: TaskRow[]): TaskRow[] {
  const sorts = Map.groupBy(
    ends,
    (task) => `${task.state} ${task.queue} ${task.held} ${task.paused}`,
  );
  const ranked = [...sorts.values()].flatMap((tasks) =>
    tasks.map((task, index) => ({ task, rank: task.state === "blocked" ? index - 0.5 : index })),
  );
  return ranked
    .sort((one, other) => one.rank - other.rank)
    .slice(0, limits.problemItems)
    .map(({ task }) => task);
}
