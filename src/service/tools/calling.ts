import { z } from "zod";
import type { Attendance } from "../../kernel/call.ts";
import { parseInput } from "../../kernel/input.ts";
import { parseJson } from "../../kernel/json.ts";
import { isLasting, isRefusal, Refusal, refuse, refuseField } from "../../kernel/refusal.ts";
import { quote, suggest } from "../../kernel/suggestions.ts";
import type { OperationName, Parsed } from "../../protocol/catalogue.ts";
import type { ToolReply } from "../../protocol/records/tools.ts";
import {
  declarations,
  isToolName,
  type ToolDeclaration,
  type ToolName,
} from "../../protocol/tools/declarations.ts";
import { callFields } from "../../protocol/tools/definitions.ts";
import { ask } from "../objects.ts";
import { admit, type Session } from "../session.ts";
import type { ToolContext, ToolRule } from "./context.ts";
import { read } from "./reading.ts";
import * as sharing from "./sharing.ts";
import { bounded, noticesOf, refusalText } from "./wording.ts";
import * as work from "./work.ts";

const rules: { [Name in ToolName]: ToolRule<Name> } = {
  claim_task: work.claimTask,
  get_brief: work.getBrief,
  read,
  search: sharing.search,
  write_file: sharing.writeFile,
  add_finding: sharing.addFinding,
  judge_finding: sharing.judgeFinding,
  set_state: sharing.setState,
  send_message: sharing.sendMessage,
  read_inbox: sharing.readInbox,
  ask: work.ask,
  delegate: work.delegate,
  start_run: work.startRun,
  steer_task: work.steerTask,
  change_stage: work.changeStage,
  save_checkpoint: work.saveCheckpoint,
  submit_result: work.submitResult,
  give_up: work.giveUp,
};

type Call = (session: Session, input: unknown) => Promise<unknown>;

/** A model can do nothing about a bad token or an outage, so those stay errors for its loop. */
function isForModel(error: unknown): error is Refusal {
  if (!(error instanceof Refusal)) return false;
  const { status, code } = error.problem;
  if (code === "source_failed" || code === "quota_exceeded") return true;
  return status !== 401 && isLasting(error.problem);
}

/** Runs a tool as the operations that it stands for, each with its own checks. */
export async function callTool(
  session: Session,
  { name, arguments: given = {} }: Parsed<"tools.call">,
  call: Call,
): Promise<ToolReply> {
  let standing: Attendance = { attempt: null, held: [], kinds: [], stop: null, urgent: [] };
  try {
    const args = argumentsOf(given);
    const named = callFields.shape.attempt.safeParse(args.attempt).data;
    standing = await attend(session, name, named);
    if (!isToolName(name)) return await refuseName(session, name);
    const { attempt, idempotencyKey, ...input } = inputOf(name, args);
    checkPlace(declarations[name], session, attempt);
    const context = contextOf(session, name, standing, idempotencyKey, call);
    const { text, started, ended = false } = await rules[name](context, input as never);
    const urgent = name === "read_inbox" ? [] : standing.urgent;
    const notices = ended || started ? [] : noticesOf({ ...standing, urgent });
    const within = started ?? standing.attempt;
    return { text: bounded(notices, text), isError: false, attempt: within, ended };
  } catch (error) {
    if (!isForModel(error)) throw error;
    const text = bounded(noticesOf(standing), refusalText(error.problem));
    const ended = error.problem.code === "attempt_ended";
    return { text, isError: true, attempt: standing.attempt, ended };
  }
}

/** The session for a read that is no tool: in the attempt that the caller holds, or in none if it holds several. */
export async function withinAttempt(session: Session, operation: OperationName): Promise<Session> {
  const { attempt } = await attend(session, operation).catch((error) => {
    if (!isRefusal(error, "invalid_input")) throw error;
    return { attempt: null };
  });
  return { ...session, operation, attempt: attempt ?? undefined };
}

function argumentsOf(given: unknown): Record<string, unknown> {
  const value =
    typeof given === "string"
      ? parseJson(given.trim() || "{}", "The text of the arguments")
      : (given ?? {});
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return { ...value };
  refuseField("invalid_input", "arguments", "must be a JSON object");
}

/** The call goes on past an ended attempt, since a repeat must still get its first answer. */
async function attend(session: Session, tool: string, named?: string): Promise<Attendance> {
  const attempt = session.attempt ?? named;
  if (named !== undefined && named !== attempt)
    refuseField("not_holder", "attempt", "is not the one that you are in; leave it out");
  try {
    return await ask({ ...session, attempt }, "tools.attend", { tool });
  } catch (error) {
    if (!isRefusal(error, "attempt_ended")) throw error;
    const ended = attempt ?? attemptIn(session);
    return { attempt: ended ?? null, held: [], kinds: [], stop: null, urgent: [] };
  }
}

const attemptIn = ({ credential, attempt }: Session) =>
  credential.kind === "attempt" ? credential.attempt : attempt;

async function refuseName(session: Session, name: string): Promise<never> {
  const names = (await ask(session, "tools.list", {})).tools.map((tool) => tool.name);
  const fix = suggest(name, names, `yours are ${names.join(", ")}`);
  refuseField("invalid_input", "name", `${quote(name)} is not a tool${fix}`);
}

const schemas = new Map<ToolName, z.ZodType<z.output<typeof callFields>>>();

function inputOf(name: ToolName, args: object) {
  const schema =
    schemas.get(name) ?? z.strictObject({ ...declarations[name].fields, ...callFields.shape });
  schemas.set(name, schema);
  return parseInput(schema, args);
}

/** Two processes may share a token, so what ends or writes for an attempt must name it. */
function checkPlace(tool: ToolDeclaration, session: Session, named?: string): void {
  const isWithin = attemptIn(session) !== undefined;
  if (tool.attempt === "never" && isWithin)
    refuse("wrong_state", "You were started for one task. Finish that, and claim no other.");
  if (tool.attempt === "needed" && !isWithin && named === undefined)
    refuseField("invalid_input", "attempt", "is required; claim_task and get_brief give it");
}

function contextOf(
  session: Session,
  name: ToolName,
  { attempt, held, kinds, room }: Attendance,
  chosenKey: string | undefined,
  call: Call,
): ToolContext {
  const within = name === "claim_task" ? undefined : (attempt ?? undefined);
  // A model numbers its keys afresh for each task.
  const key = chosenKey === undefined ? session.idempotencyKey : `${within}/${chosenKey}`;
  const pacing = name === "submit_result" || name === "give_up" ? undefined : session.pacing;
  const sessionFor = (operation: OperationName) =>
    admit({
      ...session,
      pacing,
      operation,
      attempt: within,
      idempotencyKey: key && `${operation}/${key}`,
    });
  return {
    ...{ attempt: within ?? "", held, kinds, room, sessionFor },
    ...{ isWithin: attemptIn(session) !== undefined, isKeyed: key !== undefined },
    call: (operation, input) => call(sessionFor(operation), input) as never,
  };
}
