import { quote } from "../../kernel/suggestions.ts";
import { limits } from "../../protocol/limits.ts";
import type { Result } from "../../protocol/records/results.ts";
import type { AttemptOutcome } from "../../protocol/records/tasks.ts";
import { cut } from "../../protocol/text.ts";
import { findVersion, makeCurrent, publish, type Version } from "../artifacts/versions.ts";
import { overrunOf } from "../budgets/standing.ts";
import type { World } from "../context.ts";
import { sealOf } from "../seals.ts";
import { shortened } from "../sharing/long-text.ts";
import { flagResult, staleChildren, unflagResult } from "../staleness/results.ts";
import { emitOn } from "../tasks/announcing.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { childrenAllow } from "../tasks/children.ts";
import type { TaskRow } from "../tasks/rows.ts";
import { sealingPanel } from "../tasks/seats.ts";
import { type Ending, end, settle } from "../tasks/states.ts";
import type { Claim, Pin } from "../tasks/submissions.ts";
import { aboutTask } from "../visibility.ts";
import { reasonsIn } from "./verdicts.ts";

const MOVED_NAMED = 5;

const versionsOf = (world: World, pins: Pin[]): Version[] =>
  pins.flatMap(({ path, version }) => findVersion(world, path, version) ?? []);

/** Why a claim's drafts can no longer become current, if they cannot. */
export function lostRace(world: World, { deliverables }: Claim): string | undefined {
  const moved = versionsOf(world, deliverables).filter((draft) => draft.base !== draft.current);
  if (moved.length === 0) return undefined;
  const named = moved
    .slice(0, MOVED_NAMED)
    .map(({ path, base, current }) => `${quote(path)} went from version ${base} to ${current}`);
  return `While the work was being done, ${named.join(", and ")}. Do it again from what is current.`;
}

/** Only a task that completes makes its drafts current. Another's can be read by version. */
export function accept(world: World, task: TaskRow, claim: Claim, attempt: string | null): void {
  const deliverables = versionsOf(world, claim.deliverables);
  for (const version of [...deliverables, ...versionsOf(world, claim.cited)])
    publish(world, version, task.run);
  const ending = endingOf(world, task, claim);
  const isGroup = task.kind === "group";
  if (!isGroup && ending.state === "completed")
    for (const version of deliverables) makeCurrent(world, version);
  if (isGroup) flagResult(world, task, null);
  const result = isGroup
    ? undefined
    : JSON.stringify(claim.result && withShortSummary(world, task, claim.result, attempt));
  const verdict = sealingPanel(world, task) === undefined ? claim.result?.verdict : undefined;
  end(world, task, { ...ending, result }, { attempt, verdict });
}

function withShortSummary(
  world: World,
  task: TaskRow,
  result: Result,
  attempt: string | null,
): Result {
  const author = attempt === null ? "world" : attemptRow(world, attempt).member;
  const holder = { id: task.id, author, audience: { ...aboutTask(task.id), seal: sealOf(task) } };
  const { text, fullText } = shortened(world, result.summary, holder);
  return fullText === null ? result : { ...result, summary: text, fullText };
}

/** Completion is judged over the graph: the result, the children, the budget and what they rest on must all bear it out. */
function endingOf(world: World, task: TaskRow, { result }: Claim): Ending {
  const isGroup = task.kind === "group";
  if (!isGroup && result?.status === "partial") {
    return {
      state: "partial",
      reason: "partial_result",
      detail: cut(result.blockedBy.join(" "), limits.noteChars) || null,
    };
  }
  // The verdict of a planned review is the only gate that its dependants have.
  if (task.kind === "review" && task.errand === null && result?.verdict === "reject") {
    return {
      state: "failed",
      reason: "rejected",
      detail: cut(reasonsIn(result), limits.noteChars),
    };
  }
  const children = childrenAllow(world, task);
  if (children.state !== "completed")
    return { state: "partial", reason: "children_incomplete", detail: children.detail };
  // A room's budget is one of its limits, and it closes only once that is passed.
  const overrun = task.budgeted && task.kind !== "room" ? overrunOf(world, task.id) : undefined;
  if (overrun) return { state: "partial", reason: "budget_exceeded", detail: overrun };
  const stale = isGroup ? staleChildren(world, task).map(({ key }) => key) : [];
  if (stale.length > 0) {
    const detail = `These rest on something that has since changed: ${stale.join(", ")}.`;
    return { state: "partial", reason: "stale", detail };
  }
  return { state: "completed", reason: isGroup ? "children_completed" : "accepted", detail: null };
}

/** Drops a submission, and tells the next attempt why. Its drafts stay, for the rework to start from. */
export function withdraw(
  world: World,
  task: TaskRow,
  attempt: string | null,
  outcome: AttemptOutcome,
  reason: string,
): void {
  world.sql.run(
    "UPDATE tasks SET submission = NULL, block_reason = NULL, may_use_reserve = 1 WHERE id = ?",
    task.id,
  );
  unflagResult(world, task);
  if (attempt === null) return;
  const said = cut(reason, limits.textChars);
  world.sql.run("UPDATE attempts SET outcome = ?, reason = ? WHERE id = ?", outcome, said, attempt);
  emitOn(world, task, "task.returned", { attempt, outcome });
}

/** Accepts a claim that has passed every gate, unless it has lost a race meanwhile. */
export function acceptVerified(
  world: World,
  task: TaskRow,
  claim: Claim,
  attempt: string | null,
): void {
  const conflict = lostRace(world, claim);
  if (conflict === undefined) {
    accept(world, task, claim, attempt);
    return;
  }
  withdraw(world, task, attempt, "conflict", conflict);
  settle(world, task.id);
}
