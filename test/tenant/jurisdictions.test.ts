import { env } from "cloudflare:workers";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { SKILL } from "../a2a.ts";
import {
  claim,
  clientFor,
  codeOf,
  fetchService,
  newWorld,
  operator,
  queryIn,
  refusal,
  ringDue,
  skip,
  URL,
} from "../harness.ts";
import { realJurisdiction } from "../jurisdictions.ts";

beforeEach(() => {
  env.ARTIFACTS_EU = env.SPARE_BUCKET;
});
afterEach(() => {
  delete env.ARTIFACTS_EU;
});

const create = (jurisdiction, name = crypto.randomUUID(), options = {}) =>
  operator.tenants.create({ name, jurisdiction }, options);

async function placesOf(namespace, address) {
  const holds = async (space) =>
    (await queryIn(space.getByName(address), "SELECT 1 FROM sqlite_master")).length > 0;
  const [anywhere, eu] = [await holds(namespace), await holds(namespace.jurisdiction("eu"))];
  return [...(anywhere ? ["anywhere"] : []), ...(eu ? ["eu"] : [])];
}

const keysIn = async (bucket, { id }) => (await bucket.list({ prefix: `${id}/` })).objects;

async function european(charter) {
  const tenant = await create("eu");
  const admin = clientFor(tenant.key);
  const world = await admin.worlds.create({ name: "main", ...charter });
  const { id, token } = await admin.agents.create({ name: "ann", role: "worker" });
  return { tenant, admin, world, ann: Object.assign(clientFor(token), { id }) };
}

test("workerd has no jurisdictions, which is why these tests stand in for them", () => {
  expect(() => realJurisdiction.call(env.WORLDS, "eu")).toThrow("not implemented");
});

test("a tenant's object, worlds, agents, rooms and bytes are in its jurisdiction, and nowhere else", async () => {
  const { tenant, admin, world, ann } = await european();
  await admin.agents.create({ name: "bob", role: "worker" });
  await admin.tasks.create({ title: "x", contract: { artifacts: ["shared/a.md"] } });
  const attempt = await claim(ann);
  await attempt.put("shared/a.md", "Bonjour");
  expect((await attempt.submit()).state).toBe("completed");
  await ann.artifacts.put({ path: "scratch/b.md", body: "Hallo" });
  const room = await admin.rooms.create({ purpose: "Talk", members: ["ann", "bob"] });
  await ann.rooms.say({ id: room.id, content: "Ciao" });

  expect(tenant.jurisdiction).toBe("eu");
  expect(await admin.artifacts.text("shared/a.md")).toBe("Bonjour");
  expect((await ann.rooms.messages({ id: room.id })).items).toMatchObject([{ content: "Ciao" }]);
  expect(await placesOf(env.TENANTS, tenant.name)).toEqual(["eu"]);
  expect(await placesOf(env.WORLDS, `${tenant.id}/main`)).toEqual(["eu"]);
  expect(await placesOf(env.AGENTS, `${world.id}/${ann.id}`)).toEqual(["eu"]);
  expect(await placesOf(env.ROOMS, `${world.id}/${room.id}`)).toEqual(["eu"]);
  expect(await keysIn(env.ARTIFACTS_EU, tenant)).toHaveLength(2);
  expect(await keysIn(env.ARTIFACTS, tenant)).toEqual([]);

  await admin.agents.retire({ agent: "ann" });
  await expect.poll(() => keysIn(env.ARTIFACTS_EU, tenant)).toHaveLength(1);
});

test("an agent's alarm finds its world there", async () => {
  const { world, ann } = await european();
  await ann.me.sleep({ until: "1h" });
  await expect.poll(() => placesOf(env.AGENTS, `${world.id}/${ann.id}`)).toEqual(["eu"]);
  skip("1h");
  await ringDue(env.AGENTS.jurisdiction("eu").getByName(`${world.id}/${ann.id}`));
  expect((await ann.me.wake({ wait: "20s" })).wake).toBeTruthy();
});

