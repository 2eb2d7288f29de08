import { z } from "zod";
import { LEGACY_PARAMS, PARAMS } from "../../src/gateways/a2a/params.ts";
import { travelsInFrames } from "../../src/protocol/calls.ts";
import { catalogue } from "../../src/protocol/catalogue.ts";
import { hasJsonBody, isWrite, pathFields } from "../../src/protocol/operation.ts";
import { declarations } from "../../src/protocol/tools/declarations.ts";
import { callFields } from "../../src/protocol/tools/definitions.ts";
import { messageOf } from "../a2a.ts";
import { exampleOf } from "../catalogue/examples.ts";
import { EVIDENCE, HOOK, NAME, PATH } from "../catalogue/scene.ts";
import { jsonOf } from "./damage.ts";
import {
  asTool,
  byHttp,
  byRpc,
  bySocket,
  frameOf,
  inBatch,
  post,
  requestFor,
  rpcOf,
  withoutWait,
} from "./gateways.ts";
import { plainest, publishedSchema } from "./places.ts";

// A target is anything that takes an input: `{ name, parser, schema, input, ways }`. Each of its
// `ways` sends one. `isText` says where a way sends a field as text, in which a value loses its
// type, and `another` replaces what an accepted call has used up.

/** Every tool call, a refused one too, is logged and renews its lease. */
const ATTENDING =
  /log_lines|^UPDATE attempts SET (progressed_at|expires_at)|^UPDATE tasks SET due_at/;

/** The writes that a refusal may keep. A bad line of an archive ends its whole import. */
const MAY_KEEP = { "tools.call": ATTENDING, "imports.append": /./, "imports.finish": /./ };

/** An odd input that is taken must still come back in the published form. */
function withMisfit({ output, bytes }, outcome) {
  if (outcome.refusal || bytes === "reply") return outcome;
  return { ...outcome, misfit: output.safeParse(JSON.parse(outcome.text)).error?.issues[0] };
}

/** The example again, with a record and a name that are not used up. Some can be made only once. */
async function again(example, { scene, examples }) {
  const made = new Map(examples.map((one) => [one.name, one]));
  const { input, token } = await exampleOf(example.name, scene, made).catch(() => example);
  const name = input.name === "fresh" && { name: `fresh-${crypto.randomUUID().slice(0, 8)}` };
  return { input: { ...withoutWait(input), ...name }, token };
}

function operationTarget(example, trial) {
  const { tenant } = trial.scene;
  const input = withoutWait(example.input);
  const another = isWrite(catalogue[example.name]) ? () => again(example, trial) : undefined;
  const operation = catalogue[example.name];
  const call = (input, token = example.token) => ({ ...example, input, token });
  const ways = {
    http: async (...sent) => withMisfit(operation, await byHttp(requestFor(call(...sent)))),
  };
  // A batch is answered 200, with its calls' own refusals inside.
  if (example.name === "calls.batch") ways.http = (input) => inBatch(example.token, jsonOf(input));
  if (example.name === "tools.call") ways.http = (...sent) => asTool(requestFor(call(...sent)));
  if (travelsInFrames(operation)) {
    ways.batch = (...sent) => inBatch(tenant.key, frameOf(call(...sent)));
    ways.socket = (...sent) => bySocket(tenant.key, frameOf(call(...sent)));
  }
  const isText = (way, [field]) =>
    way === "http" && (!hasJsonBody(operation) || pathFields(operation).includes(field));
  const mayKeep = MAY_KEEP[example.name];
  return {
    name: example.name,
    parser: operation.input,
    schema: publishedSchema(operation.input),
    input,
    ways,
    isText,
    mayKeep,
    another,
  };
}

function toolTarget([name, { fields, attempt }], scene) {
  const parser = z.strictObject({ ...fields, ...callFields.shape });
  const schema = publishedSchema(parser);
  const known = {
    path: PATH,
    ref: `artifact://${PATH}`,
    evidence: EVIDENCE,
    plan: NAME,
    to: "cat",
  };
  const named = { ...known, task: scene.task, finding: scene.finding.id };
  // A message needs a recipient or something to reply to, which its schema cannot say.
  const input = { ...plainest(schema), ...(name === "send_message" && { to: named.to }) };
  for (const field in input) input[field] = named[field] ?? input[field];
  // These may end their attempt, so each call has a new one.
  const tokenFor = async () =>
    attempt === "never" ? scene.ann.token : (await scene.newAttempt()).token;
  const ways = {
    tool: (input, token) =>
      asTool(post("/v1/worlds/main/tools", token, jsonOf({ name, arguments: input }))),
    mcp: (input, token) =>
      byRpc(post("/mcp", token, rpcOf("tools/call", { name, arguments: input }))),
  };
  return {
    name,
    parser,
    schema,
    input,
    ways,
    tokenFor,
    another: async () => ({ token: await tokenFor() }),
    mayKeep: ATTENDING,
  };
}

function a2aTarget([name, params], version, { partner, exchange }) {
  const schema = publishedSchema(params);
  const isLegacy = version === "0.3";
  const message = isLegacy
    ? messageOf([{ kind: "text", text: "Hello" }], { role: "user" })
    : messageOf("Hello");
  const configuration = isLegacy ? { blocking: false } : { returnImmediately: true };
  const known = {
    id: exchange.id,
    taskId: exchange.id,
    url: HOOK,
    pushNotificationConfig: { url: HOOK },
    message,
    configuration,
  };
  const input = Object.fromEntries(
    Object.entries(known).filter(([field]) => field in schema.properties),
  );
  const { pathname } = new URL(partner.url);
  const send = (params) => {
    // A repeated id would get the first answer.
    const body = rpcOf(name, params).replace(message.messageId, crypto.randomUUID());
    return byRpc(post(pathname, partner.token, body, { "a2a-version": version }));
  };
  return { name, parser: params, schema, input, ways: { a2a: send }, isLenient: true };
}

/** These hold their reply open, and take the same input as a method that does not. */
const STREAMS = /stream|subscribe/i;

/** Every tool, A2A method and operation, in an order in which the scene lasts. */
export function targetsIn({ scene, examples }) {
  const methods = (all, version) =>
    Object.entries(all)
      .filter(([name]) => !STREAMS.test(name))
      .map((one) => a2aTarget(one, version, scene));
  return [
    ...methods(PARAMS, "1.0"),
    ...methods(LEGACY_PARAMS, "0.3"),
    ...Object.entries(declarations).map((one) => toolTarget(one, scene)),
    ...examples.map((one) => operationTarget(one, { scene, examples })),
  ];
}
