import { unsigned } from "../../kernel/credentials.ts";
import { refuse } from "../../kernel/refusal.ts";
import { NotYet } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import { toMs, toTime } from "../../protocol/durations.ts";
import { defaults } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import type { Member } from "../../protocol/records/members.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import { fund } from "../budgets/accounts.ts";
import { asMember, type MemberCaller, type Rule, type World } from "../context.ts";
import { memberById, nameOf } from "../members/directory.ts";
import { credentialOf, memberTopic } from "../members/membership.ts";
import { type AttemptRow, attemptRow } from "../tasks/attempt-rows.ts";
import { within } from "../tasks/attempts.ts";
import { barOf } from "../tasks/authors.ts";
import { payerOf } from "../tasks/lineage.ts";
import { forgetNudges } from "../tasks/nudges.ts";
import { headOf, queuesOf, queueTopic, SLOTS_TOPIC } from "../tasks/queues.ts";
import { namedTask, type TaskRow, taskRow } from "../tasks/rows.ts";
import { occupy } from "../tasks/seats.ts";
import { start, taskTopic } from "../tasks/states.ts";
import { stopOver } from "../tasks/stopping.ts";
import { traceOver } from "../tasks/traces.ts";
import { attemptView, taskView } from "../tasks/views.ts";
import { countClaim } from "../usage/quotas.ts";
import { admit, reviewHolds, setAsideIfStopped } from "./admission.ts";
import { closureFor } from "./slots.ts";

export const claim: Rule<"claims.create"> = (world, anyCaller, input) => {
  const caller = asMember(anyCaller);
  const { member } = caller;
  const kinds = [...new Set(input.kinds)];
  const named = input.task === undefined ? undefined : claimable(world, caller, input.task, kinds);
  const notYet = (topics: string[]) =>
    new NotYet({ attempt: null }, [...topics, memberTopic(caller.id)]);
  if (closureFor(world, caller.role, caller.id)) return notYet([SLOTS_TOPIC]);

  const queues = named ? [named.queue] : kinds.flatMap((kind) => queuesOf(member, kind));
  const look = () =>
    named ? firstOf(world, member, [named.id]) : mostUrgent(world, member, queues);
  let task = look();
  // Looking fails the tasks that can never be funded, which may make others ready.
  while (!task && world.cascade.unanswered.length > 0) {
    world.react();
    task = look();
  }
  if (!task) return notYet([...queues.map(queueTopic), ...(named ? [taskTopic(named.id)] : [])]);

  countClaim(world, caller.id);
  const attempt = startAttempt(world, caller, task, input.lease);
  const holder = credentialOf(world, memberById(world, attempt.member) ?? member);
  const token = unsigned({
    ...holder,
    kind: "attempt",
    attempt: attempt.id,
    epoch: world.info.epoch,
  });
  const claimed = taskView(world, within(world, caller, attempt), task.id);
  const trace = traceOver(world, task.id);
  // The service signs whatever stands as `token`, so nothing from a row may come after it.
  return { attempt: { ...attemptView(world, attempt), ...trace, token }, task: claimed };
};

type Wanted = (task: TaskRow) => boolean;

/** The task that the member would get from these queues. Looking holds or fails those that cannot start. */
export function mostUrgent(
  world: World,
  member: Member,
  queues: string[],
  isWanted?: Wanted,
): TaskRow | undefined {
  if (member.parent !== null) {
    const own = world.sql.all<{ id: string }>(
      "SELECT id FROM tasks WHERE runs_as = ? AND ended_at IS NULL AND +state = 'ready' ORDER BY priority DESC, seq",
      member.id,
    );
    return firstOf(
      world,
      member,
      own.map((row) => row.id),
      isWanted,
    );
  }
  const heads = queues.flatMap((queue) => firstIn(world, member, queue, isWanted) ?? []);
  return heads.sort(byUrgency)[0];
}

/** A merge goes before its equals, so that new work starts from it. */
export function byUrgency(one: TaskRow, other: TaskRow): number {
  const mergeFirst = Number(other.kind === "merge") - Number(one.kind === "merge");
  return other.priority - one.priority || mergeFirst || one.seq - other.seq;
}

