import { parseJson } from "../../kernel/json.ts";
import { isRefusal, refuse } from "../../kernel/refusal.ts";
import { defaults } from "../../protocol/limits.ts";
import type { Task } from "../../protocol/records/tasks.ts";
import { taskRef } from "../../protocol/references.ts";
import type { ToolContext, ToolRule } from "./context.ts";
import { meet, talkSoFar } from "./rooms.ts";
import { BODY_TOKENS, briefText, compact, excerptOf } from "./wording.ts";

const CHECKPOINT_TOKENS = 600;

const standingOf = ({ id, state, stopDetail }: Pick<Task, "id" | "state" | "stopDetail">) =>
  `${taskRef(id)} is ${state}.${stopDetail ? ` ${compact({ why: excerptOf(stopDetail) })}` : ""}`;

export const claimTask: ToolRule<"claim_task"> = async (context, input) => {
  const { call, held, kinds } = context;
  const others = held
    .map(({ attempt, task }) => `You still hold ${taskRef(task)}, as attempt ${attempt}.\n`)
    .join("");
  // So a repeat takes no second task, and none is left behind.
  if (others && input.task === undefined)
    return { text: `${others}Finish that first; get_brief gives its brief again.` };
  const lease = defaults.toolLease;
  const claim = await call("claims.create", { kinds, ...input, lease, brief: true });
  if (!claim.attempt)
    return { text: others || "No task is ready for you. Stop here, or call again with wait." };
  const { attempt, task, brief } = claim;
  if (context.isKeyed) await checkLive(context, attempt.id);
  const next = task.kind === "work" || task.kind === "question" ? "" : ", with a verdict";
  const start = `You hold ${taskRef(task.id)}, as attempt ${attempt.id}. End it with submit_result${next}.`;
  const room = roomOf(task);
  const talk = room ? await talkSoFar(context, room) : "";
  return {
    text: `${others}${start}\n\n${brief ? briefText(brief) : ""}${talk}`,
    started: attempt.id,
  };
};

/** The world alone makes a question below a room. */
const roomOf = ({ kind, parent, input }: Task) =>
  kind === "question" && parent !== null && Reflect.get(Object(input), "room") === parent
    ? parent
    : undefined;

/** A model that gives the same key to each claim would be handed its first task for ever. */
async function checkLive({ call }: ToolContext, id: string): Promise<void> {
  await call("attempts.heartbeat", { id }).catch((error) => {
    if (!isRefusal(error, "attempt_ended")) throw error;
    refuse(
      "idempotency_mismatch",
      `That key claimed ${id}, which has ended. Give a new idempotencyKey.`,
    );
  });
}

export const getBrief: ToolRule<"get_brief"> = async (context, input) => {
  const { call, attempt, room } = context;
  const tokens = room ? defaults.briefTokens : BODY_TOKENS - CHECKPOINT_TOKENS;
  const [brief, checkpoints, talk] = await Promise.all([
    call("brief.get", { ...input, tokens }),
    call("checkpoints.list", { limit: 1 }),
    room ? talkSoFar(context, room) : "",
  ]);
  const saved = checkpoints.items.map(({ at, task, summary }) => {
    const checkpoint = { at, task, summary: excerptOf(summary, CHECKPOINT_TOKENS) };
    return `Your last checkpoint: ${compact(checkpoint)}\n`;
  });
  const place = attempt ? `You are in attempt ${attempt}.` : "You hold no task.";
  return { text: `${place}\n${saved.join("")}\n${briefText(brief)}${talk}` };
};

/** Models often send a field of no stated type as the text of its JSON. */
function unquoted(output: unknown): unknown {
  if (typeof output !== "string" || !/^\s*[[{]/.test(output)) return output;
  try {
    return parseJson(output);
  } catch {
    return output;
  }
}

export const submitResult: ToolRule<"submit_result"> = async ({ call, attempt }, input) => {
  // The tool's schema has no unions, so an index comes as text.
  const criteria = input.criteria?.map(({ criterion, ...answer }) => ({
    criterion: /^\d{1,3}$/.test(String(criterion)) ? Number(criterion) : criterion,
    ...answer,
  }));
  const task = await call("attempts.submit", {
    id: attempt,
    ...input,
    criteria,
    output: unquoted(input.output),
  });
  const isReturned = task.lastAttempt?.outcome === "conflict";
  const verdict = isReturned ? `Not accepted: ${task.lastAttempt?.reason}` : "Submitted.";
  return { text: `${verdict} ${standingOf(task)} Your attempt is over.`, ended: true };
};

export const giveUp: ToolRule<"give_up"> = async ({ call, attempt: id, isWithin }, input) => {
  const { reason, retry, reject, release } = input;
  // Whatever started this model would take the task again at once, and so on for ever.
  const task = await (release && !reject && !isWithin
    ? call("attempts.release", { id, reason })
    : call("attempts.fail", { id, reason, retry, reject }));
  return { text: `Your attempt is over. ${standingOf(task)}`, ended: true };
};

const PARKED = "Your attempt is over, so stop work on this task. It will be offered again with";

export const ask: ToolRule<"ask"> = async (context, input) => {
  const { call, attempt: id } = context;
  const { question, role, action, details } = input;
  if (input.meet) {
    const { id: room, parked } = await meet(context, question, input.meet);
    return {
      text: `Opened the room ${room}; claim your turns in it. ${PARKED} the outcome.`,
      ended: parked,
    };
  }
  const { parked, request } = await (action === undefined
    ? call("attempts.ask", { id, question, role })
    : call("attempts.request", { id, action, details, reason: question }));
  return { text: parked ? `${PARKED} the answer.` : compact(request), ended: parked };
};

export const delegate: ToolRule<"delegate"> = async ({ call, attempt: id }, input) => {
  const { parked, tasks } = await call("attempts.delegate", { id, ...input });
  const next = parked ? `${PARKED} their results.` : "All have ended. Read them, and go on.";
  return { text: `${next}\n${compact(tasks)}`, ended: parked };
};

export const startRun: ToolRule<"start_run"> = async ({ call }, input) => {
  const run = await call("runs.create", input);
  return { text: `The run ${standingOf(run)}\n${compact(run.tasks)}` };
};

export const steerTask: ToolRule<"steer_task"> = async ({ call }, { task: id, action, reason }) => {
  const task = await (action === "cancel"
    ? call("tasks.cancel", { id, reason })
    : call(`tasks.${action}`, { id, advice: reason }));
  return { text: standingOf(task) };
};

export const changeStage: ToolRule<"change_stage"> = async ({ call }, input) => {
  const { role, stage, duties, course } = await call("me.transition", input);
  return { text: compact({ role, stage, duties, course }) };
};

export const saveCheckpoint: ToolRule<"save_checkpoint"> = async ({ call }, input) => ({
  text: `Saved checkpoint ${(await call("checkpoints.create", input)).number}.`,
});
