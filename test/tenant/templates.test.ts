import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { Webhook } from "standardwebhooks";
import { describe, expect, test, vi } from "vitest";
import { codeOf, newTenant, newWorld, queryIn, range, refusal, skip } from "../harness.ts";

const review = (title) => ({ inputs: { pr: "integer" }, tasks: [{ key: "read", title }] });
const LOOSE = { key: "a", title: "A", dependsOn: ["nope"] };
const FIRST = {
  name: "customer",
  goal: "Review.",
  rules: ["Be kind."],
  plans: { review: review("Read") },
};

async function followed(count = 1) {
  const tenant = await newTenant();
  const { admin } = tenant;
  await admin.templates.put(FIRST);
  const worlds = range(count).map((n) => admin.with({ world: `w${n}` }));
  await Promise.all(
    worlds.map(({ world }) => admin.worlds.create({ name: world, template: "customer" })),
  );
  async function change(fields) {
    await admin.templates.put({ ...FIRST, ...fields });
    return admin.templates.get({ name: "customer", wait: "30s" });
  }
  return { tenant, admin, worlds, world: worlds[0], change };
}

test("a world is made from a template in one call, which can be repeated", async () => {
  const { admin, world } = await followed();
  const made = await world.worlds.get();
  expect(made).toMatchObject({
    goal: "Review.",
    template: { name: "customer", version: 1, overrides: [] },
  });
  expect(await admin.worlds.create({ name: "W0", template: "customer" })).toEqual(made);
  expect(await codeOf(admin.worlds.create({ name: "w0" }))).toBe("name_taken");
  expect(
    (await refusal(admin.worlds.create({ name: "w1", template: "custmer" }))).detail,
  ).toContain('"customer"');
  expect((await admin.templates.put(FIRST)).version).toBe(1);
});

test("one call changes more worlds than go out at once, and a run in flight keeps its plan", async () => {
  const { worlds, world, change } = await followed(30);
  const start = async () =>
    (await world.runs.create({ plan: "review", inputs: { pr: 1 } })).tasks.read;
  const before = await start();
  expect(
    await change({ goal: "Review well.", plans: { review: review("Read twice") } }),
  ).toMatchObject({ version: 2, worlds: 30, behind: 0 });
  for (const one of worlds) expect((await one.worlds.get()).goal).toBe("Review well.");
  const titles = [before, await start()].map(async (id) => (await world.tasks.get({ id })).title);
  expect(await Promise.all(titles)).toEqual(["Read", "Read twice"]);
});

test("what a world sets itself stays, until it is told to follow afresh", async () => {
  const { admin, world, change } = await followed();
  const own = admin.with({ world: "own" });
  await admin.worlds.create({ name: "own", template: "customer", goal: "Ours." });
  await world.worlds.update({ rules: ["Be brief."] });
  await change({ goal: "New.", rules: ["New."], plans: {} });
  expect(await own.worlds.get()).toMatchObject({ goal: "Ours.", rules: ["New."] });
  expect(await world.worlds.get()).toMatchObject({ goal: "New.", rules: ["Be brief."] });
  expect((await world.plans.list()).items).toEqual([]);

  expect((await world.templates.follow({ name: "customer" })).rules).toEqual(["New."]);
  expect(await codeOf(admin.templates.delete({ name: "customer" }))).toBe("wrong_state");
  for (const one of [world, own]) expect((await one.templates.unfollow()).template).toBeNull();
  await change({ goal: "Later." });
  await admin.templates.delete({ name: "customer" });
  expect((await world.worlds.get()).goal).toBe("New.");
});

test("a template with a faulty plan is refused whole, and leaves nothing behind", async () => {
  const { tenant, admin } = await followed();
  const plans = { review: { tasks: [LOOSE] } };
  expect((await refusal(admin.templates.put({ ...FIRST, plans }))).errors[0].field).toMatch(
    /^plans\.review\.tasks/,
  );
  expect((await admin.templates.get({ name: "customer" })).version).toBe(1);
  const stage = env.WORLDS.getByName(`${tenant.id}//rehearsal`);
  expect(await queryIn(stage, "SELECT name FROM sqlite_master WHERE name NOT GLOB '_*'")).toEqual(
    [],
  );
});

