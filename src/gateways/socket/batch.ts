import type { Bindings } from "../../kernel/bindings.ts";
import type { Batch, Callee } from "../../kernel/frames.ts";
import { type Answer, answerOf, overLimit, refuse } from "../../kernel/refusal.ts";
import type { FramedAnswer } from "../../protocol/calls.ts";
import { catalogue, type OperationName } from "../../protocol/catalogue.ts";
import { limits } from "../../protocol/limits.ts";
import { isWrite } from "../../protocol/operation.ts";
import { problemOf } from "../../protocol/refusals.ts";
import { answerAll, asksToWait } from "./answering.ts";
import { type Arrival, readBatch } from "./frames.ts";

export async function answerBatch(
  env: Bindings,
  { venue, text, defaults }: Batch,
  world: Callee,
): Promise<Answer<string>> {
  const read = answerOf("A batch", () => readBatch(text));
  if (!read.ok) return read;
  const { signal } = new AbortController();
  const { idempotencyKey } = defaults;
  const passengers = read.output.map((arrival, place) => ({
    ...arrival,
    world,
    signal,
    defaults: { ...defaults, idempotencyKey: idempotencyKey && `${idempotencyKey}/${place}` },
    check: () => checkPrompt(arrival),
  }));
  const { method, path: route } = catalogue["calls.batch"];
  const fitted = fitting();
  const texts = answerAll({ env, venue, method, route }, passengers).map(async (answer, place) =>
    fitted(await answer, read.output[place]),
  );
  return { ok: true, output: `{"answers":[${(await Promise.all(texts)).join(",")}]}` };
}

/** A claim's lease would run while its answer was held up by a neighbour. */
function checkPrompt(arrival: Arrival): void {
  if (asksToWait(arrival))
    refuse("misdirected", "A call in a batch cannot wait. Leave wait out, or use its own route.");
}

/** Turns each answer into JSON as it comes. A write has happened and must be told, so only reads give way. */
function fitting() {
  let room = limits.batchReplyChars;
  return (answer: FramedAnswer, arrival: Arrival | undefined): string => {
    const text = JSON.stringify(answer);
    const name = arrival?.fields.operation as OperationName;
    if (text.length <= room || answer.problem || isWrite(catalogue[name])) {
      room -= text.length;
      return text;
    }
    const { id, requestId } = answer;
    const detail = "The batch's reply has no room left for this answer. Send the call again.";
    const problem = problemOf("too_large", detail, { ...overLimit("batchReplyChars"), requestId });
    return JSON.stringify({ id, status: problem.status, requestId, problem });
  };
}