test("a pool is there too, and hears of work", async () => {
  const { tenant, admin } = await european();
  const pool = await admin.pools.create({ name: "fleet", roles: ["worker"] });
  await admin.tasks.create({ title: "x", role: "worker" });
  const { world } = await clientFor(pool.token).pools.claim({ name: "fleet", wait: "20s" });
  expect(world).toBe("main");
  expect(await placesOf(env.POOLS, `${tenant.id}/${pool.id}`)).toEqual(["eu"]);
});

test("a world that is imported goes there, and deleting the tenant empties its bucket and frees its name", async () => {
  const source = await newWorld();
  await source.admin.artifacts.put({ path: "shared/a.md", body: "Hej" });
  const tenant = await create("eu");
  const admin = clientFor(tenant.key);
  await admin.worlds.import({ archive: source.admin.worlds.export() });
  expect(await admin.artifacts.text("shared/a.md")).toBe("Hej");
  expect(await placesOf(env.WORLDS, `${tenant.id}/main`)).toEqual(["eu"]);
  expect(await keysIn(env.ARTIFACTS, tenant)).toEqual([]);

  const { name } = tenant;
  expect((await operator.tenants.delete({ name, confirm: name, wait: "20s" })).state).toBe(
    "deleted",
  );
  expect(await keysIn(env.ARTIFACTS_EU, tenant)).toEqual([]);
  expect((await create(undefined, name)).jurisdiction).toBeNull();
  expect(await codeOf(admin.worlds.list())).toBe("token_revoked");
});

test("a tenant that names none is in none", async () => {
  const tenant = await create();
  await clientFor(tenant.key).worlds.create({ name: "main" });
  expect(tenant.jurisdiction).toBeNull();
  expect(await placesOf(env.TENANTS, tenant.name)).toEqual(["anywhere"]);
  expect(await placesOf(env.WORLDS, `${tenant.id}/main`)).toEqual(["anywhere"]);
});

test("a name is one tenant's across jurisdictions, even in a race", async () => {
  for (const [first, second] of [
    ["eu", undefined],
    [undefined, "eu"],
  ]) {
    const { name } = await create(first);
    expect(await codeOf(create(second, name.toUpperCase()))).toBe("name_taken");
  }
  const name = crypto.randomUUID();
  const race = await Promise.allSettled(
    ["eu", undefined, "eu", undefined].map((one) => create(one, name)),
  );
  expect(race.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
  expect(await placesOf(env.TENANTS, name)).toHaveLength(1);
});

test("its creation can be repeated, and it is found by its name alone (G2)", async () => {
  const again = () => create("eu", "repeated", { idempotencyKey: "k" });
  expect((await again()).id).toBe((await again()).id);

  const { tenant } = await european({ skills: [SKILL] });
  const { key } = await operator.tenants.issueKey({ name: tenant.name });
  expect((await clientFor(key).worlds.list()).items).toHaveLength(1);
  const card = await fetchService(`${URL}/a2a/${tenant.name}/main/.well-known/agent-card.json`);
  expect((await card.json()).skills).toMatchObject([{ id: SKILL.id }]);
});

test("a jurisdiction with no bucket is refused, and the name stays free", async () => {
  const name = crypto.randomUUID();
  expect(await refusal(create("us", name))).toMatchObject({
    status: 422,
    offered: ["eu"],
    detail: expect.stringContaining("ARTIFACTS_US"),
  });
  expect(await codeOf(create("mars", name))).toBe("invalid_input");
  expect((await create("eu", name)).name).toBe(name);
});

test("if its bucket is unbound, a tenant is refused and not served from elsewhere", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  const { admin } = await european();
  delete env.ARTIFACTS_EU;
  for (const call of [() => admin.worlds.list(), () => admin.tasks.create({ title: "x" })])
    expect(await refusal(call())).toMatchObject({
      code: "not_configured",
      detail: expect.stringContaining("ARTIFACTS_EU"),
    });
});
