import { expect, test } from "vitest";
import { claim, codeOf, newWorld, planOf, refusal } from "../../harness.ts";
import { archiveOf } from "../../moving/archives.ts";
import { age } from "./history.ts";

const MB = 1024 * 1024;
const alertsOf = async (world) =>
  (await world.events({ types: ["alert.raised"] })).map(({ data }) => data.reason);

async function growTo(world, state) {
  while ((await world.admin.worlds.size()).state !== state) {
    const { id } = await world.admin.tasks.create({
      title: "Bulk",
      role: "other",
      input: "-".repeat(60_000),
    });
    await world.admin.tasks.cancel({ id });
  }
}

test("a world warns, then takes no new work, finishes what it has, and makes room by retention", async () => {
  const world = await newWorld({ limits: { bytes: 2 * MB } });
  const { admin } = world;
  const [ann, pat] = [
    await world.agent("ann"),
    await world.agent("pat", "worker", { kind: "person" }),
  ];
  const plan = planOf({ a: [], b: ["a"] }, { key: "live" });
  const run = await admin.runs.create(plan);
  const doomed = await admin.tasks.create({ title: "Doomed", role: "other" });
  const schedule = await admin.schedules.create({ name: "tick", agent: "ann", every: "300d" });
  expect(await admin.worlds.size()).toMatchObject({ state: "ok", warnAt: MB, fullAt: 2 * MB });

  await growTo(world, "warning");
  expect(await alertsOf(world)).toEqual(["size_warning"]);
  await growTo(world, "full");
  expect(await alertsOf(world)).toEqual(["size_warning", "world_full"]);
  expect((await pat.messages.inbox()).items.map(({ content }) => content)).toEqual([
    expect.stringContaining("will refuse new work"),
    expect.stringContaining("refuses new work"),
  ]);

  const problem = await refusal(admin.runs.create(planOf({ c: [] })));
  expect(problem).toMatchObject({ code: "world_full", status: 422, maximum: 2 * MB });
  expect(problem.detail).toContain("retention.after");
  for (const call of [
    () => admin.tasks.create({ title: "More" }),
    () => admin.tasks.create({ title: "More", parent: run.id }),
    () => admin.schedules.run({ name: schedule.name }),
    () => admin.state.set({ key: "k", value: 1 }),
    () => admin.artifacts.put({ path: "shared/a", body: "a" }),
    () => ann.messages.send({ to: "pat", type: "progress", content: "Hello" }),
  ])
    expect(await codeOf(call())).toBe("world_full");

  expect((await admin.runs.create(plan)).id).toBe(run.id);
  expect((await archiveOf(admin)).at(-1).type).toBe("end");
  await ann.artifacts.put({ path: "scratch/a", body: "a" });
  const first = await claim(ann);
  await first.put("shared/a", "a");
  await first.client.state.set({ key: "k", value: 1 });
  expect(await codeOf(first.client.tasks.create({ title: "Apart" }))).toBe("world_full");
  await first.submit();
  await (await claim(ann)).submit();
  await admin.tasks.cancel({ id: doomed.id });
  expect([await world.stateOf(run.id), await world.stateOf(doomed.id)]).toEqual([
    "completed",
    "cancelled",
  ]);

  const erasure = await admin.erasures.create({ secret: "hunter2-9f8e7d6c" });
  expect((await admin.erasures.get({ id: erasure.id, wait: "20s" })).state).toBe("done");

  await admin.worlds.update({ retention: { after: "1h" } });
  await age(world, "25h");
  expect((await admin.worlds.size()).state).toBe("ok");
  await growTo(world, "warning");
  expect(await alertsOf(world)).toEqual(["size_warning", "world_full", "size_warning"]);
});

test("a world may hold 8 GB, and a charter may only lower that", async () => {
  const world = await newWorld();
  expect(await world.admin.worlds.size()).toMatchObject({ fullAt: 8192 * MB, nextMoveAt: null });
  for (const bytes of [MB - 1, 8192 * MB + 1])
    expect(await codeOf(world.admin.worlds.update({ limits: { bytes } }))).toMatch(
      /invalid_input|too_large/,
    );
  expect(await codeOf((await world.agent("ann")).worlds.size())).toBe("wrong_caller");
});

test("a full world still takes its template's new plans", async () => {
  const world = await newWorld();
  const { admin } = world;
  const template = { name: "customer", limits: { bytes: 2 * MB }, roles: { other: {} } };
  await admin.templates.put(template);
  await admin.templates.follow({ name: "customer" });
  await growTo(world, "full");
  await admin.templates.put({ ...template, plans: { read: planOf({ a: [] }) } });
  const followed = await admin.templates.get({ name: "customer", wait: "5s" });
  expect(followed).toMatchObject({ behind: 0, problems: [] });
});
