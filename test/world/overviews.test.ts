import { describe, expect, test } from "vitest";
import { everyItem } from "../../src/client/index.ts";
import {
  claim,
  clientFor,
  codeOf,
  fetchService,
  newWorld,
  planOf,
  range,
  skip,
  URL,
} from "../harness.ts";

test("a run's graph has each task once, with every dependency and its budget", async () => {
  const { admin } = await newWorld();
  const leaves = Object.fromEntries(range(120).map((n) => [`t${n}`, []]));
  const join = { dependsOn: Object.keys(leaves), budget: { tokens: 5 } };
  const { id, tasks } = await admin.runs.create(planOf({ ...leaves, join }));
  const nodes = await Array.fromAsync(everyItem(admin.runs.graph, { id, limit: 50 }));
  expect(nodes.map((node) => node.id).toSorted()).toEqual(Object.values(tasks).toSorted());
  const last = nodes.find(({ key }) => key === "join");
  expect([last.dependsOn.length, last.budget.tokens.total]).toEqual([120, 5]);
  expect((await admin.tasks.list({ kind: "group" })).items).toMatchObject([{ id }]);
});

test("activity says who holds what, and who sleeps until when", async () => {
  const world = await newWorld();
  const [ada, bob] = [await world.agent("ada"), await world.agent("bob")];
  const { id } = await world.admin.tasks.create({ title: "Count" });
  await claim(ada);
  const { until } = await bob.me.sleep({ until: "1h" });
  expect((await world.admin.agents.activity()).items).toMatchObject([
    { name: "ada", asleep: false, holding: [{ task: id, title: "Count" }] },
    { name: "bob", asleep: true, nextWake: until, holding: [] },
  ]);
});

test("activity counts unread mail for a tenant key alone (G10)", async () => {
  const world = await newWorld();
  const [ada, boss] = [await world.agent("ada"), await world.agent("boss", "coordinator")];
  await world.agent("cy");
  await ada.messages.send({ to: "cy", type: "progress", content: "Between us." });
  const unreadTo = async (reader) => (await reader.agents.activity()).items.at(-1).unread;
  expect([await unreadTo(world.admin), await unreadTo(boss)]).toEqual([1, 0]);
});

test("the log read backwards is the log reversed, under any filter", async () => {
  const world = await newWorld();
  const { id: run } = await world.admin.runs.create(planOf({ a: [], b: ["a"], c: ["b"] }));
  await world.admin.tasks.cancel({ id: run });
  for (const filter of [{}, { run }, { types: ["task.*"] }]) {
    const latest = await Array.fromAsync(
      everyItem(world.admin.events.latest, { ...filter, limit: 2 }),
    );
    expect(latest).toEqual((await world.events(filter)).toReversed());
  }
  expect((await world.admin.events.latest({ before: 3 })).items.map(({ seq }) => seq)).toEqual([
    2, 1,
  ]);
});

test("the first brief of an attempt is kept, for a tenant key alone", async () => {
  const world = await newWorld();
  const ada = await world.agent("ada");
  await world.admin.tasks.create({ title: "Count" });
  const { id, client } = await claim(ada);
  expect(await codeOf(world.admin.brief.given({ id }))).toBe("not_found");
  const { text } = await client.brief.get({});
  await world.admin.worlds.update({ goal: "Another goal." });
  await client.brief.get({});
  expect((await world.admin.brief.given({ id })).text).toBe(text);
  expect(await codeOf(ada.brief.given({ id }))).toBe("wrong_caller");
});

describe("a sign-in link", () => {
  const holderOf = async (client) =>
    clientFor((await client.links.create({})).url.split("#ticket=")[1]);

  test("gives its maker's token once, and is no token itself", async () => {
    const link = await holderOf(await (await newWorld()).agent("pat"));
    expect(await codeOf(link.me.get({}))).toBe("token_invalid");
    const { token } = await link.links.redeem({});
    expect((await clientFor(token).me.get({})).name).toBe("pat");
    expect(await codeOf(link.links.redeem({}))).toBe("token_revoked");
  });

  test("answers a repeat only while it lasts", async () => {
    const link = await holderOf((await newWorld()).admin);
    const redeem = () => link.links.redeem({}, { idempotencyKey: "k" });
    expect(await redeem()).toEqual(await redeem());
    skip("61m");
    expect(await codeOf(redeem())).toBe("token_revoked");
  });

  test("once used, learns nothing of its maker's idempotency keys", async () => {
    const { admin } = await newWorld();
    await admin.tasks.create({ title: "Count" }, { idempotencyKey: "k" });
    const link = await holderOf(admin);
    await link.links.redeem({});
    expect(await codeOf(link.links.redeem({}, { idempotencyKey: "k" }))).toBe("token_revoked");
  });

  test("leaves neither its ticket nor the token in storage", async () => {
    const world = await newWorld();
    await (await holderOf(world.admin)).links.redeem({});
    expect(JSON.stringify(await world.dump())).not.toMatch(/sw_[\w-]{16}/);
  });

  test("is not made by an attempt, which would gain its member's token", async () => {
    const world = await newWorld();
    await world.admin.tasks.create({ title: "Count" });
    const { client } = await claim(await world.agent("ada"));
    expect(await codeOf(client.links.create({}))).toBe("wrong_caller");
  });

  test("ends after an hour, or with its maker's token, and opens no other world", async () => {
    const world = await newWorld();
    await world.admin.worlds.create({ name: "other" });
    const [late, ended] = [await holderOf(world.admin), await holderOf(await world.agent("pat"))];
    expect(await codeOf(late.with({ world: "other" }).links.redeem({}))).toBe("token_invalid");
    await world.admin.agents.revoke({ agent: "pat" });
    expect(await codeOf(ended.links.redeem({}))).toBe("token_revoked");
    skip("61m");
    expect(await codeOf(late.links.redeem({}))).toBe("token_revoked");
  });
});

test("every view's address gives the page, under a policy that runs no inline script", async () => {
  const reply = await fetchService(`${URL}/console/w/main/runs/t_1`);
  expect(await reply.text()).toContain("/console/console.js");
  expect(reply.headers.get("content-security-policy")).toMatch(
    /^default-src 'none'; script-src 'self';/,
  );
});
