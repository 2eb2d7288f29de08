import { catalogue } from "../../src/protocol/catalogue.ts";
import { isWrite } from "../../src/protocol/operation.ts";
import { OUTSIDE } from "./runtime/clock.ts";

const MOST_TRIES = 8;

/** Each text that a client writes has a mark of its own, by which it can be followed. */
export const marksIn = (text) => text.match(/\bmark\d+\b/g) ?? [];

/** With one of these, an earlier try may have been carried out. */
const isUnsure = ({ status }) => status === 401 || status >= 500;

/** Whether no copy of the call can have had an effect. */
export const wasRefused = (call) =>
  call.tries.every(({ problem }) => problem && !isUnsure(problem));

/**
 * Makes a call as a careful client does, again and again under one key until it has an answer, and
 * gives the output if there is one. A caller is a token, with its `member` and `attempt` if it has them.
 * The history keeps each copy's answer, also one that never reached the client.
 */
export async function ask(sim, caller, operation, input = {}, notes = {}) {
  const { clock, random, history, strikes } = sim;
  const body = JSON.stringify(input);
  const call = {
    number: history.length,
    caller: { ...caller },
    operation,
    input: JSON.parse(body),
    key: isWrite(catalogue[operation]) ? `key-${history.length}` : undefined,
    marks: isWrite(catalogue[operation]) ? marksIn(body) : [],
    sentAt: clock.now,
    tries: [],
    ...notes,
  };
  history.push(call);
  for (let tries = 1; tries <= MOST_TRIES; tries++) {
    if (strikes("a request that arrives twice"))
      clock.after(random.pick([0, 0, 300, 20_000]), () => send(sim, call));
    if (strikes("a client that dies in a call")) return die(sim, call);
    const answer = strikes("a lost request") ? undefined : await send(sim, call);
    const isHeard = answer && !strikes("a lost reply");
    if (isHeard && answer.problem?.status !== 503) return answer.output;
    await clock.sleep(random.int(1, 200 * 2 ** tries));
  }
}

function die(sim, call) {
  const connection = new AbortController();
  void send(sim, call, connection.signal);
  sim.clock.after(sim.random.int(0, 500), () => connection.abort());
}

/** One copy of a call. Any of the history may be sent again. */
export async function send(sim, call, signal) {
  const { clock } = sim;
  const { caller, operation, key } = call;
  const one = { sentAt: clock.now };
  call.tries.push(one);
  // Each request has a turn to itself, so what the Worker remembers cannot reorder two.
  await new Promise((resolve) => clock.after(0, resolve, OUTSIDE));
  const answer = await sim.service.serve({
    operation,
    token: caller.token,
    attempt: caller.attempt?.id,
    idempotencyKey: key,
    input: structuredClone(call.input),
    ...(signal && { signal }),
  });
  const text = JSON.stringify(answer);
  Object.assign(one, JSON.parse(text), { text, answeredAt: clock.now });
  sim.trace(call, one);
  // A claim that found nothing is not remembered, so a copy of it may yet find something.
  const isFirst = !call.output || (call.output.attempt === null && operation === "claims.create");
  if (one.output && isFirst) Object.assign(call, { output: one.output, doneAt: clock.now });
  return one;
}

/** Every item of a list. */
export async function everyItem(sim, caller, operation, input = {}) {
  const items = [];
  for (let page = { hasMore: true }; page.hasMore; items.push(...page.items)) {
    page = await insist(sim, caller, operation, { ...input, limit: 1000, cursor: page.cursor });
  }
  return items;
}

/** For a call that has no reason to be refused. */
export async function insist(sim, caller, operation, input) {
  const number = sim.history.length;
  const output = await ask(sim, caller, operation, input);
  if (output) return output;
  throw new Error(
    `${operation} ${JSON.stringify(input)}: ${sim.history[number].tries.at(-1)?.text}`,
  );
}
