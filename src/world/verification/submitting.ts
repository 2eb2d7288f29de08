import { refuse, refuseField } from "../../kernel/refusal.ts";
import { claimableKind } from "../../protocol/records/tasks.ts";
import { takeBack } from "../attempts/leases.ts";
import { checkNotStopping, takeReport } from "../attempts/reports.ts";
import { asMember, type MemberCaller, type Rule, type World } from "../context.ts";
import { obstacleTo } from "../scheduling/admission.ts";
import { claimable, startAttempt } from "../scheduling/claims.ts";
import { checkFresh, flagResult } from "../staleness/results.ts";
import type { AttemptRow } from "../tasks/attempt-rows.ts";
import { endAttempt, within } from "../tasks/attempts.ts";
import { taskView } from "../tasks/views.ts";
import { accept, lostRace } from "./accepting.ts";
import { trespass } from "./commits.ts";
import { checkResult } from "./contracts.ts";
import { verify } from "./gates.ts";

export const submit: Rule<"attempts.submit"> = (world, caller, input) => {
  const task = takeReport(world, input);
  checkNotStopping(world, task, "result");
  const claim = checkResult(world, caller, task, input);

  const conflict =
    input.status === "completed"
      ? (lostRace(world, claim) ?? trespass(world, task, claim))
      : undefined;
  if (conflict === undefined) {
    if (input.status === "completed") checkFresh(world, caller, task, input.id);
    endAttempt(world, task, "submitted", null);
    flagResult(world, task, input.id);
    (input.status === "completed" ? verify : accept)(world, task, claim, input.id);
  } else {
    takeBack(world, task, "conflict", conflict);
  }
  // A seat's reply says how it stands after the unsealing that it may have brought about.
  if (task.seal !== null) world.react();
  return taskView(world, caller, task.id);
};

/** Completes an attempt whose work was done by another route, such as mail. */
export function submitSummary(
  world: World,
  caller: MemberCaller,
  attempt: AttemptRow,
  summary: string,
): void {
  const lists = { artifacts: [], evidence: [], risks: [], blockedBy: [] };
  submit(world, within(world, caller, attempt), {
    id: attempt.id,
    status: "completed",
    summary,
    ...lists,
  });
}

/** It holds no slot for any time, so no cap keeps an answer out, and nor does a stopped world. */
export const answer: Rule<"tasks.answer"> = (world, anyCaller, { id, ...input }) => {
  const caller = asMember(anyCaller);
  const task = claimable(world, caller, id, claimableKind.options);
  if (task.kind === "work") {
    const fix =
      task.state === "verifying"
        ? "Answer the task that judges it; ask why for its id"
        : "Claim it, and submit its result";
    refuse("not_eligible", `Work is not answered. ${fix}.`);
  }
  const obstacle = task.state === "ready" ? obstacleTo(world, task) : undefined;
  if (task.state !== "ready" || obstacle) {
    refuse(
      "wrong_state",
      `It cannot be answered now. ${obstacle?.detail ?? `It is ${task.state}.`}`,
      { state: task.state },
    );
  }
  const summary =
    input.summary ?? (input.verdict === "approve" || input.upholds ? "Approved." : undefined);
  if (summary === undefined)
    refuseField("invalid_input", "summary", "is required: the answer, or why it is rejected");

  const attempt = startAttempt(world, caller, task);
  const result = { ...input, id: attempt.id, summary, status: "completed" as const, artifacts: [] };
  return submit(world, within(world, caller, attempt), result);
};
