import type { RuleInput } from "../../kernel/call.ts";
import type { Heading } from "../../kernel/exchanges.ts";
import { overLimit, Refusal, refusalOf, refuse } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { isTerminal } from "../../protocol/a2a/wire.ts";
import { limits } from "../../protocol/limits.ts";
import type { Contents } from "../../protocol/records/partners.ts";
import type { Skill } from "../../protocol/records/skills.ts";
import { cut } from "../../protocol/text.ts";
import { newUpload } from "../artifacts/writing.ts";
import type { World } from "../context.ts";
import { emit } from "../log/append.ts";
import { raise } from "../mail/alerts.ts";
import { notify } from "../mail/messages.ts";
import { admitTask, checkModes, pace } from "../partners/admitting.ts";
import type { PartnerRow, PartnerRule } from "../partners/rows.ts";
import { startAttempt } from "../scheduling/claims.ts";
import { rescope } from "../sharing/long-text.ts";
import { endAttempt } from "../tasks/attempts.ts";
import { taskRow } from "../tasks/rows.ts";
import { changeRun } from "../tasks/run-rows.ts";
import { accept } from "../verification/accepting.ts";
import { contentsOf, keep, wordsOf } from "./contents.ts";
import { addPush } from "./pushes.ts";
import { addEntry, type ExchangeRow, ownExchange, snapshotOf } from "./rows.ts";
import { startSkill } from "./starting.ts";
import { tell } from "./telling.ts";

type Sending = RuleInput<"a2a.send">;

/** The task to which this message went, if it came before. An id may be used again for another task. */
function runOf(world: World, partner: PartnerRow, heading: Heading): string | undefined {
  const query = `SELECT run FROM exchange_entries WHERE sender = ? AND name = ? AND run = coalesce(?, run)
    ORDER BY rowid LIMIT 1`;
  const { messageId, taskId = null } = heading;
  return world.sql.first<{ run: string }>(query, partner.id, messageId, taskId)?.run;
}

/** Refuses before any bytes are stored what would be refused after. */
export const openMessage: PartnerRule<"a2a.open"> = (world, partner, input) => {
  if (runOf(world, partner, input) !== undefined) return null;
  const skill =
    input.taskId === undefined
      ? admitTask(world, partner, input)
      : continued(world, partner, input.taskId, input).skill;
  pace(world, partner);
  const count = input.held + (skill?.fetchUrls ? input.urls : 0);
  return Array.from({ length: count }, () => newUpload(world));
};

export const takeMessage: PartnerRule<"a2a.send"> = (world, partner, input) => {
  const { taskId, historyLength } = input;
  const known = runOf(world, partner, input);
  if (known !== undefined) return snapshotOf(world, known, historyLength);
  if (!input.isPaced) pace(world, partner);
  const run =
    taskId === undefined ? begin(world, partner, input) : goOn(world, partner, taskId, input);
  if (run instanceof Refusal) return run;
  world.react();
  return snapshotOf(world, run, historyLength);
};

function begin(world: World, partner: PartnerRow, input: Sending): string | Refusal {
  const skill = admitTask(world, partner, input);
  try {
    return world.sql.transaction(() => start(world, partner, skill, input));
  } catch (error) {
    if (!(error instanceof Refusal) || isPartnersFault(error)) throw error;
    // What the undone work emitted is gone from the log, and must set nothing off.
    world.cascade.unanswered.length = world.cascade.untold.length = 0;
    const text = `The skill ${quote(skill.id)} could not be started for ${quote(partner.name)}: ${error.message}`;
    raise(world, { reason: "skill_failed", subject: world.info.id, name: skill.id, text });
    return refusalOf("unavailable", "This skill cannot be started now. Its owner has been told.");
  }
}

/** Any other refusal is of the charter or the plan, whose words are not for a partner. */
function isPartnersFault({ problem: { code, errors } }: Refusal): boolean {
  if (code === "wrong_state" && !errors) return true;
  return errors?.every(({ field }) => /^input(s\.|$)/.test(field)) ?? false;
}

