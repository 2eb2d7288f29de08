import { catalogue } from "../../../src/protocol/catalogue.ts";
import { marksIn, wasRefused } from "../calls.ts";
import { answersTo, named } from "./model.ts";

/** The marked texts that each write, if it holds, leaves in one record each. */
const TEXTS = {
  "runs.create": ({ title, tasks }) => [title, ...tasks.map((task) => task.title)],
  "tasks.create": ({ title }) => [title],
  "attempts.delegate": ({ tasks = [] }) => tasks.map((task) => task.title),
  "attempts.spawn": ({ task }) => [task.title],
  "state.set": ({ value }) => [value],
  "state.commit": ({ entries }) => entries.map((entry) => entry.value),
  "findings.create": ({ statement }) => [statement],
  "messages.send": ({ content }) => [content],
  "artifacts.put": ({ body }) => [body],
  "trajectory.append": ({ steps }) => steps.map((step) => step.content),
};

function copiesKept({ tasks, entries, findings, messages, files, steps }) {
  const texts = [
    ...[...tasks.values()].filter((task) => !task.retryOf).map((task) => task.title),
    ...entries.map((entry) => entry.value),
    ...findings.map((finding) => finding.statement),
    ...messages.map((message) => message.content),
    ...files.map((file) => file.body),
    ...steps.map((step) => step.content),
  ];
  const copies = Map.groupBy(texts, (text) => text);
  return (text) => copies.get(text)?.length ?? 0;
}

/** Private space goes when its member is retired, as a sub-agent is when its task ends. */
const mayBeErased = ({ operation, caller }, active) =>
  operation === "trajectory.append" &&
  (caller.attempt?.task.runsAs || !active.has(caller.member.id));

/** G1 and G2: a write is there once if it was answered, never if it was refused, and else once at most. */
export function checkWrites(model, fail) {
  const copiesOf = copiesKept(model);
  for (const [operation, textsIn] of Object.entries(TEXTS)) {
    for (const call of model.calls(operation)) {
      for (const text of textsIn(call.input)) {
        const detail = `${marksIn(text)} of ${named(call)} is in ${copiesOf(text)} records`;
        if (copiesOf(text) > 1) fail("G2", "a write has one effect", detail);
        if (copiesOf(text) > 0 && wasRefused(call))
          fail("G1", "a refused write leaves nothing", detail);
        if (copiesOf(text) === 0 && call.output && !mayBeErased(call, model.active))
          fail("G1", "an answered write is kept", detail);
      }
    }
  }
  for (const { call, attempt } of model.claims) {
    if (model.attempts.get(attempt.id)?.task !== attempt.task)
      fail("G1", "an answered claim is in the log", named(call));
  }
}

const isEmptyClaim = ({ call, output }) => call.operation === "claims.create" && !output.attempt;
const isRemembered = (call) => call.key && !catalogue[call.operation].repeatable;

export function checkRepeats({ history, active }, fail) {
  for (const call of history.filter(isRemembered)) {
    const [first, ...others] = answersTo([call]).filter((answer) => !isEmptyClaim(answer));
    if (!first || mayBeErased(call, active)) continue;
    const refusals = call.tries.filter(
      ({ sentAt, problem }) =>
        sentAt > first.answeredAt && problem && ![401, 503].includes(problem.status),
    );
    const differing = [...others, ...refusals].find(({ text }) => text !== first.text);
    if (differing)
      fail("G2", "a repeat gets the first answer", `${named(call)} got ${differing.text}`);
    const { reuses } = call;
    // Private space has keys of its own.
    if (
      reuses &&
      isRemembered(reuses) &&
      reuses.operation !== "trajectory.append" &&
      !isEmptyClaim({ call: reuses, output: reuses.output })
    )
      fail("G2", "a key serves one request", `${named(call)} had the key of ${named(reuses)}`);
  }
}

export function checkAnswers({ history }, fail) {
  for (const call of history) {
    if (call.tries.some(({ problem }) => problem?.status === 500))
      fail("errors", "no call fails", named(call));
    if (call.tries.some(({ answeredAt }) => answeredAt === undefined))
      fail("errors", "every call is answered", named(call));
    const fault = call.output && catalogue[call.operation].output.safeParse(call.output).error;
    if (fault) fail("errors", "an answer is as declared", `${named(call)}: ${fault.message}`);
  }
}
