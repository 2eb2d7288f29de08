import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect } from "vitest";
import { poolAddress } from "../../src/kernel/pools.ts";
import { queryIn, ringDue } from "../harness.ts";

async function objectsOf({ world, tenant, pool }) {
  const agents = await world.query("SELECT id, name FROM members WHERE has_object");
  const rooms = await world.query("SELECT id FROM rooms");
  return [
    ["world", world.stub],
    ["tenant", tenant.stub],
    ["pool", env.POOLS.getByName(poolAddress(tenant.id, pool.id))],
    ...agents.map(({ id, name }) => [`agent ${name}`, world.agentStub(id)]),
    ...rooms.map(({ id }) => [`room ${id}`, env.ROOMS.getByName(`${world.id}/${id}`)]),
  ];
}

const tablesOf = (stub) =>
  runInDurableObject(stub, (_, { storage: { sql } }) =>
    sql
      .exec("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_*'")
      .toArray()
      .map(({ name }) => [name, JSON.stringify([...sql.exec(`SELECT * FROM "${name}"`).raw()])]),
  );

/** Every table of each of the scene's objects, and its files in R2, each as one text. */
async function contentsOf(scene) {
  const contents = new Map();
  for (const [object, stub] of await objectsOf(scene))
    for (const [table, rows] of await tablesOf(stub)) contents.set(`${object}: ${table}`, rows);
  const { objects } = await env.ARTIFACTS.list({ prefix: `${scene.tenant.id}/${scene.world.id}/` });
  return contents.set("R2", objects.map(({ key, etag }) => key + etag).join());
}

/** Waits until the scene's objects have no more to tell each other. */
export async function quiet({ world, tenant }) {
  const isSending = async (stub) =>
    (await queryIn(stub, "SELECT 1 FROM outbox WHERE due_at IS NOT NULL")).length > 0;
  const isBusy = async () => {
    await ringDue(tenant.stub);
    await world.settle();
    return (await isSending(tenant.stub)) || isSending(world.stub);
  };
  await expect.poll(isBusy, { interval: 5 }).toBe(false);
}

/** Gives a way to list the tables that have changed since, and the requests that have gone out. */
export async function watch(scene) {
  await quiet(scene);
  // Usage is collected some minutes after a write, which on a slow machine could be meanwhile.
  await queryIn(
    scene.tenant.stub,
    "UPDATE timers SET due_at = due_at + 3600000 WHERE kind = 'usage'",
  );
  const [before, sent] = [await contentsOf(scene), scene.outbound.length];
  return async () => {
    const after = await contentsOf(scene);
    const places = new Set([...before.keys(), ...after.keys()]);
    const changed = [...places].filter((place) => before.get(place) !== after.get(place));
    return { changed, outbound: scene.outbound.slice(sent) };
  };
}
