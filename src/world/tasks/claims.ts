import { unsigned } from "../../kernel/credentials.ts";
import { refuse } from "../../kernel/refusal.ts";
import { NotYet } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import { setTimer } from "../../kernel/timers.ts";
import { toTime } from "../../protocol/durations.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import { asMember, type MemberCaller, type Rule, type World } from "../context.ts";
import { nameOf } from "../members/directory.ts";
import { credentialOf, memberTopic } from "../members/membership.ts";
import { headOf, queuesOf, queueTopic } from "./queues.ts";
import { type AttemptRow, attemptRow, namedTask, type TaskRow, taskRow } from "./rows.ts";
import { start, taskTopic } from "./states.ts";
import { stopOver } from "./stopping.ts";
import { attemptView, taskView } from "./views.ts";

export const claim: Rule<"claims.create"> = (world, anyCaller, input) => {
  const caller = asMember(anyCaller);
  const queues = [...new Set(input.kinds)].flatMap((kind) => queuesOf(caller.member, kind));
  const task =
    input.task === undefined ? mostUrgent(world, queues) : named(world, input.task, queues);
  if (task) return startAttempt(world, caller, task);
  const topics = input.task === undefined ? queues.map(queueTopic) : [taskTopic(input.task)];
  return new NotYet({ attempt: null }, [...topics, memberTopic(caller.id)]);
};

function mostUrgent(world: World, queues: string[]): TaskRow | undefined {
  const heads = queues.flatMap((queue) => firstToStart(world, queue) ?? []);
  return heads.sort((one, other) => other.priority - one.priority || one.seq - other.seq)[0];
}

/** The head of a queue, past any tasks that a stop is still on its way to. */
function firstToStart(world: World, queue: string): TaskRow | undefined {
  for (let seen = 0, count = 1; ; seen = count, count *= 32) {
    const ids = headOf(world, queue, count);
    for (const id of ids.slice(seen)) {
      const task = taskRow(world, id);
      if (!stopOver(world, task)) return task;
    }
    if (ids.length < count) return undefined;
  }
}

function named(world: World, id: string, queues: string[]): TaskRow | undefined {
  const task = namedTask(world, id);
  if (!queues.includes(task.queue)) refuse("not_eligible", whoMayClaim(world, task));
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
  return task.state === "ready" ? task : undefined;
}

function whoMayClaim(world: World, { kind, role, skill, assignee }: TaskRow): string {
  if (kind === "group") return "That is the root of a run, which nobody claims. Claim its tasks.";
  const needs = [
    assignee && `to be ${quote(nameOf(world, assignee))}`,
    role && `the role ${quote(role)}`,
    skill && `the skill ${quote(skill)}`,
    `kinds to include ${quote(kind)}`,
  ];
  return `To claim this task you need ${needs.filter(Boolean).join(", and ")}.`;
}

function startAttempt(world: World, caller: MemberCaller, task: TaskRow) {
  const attempt = world.sql.one<AttemptRow>(
    `INSERT INTO attempts (id, task, number, member, started_at, expires_at)
     VALUES (?, ?, ?, ?, ?, ?) RETURNING *`,
    world.newId("a"),
    task.id,
    task.attempts + 1,
    caller.id,
    world.now,
    world.now + task.lease_ms,
  );
  setTimer(world, "lease", attempt.id, attempt.expires_at);
  start(world, task, attempt.id);
  const member = credentialOf(world, caller.member);
  const token = unsigned({
    ...member,
    kind: "attempt",
    attempt: attempt.id,
    epoch: world.info.epoch,
  });
  return { attempt: { ...attemptView(world, attempt), token }, task: taskView(world, task.id) };
}
