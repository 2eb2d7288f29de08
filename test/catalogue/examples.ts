import { catalogue, operationNames } from "../../src/protocol/catalogue.ts";
import { fieldsOf } from "../../src/protocol/fields.ts";
import { overrides } from "./overrides.ts";
import { EVIDENCE, NAME, PATH } from "./scene.ts";

/** The record that an `id` names, by the part of the route before it. */
const idsIn = (scene) => ({
  tasks: scene.task,
  runs: scene.run.id,
  attempts: scene.attempt.id,
  findings: scene.finding.id,
  disputes: scene.dispute.id,
  messages: scene.message.id,
  rooms: scene.room.id,
  exchanges: scene.exchange.id,
  erasures: scene.erasure.id,
  keys: "k_1",
});

/** A value for a required field: a record of the scene if it names one, else the plainest that its schema takes. */
function fill({ name, type, schema }, { path }, scene) {
  const named = {
    id: idsIn(scene)[/(\w+)\/\{id\}/.exec(path)?.[1]],
    name: path.startsWith("/v1/tenants/") ? scene.tenant.name : NAME,
    agent: path.includes("/hosting/") ? "hosted" : "ann",
    ...{ key: NAME, plan: NAME, path: PATH, ref: scene.finding.id, evidence: EVIDENCE },
  };
  if (name in named) return named[name];
  return schema.enum?.[0] ?? { text: "Example", number: schema.minimum, boolean: true }[type];
}

export async function exampleOf(name, scene, made) {
  const operation = catalogue[name];
  const required = fieldsOf(operation).filter((field) => field.required);
  const { token, ...given } = (await overrides[name]?.(scene, made)) ?? {};
  const filled = required.map((field) => [field.name, fill(field, operation, scene)]);
  const input = { ...Object.fromEntries(filled), ...given };
  const { error } = operation.input.safeParse(input);
  if (error) throw error;
  const kind = operation.callers.includes("member") ? "member" : operation.callers[0];
  const bytes = operation.bytes === "request" ? "Example" : undefined;
  return { name, input, bytes, token: token ?? scene.tokens[kind] };
}

/** Each of these would spoil the examples before it, and those with DELETE come before them all. */
const LAST = [
  ...["pools.rotate", "pools.delete", "partners.revoke", "rooms.close", "erasures.create"],
  ...["worlds.stop", "worlds.resume", "me.transition", "worlds.delete"],
  ...["tenants.delete", "tenants.deletion"],
];

function turnOf({ name }) {
  if (LAST.includes(name)) return 3 + LAST.indexOf(name);
  return { GET: 0, DELETE: 2 }[catalogue[name].method] ?? 1;
}

/**
 * A call `{ name, input, bytes, token }` for every operation, which succeeds on the scene. They are
 * in an order in which all do, and the last ones delete the world and its tenant.
 */
export async function examplesFor(scene) {
  const made = new Map();
  for (const name of operationNames) {
    const example = await exampleOf(name, scene, made).catch((cause) => {
      throw new Error(`${name} has no valid input; give it one in overrides.ts. ${cause}`);
    });
    made.set(name, example);
  }
  await scene.world.settle();
  return [...made.values()].sort((one, other) => turnOf(one) - turnOf(other));
}
