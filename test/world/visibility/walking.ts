import { everyItem, isRefusal } from "../../../src/client/index.ts";
import { catalogue } from "../../../src/protocol/catalogue.ts";
import { limits } from "../../../src/protocol/limits.ts";
import { clientFor, fetchService, URL } from "../../harness.ts";

/** Fields that are always set, so as to be shown the most. */
const WIDEST = { tokens: limits.briefTokens, history: true, unverified: true };

/** Fields that could only take from an answer. */
const NARROWING =
  "after before latest assignee cursor limit wait state status stale kind types role parent prefix subject direction depth period samples seed".split(
    " ",
  );

/** Every value to try in a field. A field that is new to the catalogue needs a line here. */
function valuesOf(operation, field, known) {
  const { tasks, runs, findings, disputes, messages, attempts: logs, tenantKeys: keys } = known;
  const ids = {
    tasks,
    effects: tasks,
    runs,
    findings,
    disputes,
    messages,
    logs,
    brief: logs,
    keys,
    rooms: known.rooms,
    exchanges: runs,
    erasures: ["er_none"],
    exports: ["x_none"],
  };
  const values = {
    id: ids[operation.split(".")[0]],
    name: known.names,
    partner: ["acme"],
    task: tasks,
    run: runs,
    agent: known.agents,
    path: known.paths,
    key: known.keys,
    scope: known.scopes,
    query: known.queries,
    ref: known.refs,
    version: [1],
    number: [1],
    checksums: [true],
  }[field];
  if (!values) throw new Error(`The walk has no values for ${field} of ${operation}.`);
  return values;
}

/** Every combination of the required fields, alone and with each value of each optional one. */
function inputsOf(operation, known) {
  let required = [{}];
  const optional = [{}];
  for (const [field, schema] of Object.entries(catalogue[operation].input.shape)) {
    if (NARROWING.includes(field)) continue;
    const values = field in WIDEST ? [WIDEST[field]] : valuesOf(operation, field, known);
    const choices = values.map((value) => ({ [field]: value }));
    if (field in WIDEST || !schema.safeParse(undefined).success)
      required = combined(required, choices);
    else optional.push(...choices);
  }
  return combined(required, optional);
}

const combined = (some, others) => some.flatMap((one) => others.map((two) => ({ ...one, ...two })));

async function answerTo(client, operation, input) {
  const { bytes, output } = catalogue[operation];
  if (bytes) {
    const reply = await client.artifacts.get(input);
    return [[...reply.headers], await reply.text()];
  }
  const call = (page) => client.call(operation, page);
  return output.shape?.items ? Array.fromAsync(everyItem(call, input)) : call(input);
}

async function replyTo(client, route, input) {
  try {
    return { route, isAnswer: true, text: JSON.stringify(await answerTo(client, route, input)) };
  } catch (error) {
    if (!isRefusal(error) || error.status >= 500 || error.code === "invalid_input") throw error;
    // A refusal may repeat what was asked.
    const withoutEcho = (text, asked) => text.replaceAll(asked, "");
    const asked = Object.values(input).filter((value) => typeof value === "string");
    return {
      route,
      text: asked.reduce(withoutEcho, JSON.stringify({ ...error.problem, requestId: undefined })),
    };
  }
}

async function sentEvents(token, last) {
  const headers = { accept: "text/event-stream", authorization: `Bearer ${token}` };
  const hangUp = new AbortController();
  const url = `${URL}/v1/worlds/main/events`;
  const { body } = await fetchService(url, { headers, signal: hangUp.signal });
  let text = "";
  for await (const chunk of body.pipeThrough(new TextDecoderStream())) {
    text += chunk;
    if (text.includes(last)) break;
  }
  hangUp.abort();
  return text;
}

async function socketEvents(world, token, last) {
  const headers = { upgrade: "websocket" };
  const { webSocket } = await world.http("GET", "/events", { token, headers });
  const { promise, resolve } = Promise.withResolvers();
  let text = "";
  webSocket.addEventListener("message", ({ data }) => {
    text += data;
    if (text.includes(last)) webSocket.close(1000);
  });
  webSocket.addEventListener("close", () => resolve(text));
  webSocket.accept();
  return promise;
}

/** All that one token is told, by every route. */
export async function walk(world, token, operations, known) {
  const client = clientFor(token);
  const replies = [];
  for (const operation of operations) {
    const inputs = inputsOf(operation, known);
    replies.push(...(await Promise.all(inputs.map((input) => replyTo(client, operation, input)))));
  }
  replies.push(await replyTo(client, "artifacts.list", { prefix: "scratch/" }));
  const lines = { accept: "application/x-ndjson" };
  const exported = await world.http("GET", "/me/trajectory", { token, headers: lines });
  replies.push({
    route: "JSON Lines",
    text: new TextDecoder().decode(await exported.arrayBuffer()),
  });
  for (const run of known.runs) {
    const headers = { accept: "text/markdown" };
    const reply = await world.http("GET", `/runs/${run}/report`, { token, headers });
    replies.push({ route: "the Markdown report", text: await reply.text() });
  }
  replies.push({ route: "SSE", text: await sentEvents(token, known.lastSubject) });
  replies.push({ route: "a socket", text: await socketEvents(world, token, known.lastSubject) });
  return replies;
}
