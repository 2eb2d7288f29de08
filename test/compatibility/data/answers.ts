import { createHash } from "node:crypto";
import { isRefusal } from "../../../src/client/index.ts";
import { catalogue, operationNames } from "../../../src/protocol/catalogue.ts";
import { fieldsOf } from "../../../src/protocol/fields.ts";

/** Views that are worked out when asked for, which a later release may word or weigh otherwise. */
const DERIVED = [
  ...["me.get", "me.resume", "tasks.why", "brief.get", "records.search", "runs.report"],
  ...["runs.measures", "worlds.measures", "worlds.size", "worlds.verify", "tools.list"],
];

/** Those of the operator, a partner, an export and a deletion are asked by the story, if at all. */
export const READS = operationNames.filter((name) => {
  const { method, callers } = catalogue[name];
  const isOfInsiders = callers.includes("tenant") || callers.includes("member");
  return method === "GET" && isOfInsiders && name !== "exports.read" && !DERIVED.includes(name);
});

/** Cursors and tokens may be written otherwise, if the old ones are taken. The rest go by the clock. */
const FLEETING = ["cursor", "token", "present", "upTo"];

const each = (list, inputOf) => (items) => items(list).map(inputOf);
const byId = (list) => each(list, ({ id }) => ({ id }));
const byName = (list) => each(list, ({ name }) => ({ name }));
const byPath = each("artifacts.list", ({ path }) => ({ path }));
const byKey = each("state.list", ({ key, scope }) => ({ key, scope }));

/** The inputs for a read that names a record, by its name or else the part of its route before the record. */
const INPUTS = {
  ...Object.fromEntries(
    ["keys", "runs", "tasks", "findings", "disputes", "rooms", "erasures"].map((group) => [
      group,
      byId(`${group}.list`),
    ]),
  ),
  ...Object.fromEntries(
    ["plans", "schedules", "webhooks", "pools", "templates", "partners", "remotes"].map((group) => [
      group,
      byName(`${group}.list`),
    ]),
  ),
  agents: each("agents.list", ({ id }) => ({ agent: id })),
  hosting: each("agents.list", ({ id }) => ({ agent: id })),
  attempts: byId("tasks.attempts"),
  messages: byId("messages.inbox"),
  memory: each("memory.list", ({ key }) => ({ key })),
  state: byKey,
  "state-versions": byKey,
  "artifact-versions": byPath,
  "artifacts.list": () => [{}, { prefix: "scratch/" }],
  "artifacts.get": (items) => [
    ...byPath(items),
    ...items("artifacts.versions").map(({ path, version }) => ({ path, version })),
  ],
  "exchanges.list": each("partners.list", ({ name }) => ({ partner: name })),
  exchanges: byId("exchanges.list"),
  "records.provenance": each("findings.list", ({ id }) => ({ ref: `finding://${id}` })),
  "events.list": () => [{ limit: 1000 }],
};

const inputsFor = (name) =>
  INPUTS[name] ?? INPUTS[/([\w-]+)\/\{(?!world)/.exec(catalogue[name].path)?.[1]];
const needsInput = (name) => fieldsOf(catalogue[name]).some((field) => field.required);

/** Lists come before the reads of what they list. */
const turnOf = (name) => {
  if (!needsInput(name)) return 0;
  return ["tasks.attempts", "artifacts.versions", "exchanges.list"].includes(name) ? 1 : 2;
};

/** Makes the call that `{ world, token, name, input, idempotencyKey }` stands for. */
async function send(server, { world, token, name, input, idempotencyKey }) {
  const client = server.client.with({ world, token, retryFor: "0s" });
  if (name === "artifacts.put") return client.artifacts.put(input, { idempotencyKey });
  if (name !== "artifacts.get") return client.call(name, input, { idempotencyKey });
  const bytes = await (await client.artifacts.get(input)).bytes();
  return { size: bytes.length, sha256: createHash("sha256").update(bytes).digest("hex") };
}

/** The part of an answer that must last. The server's port is not the same twice. */
function lasting(server, output) {
  const text = JSON.stringify(output, (key, value) => (FLEETING.includes(key) ? undefined : value));
  return JSON.parse(text.replaceAll(server.url, "ORIGIN"));
}

export const answerTo = async (server, call) => lasting(server, await send(server, call));

/** Every read of the catalogue that `caller` may make, of every record that it can list. */
export async function readEverything(server, caller, names = READS) {
  const answers = [];
  const items = (list) =>
    answers
      .filter(({ name, input }) => name === list && !input.cursor)
      .flatMap(({ output }) => output.items);

  for (const name of names.toSorted((one, other) => turnOf(one) - turnOf(other))) {
    const isPaged = fieldsOf(catalogue[name]).some((field) => field.name === "cursor");
    let hasCursor = false;
    for (const given of inputsFor(name)?.(items) ?? (needsInput(name) ? [] : [{}])) {
      // Without a limit, a page ends at a count of tokens, which new fields would use up.
      const call = { ...caller, name, input: isPaged ? { limit: 100, ...given } : given };
      const output = await answerTo(server, call).catch((error) => {
        if (!isRefusal(error) || ![403, 404].includes(error.status)) throw error;
      });
      if (output) answers.push({ ...call, output });
      if (hasCursor || !(output?.items?.length > 1)) continue;
      const { cursor } = await send(server, { ...call, input: { ...given, limit: 1 } });
      const next = { ...call, input: { ...given, limit: 2, cursor } };
      answers.push({ ...next, output: await answerTo(server, next) });
      hasCursor = true;
    }
  }
  return answers;
}
