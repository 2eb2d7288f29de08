import { quote } from "../../kernel/suggestions.ts";
import { limits } from "../../protocol/limits.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import { cut } from "../../protocol/text.ts";
import type { World } from "../context.ts";
import { memberById } from "../members/directory.ts";
import { coordinatingRole } from "../members/roles.ts";
import { hearAnswer } from "../requests/answers.ts";
import { PLAIN } from "../tasks/drafts.ts";
import { taskByKey } from "../tasks/edges.ts";
import { addTasks } from "../tasks/growing.ts";
import { changeTask, policyOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { sealingPanel } from "../tasks/seats.ts";
import { settle } from "../tasks/states.ts";
import { atOnce, stop, stopOver } from "../tasks/stopping.ts";
import { hearVerdict } from "../verification/hearing.ts";
import { judgeRun } from "../verification/runs.ts";

/** Passes a child's end up. It counts as open until now, so that its policy acts before its parent can end. */
export function reportToParent(world: World, child: TaskRow): void {
  if (child.parent === null) return;
  if (child.state === "failed") applyPolicy(world, child, taskRow(world, child.parent));
  changeTask(world, child.parent, {
    open_children: taskRow(world, child.parent).open_children - 1,
  });
  hearVerdict(world, child);
  hearAnswer(world, child);
  moveOn(world, child.parent);
}

/** Lets a parent go on, if its children have all ended. */
export function moveOn(world: World, id: string): void {
  const parent = taskRow(world, id);
  if (parent.open_children > 0 || parent.attempt !== null || isFinal(parent.state)) return;
  const halt = stopOver(world, parent);
  if (halt) stop(world, parent.id, halt);
  if (!halt && parent.kind === "group" && parent.state === "waiting") judgeRun(world, parent);
  else settle(world, parent.id);
}

function applyPolicy(world: World, child: TaskRow, parent: TaskRow): void {
  if (stopOver(world, parent)) return;
  const { onFailure } = policyOf(child);
  // A blind seat's own words would reach its rivals through its parent.
  const why = (sealingPanel(world, child) ? null : child.stop_detail) ?? child.stop_reason;
  const detail = cut(`${quote(child.key)} failed: ${why}`, limits.noteChars);
  if (onFailure === "failParent")
    stop(world, parent.id, atOnce(world, { state: "failed", reason: "child_failed", detail }));
  if (onFailure === "replan" && retriesBefore(world, child) < limits.replans)
    askForReplan(world, child, parent, detail);
}

function retriesBefore(world: World, task: TaskRow): number {
  let retries = 0;
  for (
    let id = task.retry_of;
    id !== null && retries < limits.replans;
    id = taskRow(world, id).retry_of
  )
    retries++;
  return retries;
}

/** The task holds its parent open. If it ends with the failure not replaced, the failure stands. */
function askForReplan(world: World, child: TaskRow, parent: TaskRow, detail: string): void {
  const role = coordinatingRole(world.info.charter, memberById(world, child.created_by)?.role);
  const key = `${child.key}/replan`;
  const draft = {
    ...PLAIN,
    kind: "work" as const,
    key: taskByKey(world, child.run, key) ? `${key}-${child.id}` : key,
    title: `Replan after ${quote(child.key)} failed`,
    description: `${detail}\nRetry it, or add tasks below its parent with \`replaces\`. If you do neither, its failure stands.`,
    input: { failed: child.id, parent: parent.id, run: child.run },
    address: { role, skill: null, assignee: null },
    priority: child.priority,
    optional: true,
    isRecovery: true,
    runsAs: null,
  };
  addTasks(world, parent, [draft]);
}
