import { env } from "cloudflare:workers";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  alarmOf,
  claim,
  codeOf,
  finish,
  newWorld,
  operator,
  planOf,
  queryIn,
  ringDue,
  skip,
} from "../harness.ts";
import { rowsRead } from "../rows.ts";
import { breakDown, collect, delivered, PATIENT, startOfMonth } from "./billing.ts";

test("usage is counted once, by world, day and unit, and is read without waking a world", async () => {
  const month = startOfMonth();
  const world = await newWorld(PATIENT);
  const { admin, tenant } = world;
  for (const name of ["other", "idle"]) await admin.worlds.create({ name });
  const stubs = [world.stub, env.WORLDS.getByName(`${tenant.id}/other`)];
  const ann = await world.agent("ann");
  await admin.runs.create(planOf({ a: [], b: [] }));
  const attempt = await claim(ann);
  for (const tokens of [10, 10, 30]) await attempt.heartbeat({ usage: { tokens } });
  await attempt.put("shared/a.bin", new Uint8Array(1_000_000).fill(255));
  await attempt.submit({ usage: { tokens: 40, cents: 2 } });
  await (await claim(ann)).release();
  await collect(tenant, stubs.slice(0, 1));

  skip("1d");
  await finish(ann, {}, { usage: { tokens: 5 } });
  const { id } = await admin.with({ world: "other" }).tasks.create({ title: "Work" });
  await admin.with({ world: "other" }).tasks.cancel({ id });
  await collect(tenant, stubs);
  expect([await alarmOf(tenant.stub), await alarmOf(world.stub)]).toEqual([null, null]);

  const own = { runs: 1, tasks: 2, attempts: 3, reported: { tokens: 45, cents: 2 } };
  const events = (await world.events()).length;
  const reading = async () => {
    const total = await admin.usage.get();
    expect(total).toMatchObject({ period: month, ...own, runs: 2, tasks: 3 });
    expect(total.days).toMatchObject([
      { day: `${month}-01`, attempts: 2, reported: { tokens: 40 } },
      { day: `${month}-02`, attempts: 1, reported: { tokens: 5 } },
    ]);
    const { items } = await admin.usage.list();
    expect(items).toMatchObject([
      { id: world.id, ...own, events },
      { name: "other", runs: 1 },
    ]);
    expect(items[0].storedBytes - items[1].storedBytes).toBeGreaterThanOrEqual(1_000_000);
    expect(total.storedBytes).toBe(items[0].storedBytes + items[1].storedBytes);
    const later = await operator.tenants.usage({ name: tenant.name, period: `${month}-20` });
    expect(later).toMatchObject({ runs: 0, storedBytes: total.storedBytes, days: [] });
  };
  expect(await rowsRead(world, reading)).toBe(0);
  expect(await admin.worlds.usage()).toMatchObject({ ...own, events });
  expect((await admin.usage.list({ period: "2020-01" })).items).toEqual([]);
  expect(await codeOf(admin.usage.get({ period: "2030-02-30" }))).toBe("invalid_input");
});

test("a statement says how far it is complete, and a collection that failed is made up", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  const month = startOfMonth();
  const world = await newWorld();
  const { admin, tenant } = world;
  const { createdAt } = await admin.tasks.create({ title: "Work" });
  await delivered(world.stub);
  const mend = await breakDown(world.stub);
  skip("1h");
  await ringDue(tenant.stub);
  await expect
    .poll(() => queryIn(tenant.stub, "SELECT 1 FROM outbox WHERE error NOT NULL"))
    .toHaveLength(1);
  expect(await admin.usage.get()).toMatchObject({ runs: 0, upTo: createdAt });

  await mend();
  skip("2d");
  await ringDue(tenant.stub);
  await delivered(tenant.stub);
  const { runs, upTo } = await admin.usage.get({ period: `${month}-01` });
  expect([runs, upTo.slice(0, 10)]).toEqual([1, `${month}-03`]);
});

test("a create, a claim, a heartbeat and a submit write nothing for usage", async () => {
  const world = await newWorld();
  const ann = await world.agent("ann");
  const kept = () =>
    Promise.all(["ledger", "meter"].map((table) => world.query(`SELECT * FROM ${table}`)));
  const before = await kept();
  await world.admin.tasks.create({ title: "Work" });
  const attempt = await claim(ann);
  await attempt.heartbeat();
  await attempt.submit();
  expect(await kept()).toEqual(before);
  expect(await world.admin.worlds.usage()).toMatchObject({ runs: 1, tasks: 1, attempts: 1 });
});

test("a deleted world stays on the bill, though its tenant had not heard of its work, and frees its bytes", async () => {
  const month = startOfMonth();
  const world = await newWorld();
  const { admin, tenant } = world;
  await world.query("UPDATE meter SET is_due = 1");
  await admin.tasks.create({ title: "Work" });
  await operator.tenants.setQuotas({ name: tenant.name, storedBytes: 100 });
  await admin.worlds.delete({ confirm: "main", wait: "50s" });
  const [line] = (await admin.usage.list()).items;
  expect(line).toMatchObject({ id: world.id, runs: 1, deletedAt: expect.any(String) });
  expect(line.storedBytes).toBeGreaterThan(100);
  expect(await admin.usage.get()).toMatchObject({ runs: 1, storedBytes: line.storedBytes });
  expect((await admin.usage.get()).days.map(({ day }) => day)).toEqual([`${month}-01`]);
  expect((await admin.usage.get({ period: `${month}-02` })).storedBytes).toBe(0);
});