test("a world that cannot take a version is named, holds up no other, and takes it once it can", async () => {
  const { admin, worlds, world, change } = await followed(2);
  await world.agents.create({ name: "ada", role: "poet" });
  const roles = { worker: {} };
  await admin.templates.put({ ...FIRST, roles });
  await expect
    .poll(() => admin.templates.get({ name: "customer" }))
    .toMatchObject({
      behind: 1,
      problems: [{ world: "w0", detail: expect.stringContaining('"poet"') }],
    });
  expect((await worlds[1].worlds.get()).template.version).toBe(2);
  expect((await refusal(world.templates.follow({ name: "customer" }))).detail).toContain('"poet"');
  await world.agents.retire({ agent: "ada" });
  expect(await change({ roles })).toMatchObject({ version: 2, behind: 0, problems: [] });
});

test("a version that is put while the last is on its way reaches every world", async () => {
  const { tenant, admin, world } = await followed();
  const held = Promise.withResolvers();
  const stub = env.WORLDS.getByName(`${tenant.id}/w0`);
  await runInDurableObject(stub, ({ host }) => void host.whilePaused(() => held.promise));
  await admin.templates.put({ ...FIRST, goal: "Second." });
  await admin.templates.put({ ...FIRST, goal: "Third." });
  await runInDurableObject(stub, () => held.resolve());
  await expect.poll(async () => (await world.worlds.get()).goal).toBe("Third.");
});

test("a quota that is used up keeps no plan from being stored", async () => {
  const { admin, world, change } = await followed();
  await admin.quotas.set({ perDay: { runs: 1 } });
  await world.tasks.create({ title: "The last today" });
  await world.plans.put({ name: "own", ...review("Read") });
  expect(await codeOf(world.plans.put({ name: "bad", tasks: [LOOSE] }))).toBe("unacceptable");
  expect((await change({ plans: { review: review("Read twice") } })).behind).toBe(0);
});

test("a world opens though a plan of its template could no longer start", async () => {
  const { admin } = await newTenant();
  const deadline = new Date(Date.now() + 3_600_000).toISOString();
  await admin.templates.put({ ...FIRST, plans: { review: { ...review("Read"), deadline } } });
  skip("2h");
  expect((await admin.worlds.create({ name: "w", template: "customer" })).goal).toBe("Review.");
});

describe("the tenant's webhook", () => {
  const HOOK = { url: "https://backend.example.com/hook", events: ["run.ended"] };

  async function hooked(statusOf = () => 204) {
    const world = await newWorld();
    const { secret } = await world.admin.tenantWebhook.put(HOOK);
    const received = [];
    vi.spyOn(globalThis, "fetch").mockImplementation(async (_, { body, headers }) => {
      received.push(new Webhook(secret).verify(body, headers).data);
      return new Response(null, { status: statusOf() });
    });
    await expect.poll(async () => (await world.admin.tenantWebhook.get()).state).toBe("active");
    const end = async (client, metadata) =>
      client.tasks.cancel({ id: (await client.tasks.create({ title: "x", metadata })).id });
    return { ...world, secret, received, end };
  }

  test("gets signed events from worlds old and new, with the world and the run's metadata", async () => {
    const { admin, secret, received, end } = await hooked();
    await admin.worlds.create({ name: "Later" });
    await end(admin, { pr: 1 });
    await end(admin.with({ world: "later" }), { pr: 2 });
    await expect
      .poll(() => received.map(({ world, metadata }) => `${world} ${metadata.pr}`).sort())
      .toEqual(["Later 2", "main 1"]);
    expect((await admin.tenantWebhook.put(HOOK)).secret).toBe(secret);
    expect(await codeOf(admin.webhooks.delete({ name: "tenant" }))).toBe("name_taken");
    await admin.tenantWebhook.delete();
    await expect.poll(async () => (await admin.webhooks.list()).items).toEqual([]);
  });

  test("is resent from every world that had given up", async () => {
    const statuses = [410, 204];
    const { admin, received, end } = await hooked(() => statuses.shift());
    await end(admin);
    await expect.poll(async () => (await admin.webhooks.list()).items[0].state).toBe("disabled");
    await admin.tenantWebhook.resend();
    await expect.poll(() => received).toHaveLength(2);
  });
});

test("an old version can be deleted, and the latest cannot", async () => {
  const { admin, change } = await followed();
  await change({ goal: "New." });
  const version = (version) => ({ name: "customer", version });
  expect(await codeOf(admin.templates.delete(version(2)))).toBe("wrong_state");
  await admin.templates.delete(version(1));
  expect(await codeOf(admin.templates.get(version(1)))).toBe("not_found");
  expect(await admin.templates.get({ name: "customer" })).toMatchObject({ version: 2, worlds: 1 });
});