/** The head of a queue, past what is stopping or barred to the member. What is held leaves the queue. */
function firstIn(
  world: World,
  member: Member,
  queue: string,
  isWanted?: Wanted,
): TaskRow | undefined {
  const passed = new Set<string>();
  for (let count = 1; ; count *= 32) {
    const ids = headOf(world, queue, count);
    const task = firstOf(
      world,
      member,
      ids.filter((id) => !passed.has(id)),
      isWanted,
    );
    if (task || ids.length < count) return task;
    for (const id of ids) passed.add(id);
  }
}

function firstOf(
  world: World,
  member: Member,
  ids: string[],
  isWanted?: Wanted,
): TaskRow | undefined {
  for (const id of ids) {
    const task = taskRow(world, id);
    if (task.state !== "ready" || setAsideIfStopped(world, task)) continue;
    if (barTo(world, member, task)) continue;
    if (isWanted && !isWanted(task)) continue;
    if (admit(world, task)) return task;
    reviewHolds(world, task);
  }
  return undefined;
}

/** Why a member may not claim a task, whatever state the task is in. */
export function ineligibility(world: World, member: Member, task: TaskRow): string | undefined {
  if (task.kind === "group")
    return "That is the root of a run, which nobody claims. Claim its tasks.";
  if (task.kind === "room") return "That is a room, which nobody claims. Speak in it.";
  if (member.parent !== null)
    return task.runs_as === member.id ? undefined : "A sub-agent claims only its own task.";
  if (queuesOf(member, task.kind).includes(task.queue)) return barTo(world, member, task);
  const { assignee, role, skill } = task;
  const needs = [
    assignee && `to be ${quote(nameOf(world, assignee))}`,
    role && `the role ${quote(role)}`,
    skill && `the skill ${quote(skill)}`,
  ];
  return `To claim this task you need ${needs.filter(Boolean).join(", and ")}.`;
}

function barTo(world: World, member: Member, task: TaskRow): string | undefined {
  if (task.needs !== null && task.needs !== member.kind)
    return `Only a ${task.needs} may take this ${task.kind}.`;
  return barOf(world, task, member.id);
}

/** A task that the caller named, unless it is not for the caller, is held, or has ended. */
export function claimable(
  world: World,
  caller: MemberCaller,
  id: string,
  kinds: string[],
): TaskRow {
  const task = namedTask(world, caller, id);
  const bar = isFinal(task.state) ? undefined : ineligibility(world, caller.member, task);
  if (bar) refuse("not_eligible", bar);
  if (!kinds.includes(task.kind))
    refuse("not_eligible", `To claim this task you need kinds to include ${quote(task.kind)}.`);
  if (task.attempt !== null) {
    const { member, expires_at } = attemptRow(world, task.attempt);
    const holder = { id: member, name: nameOf(world, member), attempt: task.attempt };
    const expiresAt = toTime(expires_at);
    const detail = `${quote(holder.name)} holds this task, with a lease until ${expiresAt}. Claim another.`;
    refuse("task_held", detail, { holder, expiresAt });
  }
  if (isFinal(task.state) || stopOver(world, task)) {
    const state = isFinal(task.state) ? task.state : "stopping";
    refuse("wrong_state", `The task is ${state}, and cannot be claimed. Claim another.`, { state });
  }
  return task;
}

export function startAttempt(
  world: World,
  caller: { id: string; role: { name: string } },
  task: TaskRow,
  lease?: string,
): AttemptRow {
  const isDefault = task.lease_ms === toMs(defaults.lease);
  const leaseMs = lease !== undefined && isDefault ? toMs(lease) : task.lease_ms;
  if (task.budgeted) fund(world, payerOf(world, task).lineage);
  const id = world.newId("a");
  world.sql.insert("attempts", {
    id,
    task: task.id,
    number: task.attempts + 1,
    member: task.runs_as ?? caller.id,
    executor: caller.id,
    folded_role: foldName(caller.role.name),
    started_at: world.now,
    progressed_at: world.now,
    lease_ms: leaseMs,
    expires_at: world.now + leaseMs,
    usage: "{}",
    ...{ ended_at: null, interruption: null, outcome: null, reason: null, progress: null },
    bundle: null,
  });
  const attempt = attemptRow(world, id);
  forgetNudges(world, task);
  occupy(world, task, [attempt.member, attempt.executor]);
  start(world, task, attempt);
  return attempt;
}
