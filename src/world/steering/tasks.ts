import { refuse, refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { toMs } from "../../protocol/durations.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import { taskRef } from "../../protocol/references.ts";
import { type Caller, nameOfCaller, type Rule, type World } from "../context.ts";
import { cancelChild } from "../delegation/spawning.ts";
import { blockIfUnconfirmed, decideEffect, unconfirmedEffects } from "../effects/effects.ts";
import { memberById, memberView } from "../members/directory.ts";
import { familyOf } from "../members/sub-agents.ts";
import { isStale } from "../reads/stale.ts";
import { ineligibility } from "../scheduling/claims.ts";
import { reaffirm } from "../staleness/reaffirming.ts";
import {
  checkMayGive,
  checkSteers,
  checkWritable,
  isOwnDelegate,
  readdress,
  resolveAddress,
} from "../tasks/addressing.ts";
import { announce } from "../tasks/announcing.ts";
import { hasHeld } from "../tasks/authors.ts";
import { isAddressed } from "../tasks/drafts.ts";
import { pauseHold, releaseAll } from "../tasks/holds.ts";
import { interrupt } from "../tasks/interrupting.ts";
import { queueOf } from "../tasks/queues.ts";
import { contractOf, namedTask, type TaskRow } from "../tasks/rows.ts";
import { settle } from "../tasks/states.ts";
import { stopOver } from "../tasks/stopping.ts";
import { submissionOf } from "../tasks/submissions.ts";
import { isVeiled } from "../tasks/veils.ts";
import { taskView } from "../tasks/views.ts";
import { fillSeats } from "../verification/gates.ts";

function steered(world: World, caller: Caller, id: string, verb: string): TaskRow {
  const task = namedTask(world, caller, id);
  checkSteers(world, caller, task, verb);
  if (isFinal(task.state) || stopOver(world, task)) {
    const state = isFinal(task.state) ? task.state : "stopping";
    refuse("wrong_state", `The task is ${state}, so there is nothing to ${verb}.`, { state });
  }
  return task;
}

export const cancelTask: Rule<"tasks.cancel"> = (world, caller, { id, reason, grace }) => {
  const task = namedTask(world, caller, id);
  checkSteers(world, caller, task, "cancel");
  if (isFinal(task.state) && task.state !== "cancelled") {
    refuse(
      "wrong_state",
      `The task has already ended as ${task.state}, so there is nothing to cancel.`,
      { state: task.state },
    );
  }
  const isWithdrawn = isOwnDelegate(world, caller, task);
  cancelChild(
    world,
    caller.id,
    task,
    reason ?? `Cancelled by ${nameOfCaller(caller)}.`,
    toMs(grace),
    isWithdrawn,
  );
  world.react();
  return taskView(world, caller, id);
};

export const pauseTask: Rule<"tasks.pause"> = (world, caller, { id }) => {
  const task = steered(world, caller, id, "pause");
  world.sql.run("UPDATE tasks SET paused = 1 WHERE id = ?", id);
  if (!task.paused) announce(world, task, "paused");
  return taskView(world, caller, id);
};

export const resumeTask: Rule<"tasks.resume"> = (world, caller, { id }) => {
  const task = steered(world, caller, id, "resume");
  world.sql.run("UPDATE tasks SET paused = 0 WHERE id = ?", id);
  if (task.paused) announce(world, task, "resumed");
  releaseAll(world, pauseHold(id));
  return taskView(world, caller, id);
};

export const reaffirmTask: Rule<"tasks.reaffirm"> = (world, caller, { id }) => {
  const task = namedTask(world, caller, id);
  checkSteers(world, caller, task, "reaffirm");
  if (!isStale(world, taskRef(id)))
    refuse("wrong_state", "The task has no stale result, so there is nothing to reaffirm.", {
      state: task.state,
    });
  if (task.kind === "group")
    refuse("wrong_state", "A run is stale through its tasks. Reaffirm those in its staleBecause.", {
      state: task.state,
    });
  if (familyOf(world, caller.id).some((member) => hasHeld(world, id, member)))
    refuse("not_independent", "You worked on this task, so another must reaffirm it. Or retry it.");
  reaffirm(world, taskRef(id));
  return taskView(world, caller, id);
};

export const reassignTask: Rule<"tasks.reassign"> = (world, caller, input) => {
  const task = steered(world, caller, input.id, "reassign");
  if (task.kind === "group")
    refuse("wrong_state", "Nobody claims a run. Reassign its tasks.", { state: task.state });
  if (task.kind === "room" || task.errand === "cue")
    refuse("wrong_state", "A room's members are its own. Add or remove them.", {
      state: task.state,
    });
  if (!isAddressed(input))
    refuseField("invalid_input", "role", "is required, or else skill or assignee");
  const to = resolveAddress(world, input, "");
  const isAgent = caller.kind === "member" && caller.member.kind !== "person";
  if (isAgent && task.errand !== null) {
    refuse(
      "not_permitted",
      `Who gives a ${task.kind} is for the contract or a person to say, and not for an agent.`,
    );
  }
  if (isAgent) checkMayGive(world, caller, to, "");
  checkWritable(world, contractOf(world, task.id).artifacts ?? [], to, () => "The task");
  const assignee = to.assignee === null ? undefined : memberById(world, to.assignee);
  const bar =
    assignee &&
    ineligibility(world, memberView(assignee), {
      ...task,
      ...to,
      queue: queueOf({ ...task, ...to }),
    });
  if (bar) refuseField("unacceptable", "assignee", `could not claim it, and would be told: ${bar}`);

  readdress(world, task, to);
  advise(world, task, input.advice);
  const reason = `${quote(nameOfCaller(caller))} gave the task to someone else.`;
  interrupt(world, task, {
    outcome: "interrupted",
    reason,
    by: caller.id,
    at: world.now + toMs(input.grace),
  });
  if (task.state === "blocked" && task.block_reason === "unclaimed") lift(world, task);
  return taskView(world, caller, task.id);
};

export const unblockTask: Rule<"tasks.unblock"> = (world, caller, input) => {
  const task = steered(world, caller, input.id, "unblock");
  if (task.state !== "blocked") {
    refuse(
      "wrong_state",
      `The task is ${task.state}, and not blocked. Ask why to see what it waits for.`,
      { state: task.state },
    );
  }
  decideUnconfirmed(world, caller, task, input);
  advise(world, task, input.advice);
  lift(world, task);
  return taskView(world, caller, task.id);
};

function decideUnconfirmed(
  world: World,
  caller: Caller,
  task: TaskRow,
  { effect, happened, result }: Parsed<"tasks.unblock">,
): void {
  const open = unconfirmedEffects(world, task);
  const key = effect ?? open[0];
  if (key === undefined && happened === undefined) return;
  if (open.length > 0 && isVeiled(world, caller, task)) {
    const detail =
      "It is blind work with an unconfirmed effect, which only a tenant key may read and decide. Or cancel it.";
    refuse("sealed", detail);
  }
  if (key === undefined || !open.includes(key)) {
    refuseField(
      "unacceptable",
      effect === undefined ? "happened" : "effect",
      "is for an unconfirmed effect of the task, and this is none",
      { effects: open },
    );
  }
  if (happened === undefined) {
    refuseField(
      "unacceptable",
      "happened",
      `is required: say whether the effect ${quote(key)} took place`,
      { effects: open },
    );
  }
  decideEffect(world, task, key, happened, result);
}

/** The guards start counting afresh. The task stays blocked if another effect is still undecided. */
function lift(world: World, task: TaskRow): void {
  announce(world, task, "unblocked", { reason: task.block_reason });
  world.sql.run(
    "UPDATE tasks SET block_reason = NULL, same_errors = 0, steps = 0, may_use_reserve = 1 WHERE id = ?",
    task.id,
  );
  blockIfUnconfirmed(world, task);
  settle(world, task.id);
  if (task.submission !== null && task.errand === null)
    fillSeats(world, task, submissionOf(world, task.id, task.submission));
}

function advise(world: World, task: TaskRow, advice: string | undefined): void {
  if (advice !== undefined)
    world.sql.run("UPDATE tasks SET advice = ? WHERE id = ?", advice, task.id);
}
