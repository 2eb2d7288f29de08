import { quote } from "../../kernel/suggestions.ts";
import { foldName } from "../../protocol/names.ts";
import type { ProposedTask } from "../../protocol/records/plans.ts";
import { takeBack } from "../attempts/leases.ts";
import { checkNotStopping, takeReport } from "../attempts/reports.ts";
import type { Rule, World } from "../context.ts";
import { checkOpen } from "../tasks/adding.ts";
import { draftOf } from "../tasks/drafts.ts";
import { taskByKey } from "../tasks/edges.ts";
import { addTasks } from "../tasks/growing.ts";
import { originOf, type TaskRow, taskRow } from "../tasks/rows.ts";

/** Two tasks may give their children the same keys, so a child's is kept below its parent's. */
export function keyBelow(parent: TaskRow, key: string): string {
  return parent.parent === null ? key : `${parent.key}/${key}`;
}

export function childByKey(world: World, parent: TaskRow, key: string): TaskRow | undefined {
  const child = taskByKey(world, parent.run, keyBelow(parent, key));
  return child?.parent === parent.id ? child : undefined;
}

/**
 * A child as it is stored. A name in its `dependsOn` means a sibling, if there is one by that key.
 * Its origin is the same below a clone of its parent, so it does not repeat its effects there.
 */
export function placed<Child extends ProposedTask & { key: string }>(
  world: World,
  parent: TaskRow,
  child: Child,
  siblings: Set<string>,
): Child & { origin: string } {
  const isSibling = (key: string) =>
    siblings.has(foldName(key)) || childByKey(world, parent, key) !== undefined;
  const dependsOn = child.dependsOn.map((edge) =>
    isSibling(edge.task) ? { ...edge, task: keyBelow(parent, edge.task) } : edge,
  );
  return {
    ...child,
    key: keyBelow(parent, child.key),
    dependsOn,
    origin: `${originOf(parent)}/${foldName(child.key)}`,
  };
}

/** Adding only what is lacking lets a handler start again from its top, and find its children done. */
export const delegate: Rule<"attempts.delegate"> = (world, caller, input) => {
  const parent = takeReport(world, input);
  checkNotStopping(world, parent, "children");
  checkOpen(world, parent);
  const siblings = new Set(input.tasks.map((child) => foldName(child.key)));
  const drafts = input.tasks.flatMap((child, index) => {
    if (childByKey(world, parent, child.key)) return [];
    return draftOf(
      world,
      caller,
      placed(world, parent, child, siblings),
      `tasks[${index}].`,
      parent,
    );
  });
  addTasks(world, parent, drafts);
  world.react();

  const tasks = Object.fromEntries(
    input.tasks.map(({ key }) => [key, childByKey(world, parent, key)?.id ?? ""]),
  );
  const task = taskRow(world, parent.id);
  const parked = task.open_children > 0;
  if (parked && task.attempt !== null)
    takeBack(world, task, "parked", `${quote(task.key)} waits for its children.`);
  return { parked: parked || task.attempt === null, tasks };
};
