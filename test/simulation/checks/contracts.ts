import { wasRefused } from "../calls.ts";
import { FALSE_EVIDENCE } from "../workload/endings.ts";
import { named } from "./model.ts";

const JUDGING = ["check", "review", "approval", "arbitration"];
const JUDGE_KINDS = { check: "checker", approval: "person" };

/** A gate is made by the world, and a planned review by a client. */
const isGate = (task) => JUDGING.includes(task.kind) && task.subject !== null;

/** The attempts on a task and on all the work below it. */
function workOn(model, id) {
  const below = model
    .childrenOf(id)
    .filter((child) => !isGate(child) && child.kind !== "question" && child.kind !== "approval");
  return [...model.attemptsOn(id), ...below.flatMap((child) => workOn(model, child.id))];
}

/** The approvals that clients gave to the task's last result. */
function approvalsOf(model, task) {
  const since = model.attemptsOn(task.id).at(-1)?.start.seq ?? 0;
  return model.childrenOf(task.id).flatMap((gate) => {
    const call = isGate(gate) && model.originOf(gate.result?.summary);
    const isApproval = call?.input?.verdict === "approve" && model.endOf(gate.id).seq > since;
    return isApproval ? [{ kind: gate.kind, judge: call.caller.member }] : [];
  });
}

function* unpassedGates(model, task, contract) {
  const approvals = approvalsOf(model, task);
  const judges = (kind) => approvals.filter((one) => one.kind === kind).map(({ judge }) => judge);
  for (const [gate, kind] of Object.entries(JUDGE_KINDS))
    if (contract[gate] && !judges(gate).some((judge) => judge.kind === kind)) yield gate;
  const reviewers = new Set(judges("review").map(({ id }) => id));
  if (reviewers.size < (contract.review?.count ?? 0) && judges("arbitration").length === 0)
    yield "review";
}

function* unmetDemands(model, task, contract) {
  const { output, evidence = [], status } = model.originOf(task.result.summary).input;
  if (status === "partial") yield "status";
  if (contract.output && !Number.isInteger(output?.total)) yield "output";
  if ((contract.evidence && evidence.length === 0) || evidence.includes(FALSE_EVIDENCE))
    yield "evidence";
  for (const path of contract.artifacts ?? []) {
    const isWritten = (call) =>
      call.input.path === path && call.caller.attempt?.task.id === task.id && !wasRefused(call);
    if (!model.calls("artifacts.put").some(isWritten)) yield path;
  }
}

/** G5: what the clients sent for a completed task is what its maker asked for. */
export function checkContracts(model, fail) {
  for (const task of model.tasks.values()) {
    if (task.state !== "completed" || !["work", "group"].includes(task.kind)) continue;
    const contract = model.drafts.get(task.id)?.contract ?? task.contract;
    for (const gate of unpassedGates(model, task, contract))
      fail("G5", "every gate is passed", `${task.id} completed without its ${gate}`);
    if (task.kind === "group") continue;
    for (const demand of unmetDemands(model, task, contract))
      fail("G5", "the result meets the contract", `${task.id} completed without its ${demand}`);
  }
}

export function checkIndependence(model, fail) {
  for (const task of model.tasks.values()) {
    if (!JUDGING.includes(task.kind)) continue;
    const planned = model.drafts.get(task.id)?.edges.map((edge) => edge.task);
    const subjects = planned ?? (isGate(task) ? [task.parent] : []);
    const work = subjects.flatMap((id) => workOn(model, id));
    for (const { executor, start } of model.attemptsOn(task.id)) {
      const own = work.find((one) => one.executor === executor && one.start.seq < start.seq);
      if (own)
        fail("G5", "nobody judges their own work", `the holder of ${own.id} took ${task.id}`);
    }
  }
  for (const call of model.done("findings.verify")) {
    const { author } = call.output;
    if (author.id === call.caller.member.id && !call.caller.attempt?.task.runsAs)
      fail("G8", "nobody verifies their own finding", named(call));
  }
}
