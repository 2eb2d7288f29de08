import { fingerprint } from "../../kernel/fingerprint.ts";
import { outputOf } from "../../kernel/refusal.ts";
import { quoted, RemoteFailure } from "../../kernel/remotes/requests.ts";
import { IN_A_CIRCLE, type Parcel } from "../../kernel/remotes/stages.ts";
import type { RemoteMessage, RemoteTask, Sent } from "../../protocol/a2a/replies.ts";
import { METADATA } from "../../protocol/a2a/wire.ts";
import { limits } from "../../protocol/limits.ts";
import { cut } from "../../protocol/text.ts";
import { ask, worldStub } from "../objects.ts";
import type { Errand } from "./errand.ts";
import { partsOf } from "./packing.ts";
import { submitResult } from "./results.ts";

/** Moves a call on by one step: sends it, answers it or reads it, and acts on how it then stands. */
export async function follow(errand: Errand): Promise<void> {
  const { call, client } = errand;
  const { task, message } = call.parcel
    ? await begin(errand, call.parcel)
    : { task: await client.get(call.remoteTask ?? ""), message: undefined };
  if (!task) return submitResult(errand, [], message);

  const isRelayed =
    task.status.state === "TASK_STATE_INPUT_REQUIRED" && printOf(task) === call.question;
  // If it no longer asks, an answer whose reply was lost did arrive.
  if (isRelayed) await sendAnswer(errand, task);
  const isWanted = await tellWorld(errand, task);
  if (isWanted && !isRelayed) await actOn(errand, task);
}

/** Says whether an attempt still waits for the task. */
async function tellWorld({ call, line, sessionFor }: Errand, { id, status }: RemoteTask) {
  const words = wordsOf(status.message);
  const standing = status.state.replace("TASK_STATE_", "").toLowerCase().replace("_", "-");
  const answer = await worldStub(sessionFor("tools.call")).receive({
    type: "remote.heard",
    call: call.id,
    remoteTask: id,
    state: status.state,
    progress: cut(`The remote task is ${standing}${words && `: ${words}`}`, limits.noteChars),
    hasAnswered: call.answer !== null,
    startedOn: call.remoteTask === null ? line : null,
  });
  return outputOf(answer) === true;
}

/** A message that may have arrived is looked for by its context, as few servers know a repeat by its id. */
async function begin(errand: Errand, parcel: Parcel): Promise<Sent> {
  const { call, client, skill, pushTo } = errand;
  if (parcel.hops > limits.a2aHops) throw new RemoteFailure("circle", IN_A_CIRCLE);
  const found = call.wasSent ? await client.find(call.wireId) : undefined;
  if (found !== undefined) return { task: await client.get(found) };
  const message = {
    ...{ messageId: call.wireId, role: "ROLE_USER" as const, parts: await partsOf(errand, parcel) },
    metadata: { [METADATA.hops]: parcel.hops, [METADATA.skill]: skill },
  };
  try {
    return await client.send({ ...message, contextId: call.wireId }, pushTo);
  } catch (error) {
    // A server may take no context but its own, or no push to this address.
    if (error instanceof RemoteFailure && error.isRefusal) return client.send(message);
    throw error;
  }
}

const printOf = ({ status: { message, timestamp } }: RemoteTask) =>
  fingerprint(
    message?.messageId ? [message.messageId, message.parts] : [timestamp, message?.parts],
  );

function wordsOf(message: RemoteMessage | undefined): string {
  const words = (message?.parts ?? []).flatMap((part) =>
    "text" in part ? part.text : "data" in part ? JSON.stringify(part.data) : [],
  );
  return words.join("\n\n").trim();
}

async function sendAnswer({ call, client }: Errand, { id, contextId }: RemoteTask): Promise<void> {
  if (!call.answer) return;
  const { text, data } = call.answer;
  await client.send({
    ...{ messageId: `${call.wireId}-${call.answer.id}`, taskId: id, contextId, role: "ROLE_USER" },
    parts: [{ text }, ...(data === null ? [] : [{ data }])],
  });
}

async function actOn(errand: Errand, task: RemoteTask): Promise<unknown> {
  const { call, sessionFor } = errand;
  const words = wordsOf(task.status.message);
  const failure = (what: string) =>
    new RemoteFailure("spoiled", words ? `${what}: ${quoted(words)}` : `${what}.`);
  switch (task.status.state) {
    case "TASK_STATE_SUBMITTED":
    case "TASK_STATE_WORKING":
      return;
    case "TASK_STATE_INPUT_REQUIRED": {
      const question =
        cut(words, limits.noteChars) || "The remote agent needs more, and does not say what.";
      const asking = { id: call.attempt, call: call.id, question, print: printOf(task) };
      return ask(sessionFor("attempts.ask"), "remote.ask", asking);
    }
    case "TASK_STATE_COMPLETED":
      return submitResult(errand, task.artifacts, task.status.message);
    case "TASK_STATE_REJECTED":
      throw words === IN_A_CIRCLE
        ? new RemoteFailure("circle", words)
        : failure("It rejected the task");
    case "TASK_STATE_FAILED":
      throw failure("Its task failed");
    case "TASK_STATE_CANCELED":
      throw failure("Its task was cancelled at its end");
    case "TASK_STATE_AUTH_REQUIRED":
      throw failure("It asks for an authorisation that cannot be relayed");
  }
}
