import type { Step } from "../../kernel/step.ts";
import { edgesOf } from "./edges.ts";
import { type TaskRow, taskRow } from "./rows.ts";

// Who may not take a task, because of what it has done before. A sub-agent claims only its own
// task, so it never judges; whoever ran it, and whoever spawned it, count as its work's authors.

const HELD_BELOW = `WITH RECURSIVE below (id) AS (
    SELECT value FROM json_each(?1)
    UNION SELECT t.id FROM below JOIN tasks AS t INDEXED BY tasks_children ON t.parent = below.id
      WHERE t.errand IS NULL)
  SELECT 1 FROM below CROSS JOIN attempts ON attempts.task = below.id
  WHERE ?2 IN (attempts.member, attempts.executor) LIMIT 1`;

/** Why a member may not claim a task that it is otherwise eligible for, if it may not. */
export function barOf(step: Step, task: TaskRow, member: string): string | undefined {
  if (task.kind === "work") {
    if (task.attempts === 0) return undefined;
    if (hasJudged(step, task.id, member)) return "You reviewed this task, so you may not write it.";
    const handed = step.sql.first(
      "SELECT 1 FROM handoffs WHERE task = ? AND member = ?",
      task.id,
      member,
    );
    return handed && task.assignee !== member
      ? "You handed this task on, so another must take it."
      : undefined;
  }
  if (step.sql.first(HELD_BELOW, JSON.stringify(subjectsOf(step, task)), member)) {
    return `You worked on what this ${task.kind} is about, so another member must take it.`;
  }
  if (task.errand !== "gate" || task.parent === null) return undefined;
  if (task.kind === "arbitration" && hasJudged(step, task.parent, member, task.id)) {
    return "You judged this work already, so another member must arbitrate.";
  }
  return holdsSeat(step, task, member) ? "You hold another seat in this review." : undefined;
}

/** An errand is about its parent, and a planned review about its dependencies. */
function subjectsOf(step: Step, task: TaskRow): string[] {
  if (task.errand === null || task.parent === null)
    return edgesOf(step, task.id).map((edge) => edge.dependency);
  // A retried run keeps work from the runs before it.
  const subjects = [taskRow(step, task.parent)];
  for (const subject of subjects) {
    if (subject.kind === "group" && subject.retry_of !== null)
      subjects.push(taskRow(step, subject.retry_of));
  }
  return subjects.map((subject) => subject.id);
}

function hasJudged(step: Step, subject: string, member: string, besides = ""): boolean {
  const query = `SELECT 1 FROM tasks AS t INDEXED BY tasks_children CROSS JOIN attempts AS a ON a.task = t.id
    WHERE t.parent = ? AND t.errand = 'gate' AND t.kind = 'review' AND t.id != ? AND a.member = ? LIMIT 1`;
  return step.sql.first(query, subject, besides, member) !== undefined;
}

function holdsSeat(step: Step, seat: TaskRow, member: string): boolean {
  const query = `SELECT 1 FROM tasks AS t INDEXED BY tasks_children CROSS JOIN attempts AS a ON a.task = t.id
    WHERE t.parent = ? AND t.errand = 'gate' AND t.submission = ? AND t.kind = ? AND a.member = ?
      AND coalesce(a.outcome, 'submitted') = 'submitted' LIMIT 1`;
  return step.sql.first(query, seat.parent, seat.submission, seat.kind, member) !== undefined;
}
