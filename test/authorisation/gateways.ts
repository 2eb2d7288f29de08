import { limits } from "../../src/protocol/limits.ts";
import { refusals } from "../../src/protocol/refusals.ts";
import { request } from "../catalogue/requests.ts";
import { openSocket } from "../gateways/frames.ts";
import { range } from "../harness.ts";
import { travelsInFrames } from "./access.ts";
import { ALLOWED, ELSEWHERE, ENDED, MISDIRECTED, NOT_HOLDER } from "./verdicts.ts";

// A gateway's `send` takes calls `{ name, input, token, attempt, key }` of one caller, and gives
// `{ outcome, text }` for each. Its `verdict` is the caller's own, as that gateway changes it.

const outcomeOf = (status, problem) => [status, problem?.code].filter(Boolean).join(" ");

const framedAnswer = (answer) => ({
  outcome: outcomeOf(answer.status, answer.problem),
  text: JSON.stringify(answer),
});

/** A stream or a socket is hung up on, since only its opening is in question. */
export async function answerIn(response) {
  const { status, webSocket, headers } = response;
  if (webSocket || headers.get("content-type")?.includes("event-stream")) {
    webSocket?.accept();
    webSocket?.close(1000);
    await response.body?.cancel();
    return { outcome: String(status), text: "" };
  }
  const body = new TextDecoder().decode(await response.arrayBuffer());
  const isProblem = headers.get("content-type")?.includes("problem");
  const problem = isProblem ? JSON.parse(body) : undefined;
  return { outcome: outcomeOf(status, problem), body, text: JSON.stringify([...headers]) + body };
}

const headersOf = ({ attempt, key, headers }) => ({
  ...(attempt && { attempt }),
  ...(key && { "idempotency-key": key }),
  ...headers,
});

/** A tool's refusal is a reply for a model, whose text starts with the code. */
export function toolOutcome({ isError, text }) {
  const code = /^Refused \((\w+)\)/m.exec(text)?.[1];
  return isError ? outcomeOf(refusals[code]?.[0], { code: code ?? text }) : "200";
}

/** A batch and a tool call answer 200, and have the refusal inside. */
export async function overHttp(call) {
  const answer = await answerIn(
    await (call.open ?? request)({ ...call, headers: headersOf(call) }),
  );
  if (answer.outcome !== "200") return answer;
  if (call.name === "calls.batch") return framedAnswer(JSON.parse(answer.body).answers[0]);
  if (call.name !== "tools.call") return answer;
  return { ...answer, outcome: toolOutcome(JSON.parse(answer.body)) };
}

const framed = ({ name, input, token, attempt, key }) => ({
  ...{ operation: name, input, token, attempt },
  idempotencyKey: key,
});

async function inFrames(calls, send) {
  const size = limits.callsPerFrame;
  const answers = [];
  for (const index of range(Math.ceil(calls.length / size)))
    answers.push(...(await send(calls.slice(index * size, (index + 1) * size).map(framed))));
  return answers;
}

async function inBatch(calls, sender) {
  const input = { calls: calls.map((call, id) => ({ ...call, id })) };
  const headers = headersOf(sender);
  const reply = await answerIn(await request({ name: "calls.batch", input, ...sender, headers }));
  if (reply.outcome !== "200") return calls.map(() => reply);
  return JSON.parse(reply.body).answers.map(framedAnswer);
}

/** On the victim's socket or in its batch, another tenant's token goes no further than its signature. */
function amongOthers(caller, name) {
  if (!travelsInFrames(name)) return MISDIRECTED;
  const verdict = caller.verdict(name);
  return caller.isStranger && !verdict.startsWith("403") ? MISDIRECTED : verdict;
}

export const GATEWAYS = {
  HTTP: {
    carries: () => true,
    verdict: (caller, name, { verdictOn }) => verdictOn?.(caller) ?? caller.verdict(name),
    send: (_, calls) => Promise.all(calls.map(overHttp)),
  },
  "the tenant's socket": {
    carries: travelsInFrames,
    verdict: amongOthers,
    async send({ world }, calls) {
      const socket = await openSocket(world);
      const answers = await inFrames(calls, (frame) => socket.ask(...frame));
      socket.webSocket.close(1000);
      return answers.map(framedAnswer);
    },
  },
  "the tenant's batch": {
    carries: travelsInFrames,
    // A call with no token has the batch's.
    verdict: (caller, name) => (caller.token ? amongOthers(caller, name) : ALLOWED),
    send: ({ tenant }, calls) => inFrames(calls, (frame) => inBatch(frame, { token: tenant.key })),
  },
  "a batch of the caller's own": {
    carries: travelsInFrames,
    verdict(caller, name) {
      const atDoor = caller.verdict("calls.batch");
      if (![ALLOWED, ELSEWHERE, ENDED, NOT_HOLDER].includes(atDoor)) return atDoor;
      return travelsInFrames(name) ? caller.verdict(name) : MISDIRECTED;
    },
    send(_, calls) {
      const [{ token, attempt } = {}] = calls;
      const bare = calls.map((call) => ({ ...call, token: undefined, attempt: undefined }));
      return inFrames(bare, (frame) => inBatch(frame, { token, attempt }));
    },
  },
};