function start(world: World, partner: PartnerRow, skill: Skill, input: Sending): string {
  const { contextId = world.newId("c"), hops, push } = input;
  const message = keep(world, input.message, { author: partner.id, scope: `member:${partner.id}` });
  const contents = contentsOf(message);
  const folder = `shared/a2a/${world.newId("x").slice(2)}/`;
  const run = startSkill(world, partner, skill, {
    ...contents,
    contextId,
    skill: skill.id,
    folder,
  });
  for (const { ref } of contents.files) if (ref) rescope(world, ref, [`run:${run}`]);

  changeRun(world, run, { partner: partner.id, hops });
  const counted = "UPDATE partners SET tasks = tasks + 1, open_tasks = open_tasks + 1 WHERE id = ?";
  world.sql.run(counted, partner.id);
  const exchange = world.sql.one<ExchangeRow>(
    `INSERT INTO exchanges (run, partner, context, skill, state, status_at, outputs)
     VALUES (?, ?, ?, ?, 'TASK_STATE_SUBMITTED', ?, ?) RETURNING *`,
    ...[run, partner.id, contextId, skill.id, world.now, JSON.stringify(skill.outputs ?? {})],
  );
  addEntry(world, exchange, { kind: "message", body: { ...message, taskId: run, contextId } });
  tell(world, exchange, "TASK_STATE_SUBMITTED");
  if (push) addPush(world, run, push, 0);
  return run;
}

function continued(world: World, partner: PartnerRow, id: string, heading: Heading) {
  const exchange = ownExchange(world, partner, id);
  if ((heading.contextId ?? exchange.context) !== exchange.context)
    refuse("unacceptable", "message.contextId is not that of the task. Leave it out.");
  if (isTerminal(exchange.state))
    refuse("wrong_state", "The task has ended, and takes no message. Start another.");
  const query = "SELECT count(*) AS count FROM exchange_entries WHERE run = ? AND kind = 'message'";
  const isFull = world.sql.one<{ count: number }>(query, id).count >= limits.a2aHistory;
  if (isFull && exchange.question === null) {
    const detail = `A task takes ${limits.a2aHistory} messages, and then only answers.`;
    refuse("limit_reached", detail, overLimit("a2aHistory"));
  }
  const skill = world.info.charter.skills?.find((one) => one.id === exchange.skill);
  checkModes(skill, heading.mediaTypes);
  return { exchange, skill };
}

function goOn(world: World, partner: PartnerRow, run: string, input: Sending): string {
  const { exchange } = continued(world, partner, run, input);
  const message = keep(world, input.message, { author: partner.id, scope: `run:${run}` });
  if (input.push) addPush(world, run, input.push, exchange.entries);
  const body = { ...message, taskId: run, contextId: exchange.context };
  addEntry(world, exchange, { kind: "message", body });
  const { question } = exchange;
  emit(world, "exchange.heard", run, { run, data: { answers: question } });
  if (question === null) tellHolders(world, run, contentsOf(message));
  else answer(world, partner, question, contentsOf(message));
  return run;
}

/** Whoever claims later finds it in the brief. */
function tellHolders(world: World, run: string, contents: Contents): void {
  const holders = world.sql.all<{ id: string; member: string }>(
    `SELECT task AS id, member FROM tasks INDEXED BY tasks_run CROSS JOIN attempts ON attempts.id = attempt
     WHERE run = ? AND kind = 'work' LIMIT ?`,
    ...[run, limits.listItems],
  );
  const text = `The partner has added to its request: ${cut(wordsOf(contents), limits.noteChars)}`;
  for (const { id, member } of holders) notify(world, member, text, [], { task: id, urgent: 1 });
}

/** The partner holds the question's task for an instant, as anyone who answers one does. */
function answer(world: World, { id }: PartnerRow, question: string, contents: Contents): void {
  const attempt = startAttempt(world, { id, role: { name: "" } }, taskRow(world, question));
  const task = taskRow(world, question);
  endAttempt(world, task, "submitted", null);
  const result = {
    ...{ status: "completed" as const, summary: wordsOf(contents), output: contents },
    ...{ artifacts: [], evidence: [], risks: [], blockedBy: [], nextAction: null },
  };
  accept(world, task, { result, deliverables: [], cited: [], judged: [] }, attempt.id);
}
