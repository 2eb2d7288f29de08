import type { Run, Task, TaskState } from "../../client/index.ts";
import type { Style } from "../terminal/output.ts";
import { counted, span } from "../terminal/text.ts";

const COUNTED: TaskState[] = [
  "completed",
  "partial",
  "failed",
  "cancelled",
  "skipped",
  "running",
  "ready",
  "waiting",
];

export const STYLES: Record<string, Style> = {
  completed: "green",
  partial: "yellow",
  failed: "red",
  cancelled: "yellow",
  skipped: "dim",
};

/** `3 completed, 1 running`. */
export function countsOf({ counts }: Run): string {
  return COUNTED.filter((state) => counts[state] > 0)
    .map((state) => `${counts[state]} ${state}`)
    .join(", ");
}

export function durationOf({ createdAt, endedAt }: Run): string {
  return span((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(createdAt));
}

/** Who may claim a task: `role reviewer, skill rust`, or `any agent`. */
export function claimantOf({ kind, role, skill, assignee }: Task): string {
  const demands = [assignee, role && `role ${role}`, skill && `skill ${skill}`].filter(Boolean);
  return (demands.join(", ") || "any agent") + (kind === "work" ? "" : `, kind ${kind}`);
}

/** What a task waits for, who holds it, or why it ended. `others` are its run's tasks by id. */
export function situationOf(task: Task, others = new Map<string, Task>()): string {
  const { attempt, lastAttempt } = task;
  if (task.result) return task.result.summary;
  if (task.stopReason && !task.stopping) return endingOf(task);
  if (attempt) {
    const doing = task.stopping ? "stopping" : attempt.progress;
    return `${attempt.agentName}, attempt ${attempt.number}${doing ? `: ${doing}` : ""}`;
  }
  const awaited =
    task.state === "ready" ? `a claim by ${claimantOf(task)}` : awaitedBy(task, others);
  const before = lastAttempt && `; last attempt: ${lastAttempt.reason ?? lastAttempt.outcome}`;
  return `waits for ${awaited}${before ?? ""}`;
}

function endingOf({ stopReason, stopDetail, lastAttempt }: Task): string {
  const ending = stopDetail ?? String(stopReason).replaceAll("_", " ");
  const reason = lastAttempt?.outcome === "failed" ? lastAttempt.reason : null;
  return reason && !ending.includes(reason) ? `${ending} Last attempt: ${reason}` : ending;
}

function awaitedBy({ waitsFor, dependsOn }: Task, others: Map<string, Task>): string {
  if (waitsFor?.dependencies) {
    const open = dependsOn.map((id) => others.get(id)).filter((one) => one?.endedAt === null);
    const named = open.slice(0, 3).map((one) => one?.key);
    const unnamed = waitsFor.dependencies - named.length;
    if (named.length === 0) return counted(unnamed, "task");
    return named.join(", ") + (unnamed > 0 ? ` and ${unnamed} more` : "");
  }
  if (waitsFor?.children) return counted(waitsFor.children, "subtask");
  return waitsFor?.until ? `its retry at ${waitsFor.until}` : "the world";
}
