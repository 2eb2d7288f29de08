import { evictDurableObject } from "cloudflare:test";
import { describe, expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { alarmOf, claim, codeOf, finish, newWorld, planOf, range } from "../harness.ts";
import { rowsWritten } from "../rows.ts";

async function sleepers(charter) {
  const world = await newWorld(charter);
  const [ann, bob] = [await world.agent("ann"), await world.agent("bob")];
  return {
    ...{ world, ann, bob },
    async reasonsOf(agent) {
      await world.settle();
      return (await agent.me.wake()).wake?.reasons.map(({ type }) => type) ?? [];
    },
    countWakes: async () => (await world.events({ types: ["agent.woke"] })).length,
  };
}

const mail = (from, to, more) =>
  from.messages.send({ to, type: "progress", content: "Hello.", ...more });

describe("a sleeper is woken", () => {
  test("at its time, by its own alarm, though both objects were evicted (G12)", async () => {
    const { world, ann, reasonsOf } = await sleepers();
    const stub = world.agentStub(ann.id);
    const { asleep, until } = await ann.me.sleep({ until: "2h" });
    await world.passAll("1h");
    expect([asleep, await reasonsOf(ann)]).toEqual([true, []]);
    expect([await alarmOf(world.stub), await alarmOf(stub)]).toEqual([null, Date.parse(until)]);

    for (const one of [world.stub, stub]) await evictDurableObject(one);
    await world.passAll("1h");
    expect(await reasonsOf(ann)).toEqual(["time"]);
    expect([await alarmOf(world.stub), await alarmOf(stub)]).toEqual([null, null]);
  });

  test("by mail, once for all that comes, and then holds no alarm (G12, G13)", async () => {
    const { world, ann, bob, reasonsOf, countWakes } = await sleepers();
    await ann.me.sleep({ until: "1d" });
    await evictDurableObject(world.stub);
    const { ref } = await mail(bob, "ann");
    for (const _ of range(2)) await mail(bob, "ann");
    expect((await ann.me.wake()).wake.reasons).toMatchObject([{ type: "mail", ref }]);
    expect([await reasonsOf(ann), await countWakes()]).toEqual([["mail"], 1]);
    expect(await alarmOf(world.agentStub(ann.id))).toBeNull();

    expect((await ann.me.sleep()).wake.reasons[0].detail).toBe("2 messages have come.");
    expect((await ann.me.sleep()).asleep).toBe(true);
  });

  test("by a task that it may claim, once it may", async () => {
    const { world, ann, bob, reasonsOf } = await sleepers();
    await ann.me.sleep();
    await world.admin.runs.create(planOf({ first: { assignee: "bob" }, second: ["first"] }));
    expect(await reasonsOf(ann)).toEqual([]);
    const { submit } = await claim(bob);
    await world.admin.worlds.stop({ reason: "Lunch." });
    await submit();
    expect(await reasonsOf(ann)).toEqual([]);
    await world.admin.worlds.resume();
    expect(await reasonsOf(ann)).toEqual(["task"]);
  });

  test("by a matching event that it may see (G10)", async () => {
    const { world, ann, reasonsOf } = await sleepers();
    expect(await codeOf(ann.me.sleep({ events: { types: ["stat.*"] } }))).toBe("invalid_input");
    await ann.me.sleep({ events: { types: ["state.*"] } });
    await world.admin.state.set({ key: "a", value: 1, scope: "role:auditor" });
    await world.agent("cat");
    expect(await reasonsOf(ann)).toEqual([]);
    await world.admin.state.set({ key: "a", value: 1 });
    expect(await reasonsOf(ann)).toEqual(["event"]);
  });

  test("at once, with every reason that already holds", async () => {
    const { world, ann, bob, countWakes } = await sleepers();
    const { cursor } = await ann.events.list({ cursor: "now" });
    await mail(bob, "ann");
    await world.admin.tasks.create({ title: "x" });
    const { wake } = await ann.me.sleep({ events: { cursor } });
    expect(wake.reasons.map(({ type }) => type)).toEqual(["mail", "task", "event"]);
    expect(await countWakes()).toBe(1);
  });

  test("once when its time and its schedule come together", async () => {
    const { world, ann, reasonsOf, countWakes } = await sleepers();
    const { until } = await ann.me.sleep({ until: "1h" });
    await ann.schedules.create({ name: "once", agent: "ann", at: until });
    await world.passAll("1h");
    expect([await reasonsOf(ann), await countWakes()]).toEqual([["schedule"], 1]);
  });

  test("by a schedule without losing the reason for a wake that it has not read", async () => {
    const { world, ann, bob, reasonsOf } = await sleepers();
    await ann.schedules.create({ name: "once", agent: "ann", at: "1h" });
    await ann.me.sleep();
    await mail(bob, "ann");
    await world.passAll("1h");
    expect(await reasonsOf(ann)).toEqual(["mail", "schedule"]);
  });

  test("once by a firing that came while it was awake or was queued, though it wants no tasks", async () => {
    const { world, ann, reasonsOf } = await sleepers();
    const sleep = () => ann.me.sleep({ tasks: false });
    const terms = { every: "1h", overlap: "queue", timeout: "1d" };
    await ann.schedules.create({ name: "job", agent: "ann", ...terms });
    await world.passAll("1h");
    expect((await sleep()).wake?.reasons).toMatchObject([{ type: "schedule" }]);
    expect((await sleep()).asleep).toBe(true);

    const first = await claim(ann);
    await world.passAll("10s");
    await world.admin.schedules.run({ name: "job" });
    expect((await sleep()).asleep).toBe(true);
    await first.submit();
    expect(await reasonsOf(ann)).toEqual(["schedule"]);

    await finish(ann);
    await sleep();
    await world.passAll("1h");
    expect([await reasonsOf(ann), (await sleep()).asleep]).toEqual([["schedule"], true]);
  });

  test("by the tasks of its plan's schedule, when another runs that", async () => {
    const { world, reasonsOf } = await sleepers();
    const lead = await world.agent("lead", "coordinator");
    await lead.schedules.create({ name: "job", every: "1d", plan: planOf({ a: [] }) });
    await lead.me.sleep();
    await world.admin.schedules.run({ name: "job" });
    expect(await reasonsOf(lead)).toEqual(["task"]);
  });

  test("for what the charter allows its role now, and not when it went to sleep (G10)", async () => {
    const allowing = (operation) => ({ roles: { worker: { operations: [operation] } } });
    const { world, ann, reasonsOf } = await sleepers(allowing("events.list"));
    await ann.me.sleep({ events: { types: ["state.changed", "world.updated"] } });
    await world.admin.tasks.create({ title: "x" });
    await world.admin.worlds.update(allowing("claims.create"));
    expect(await reasonsOf(ann)).toEqual(["task"]);
  });

  test("by a task, once the charter lets its role claim", async () => {
    const { world, ann, reasonsOf } = await sleepers({ roles: { worker: { operations: [] } } });
    await ann.me.sleep();
    await world.admin.tasks.create({ title: "x" });
    await world.admin.worlds.update({ roles: { worker: {} } });
    expect(await reasonsOf(ann)).toEqual(["task"]);
  });

  test("again if it does not go back to sleep, until a person is told", async () => {
    const { world, ann, bob, countWakes } = await sleepers();
    await ann.me.sleep({ repeatAfter: "5m" });
    await mail(bob, "ann");
    for (const _ of range(limits.wakeRepeats + 2)) await world.passAll("5m");
    expect(await countWakes()).toBe(limits.wakeRepeats + 1);
    const alerts = await world.events({ types: ["alert.raised"] });
    expect(alerts).toMatchObject([{ data: { reason: "wake_ignored", name: "ann" } }]);
    expect(await alarmOf(world.agentStub(ann.id))).toBeNull();
  });
});

describe("an agent is not woken", () => {
  test("by a comment on its own task, or any other write of its own", async () => {
    const { world, ann, reasonsOf } = await sleepers();
    await world.admin.tasks.create({ title: "x" });
    const { client, release } = await claim(ann);
    await ann.topics.subscribe({ name: "news" });
    await ann.me.sleep({ events: {} });
    for (const to of ["ann", "topic:news", "role:worker"]) await mail(client, to);
    await mail(ann, "role:worker", { replyWithin: "1h" });
    await client.state.set({ key: "a", value: 1 });
    await release();
    expect(await reasonsOf(ann)).toEqual([]);
  });

  test("by a task that it made, until another gives that to it", async () => {
    const { world, reasonsOf } = await sleepers();
    const lead = await world.agent("lead", "coordinator");
    await lead.me.sleep();
    const { id } = await lead.tasks.create({ title: "x" });
    expect(await reasonsOf(lead)).toEqual([]);
    await world.admin.tasks.reassign({ id, assignee: "lead" });
    expect(await reasonsOf(lead)).toEqual(["task"]);
  });

  test("by running its own schedule", async () => {
    const { ann, reasonsOf } = await sleepers();
    await ann.schedules.create({ name: "job", agent: "ann", every: "1d" });
    await ann.me.sleep({ events: {} });
    await ann.schedules.run({ name: "job" });
    expect(await reasonsOf(ann)).toEqual([]);
  });

  test("by an event that is hidden from it, and nothing is written for that (G12)", async () => {
    const { world, ann, bob } = await sleepers();
    const cost = () => rowsWritten(world, () => mail(bob, "bob"));
    await world.settle();
    const alone = await cost();
    await ann.me.sleep({ events: {} });
    expect([await cost(), (await ann.me.wake()).asleep]).toEqual([alone, true]);
  });

  test("by its own last wake, when it sleeps from an earlier cursor", async () => {
    const { world, ann } = await sleepers();
    const { cursor } = await ann.me.sleep({ until: "1h" });
    await world.passAll("1h");
    expect((await ann.me.sleep({ events: { cursor } })).asleep).toBe(true);
  });

  test("by an alarm's messages that come twice or out of order", async () => {
    const { world, ann, reasonsOf, countWakes } = await sleepers();
    const stub = world.agentStub(ann.id);
    const at = Date.parse((await ann.me.sleep({ until: "1h" })).until);
    await world.passAll("1h");
    const { until } = await ann.me.sleep({ until: "1h" });
    await world.settle();

    const home = `${world.tenant.id}/main`;
    await stub.receive({ type: "set-alarm", version: 1, at, member: ann.id, home });
    await world.stub.receive({ type: "rang", member: ann.id, at });
    expect([await reasonsOf(ann), await alarmOf(stub)]).toEqual([[], Date.parse(until)]);
    await world.passAll("1h");
    await world.stub.receive({ type: "rang", member: ann.id, at: Date.parse(until) });
    expect(await countWakes()).toBe(2);
  });
});

describe("one task", () => {
  test("wakes one sleeper, and another if that does not come", async () => {
    const { world, ann, bob, reasonsOf } = await sleepers();
    for (const agent of [ann, bob]) await agent.me.sleep();
    await world.admin.tasks.create({ title: "x" });
    expect([await reasonsOf(ann), await reasonsOf(bob)]).toEqual([["task"], []]);
    await world.passAll("30s");
    expect(await reasonsOf(bob)).toEqual(["task"]);
    await finish(bob);
    expect(await alarmOf(world.stub)).toBeNull();
  });

  test("wakes a sleeper that leaves it ever more seldom, and a new one at once", async () => {
    const { world, ann, bob, reasonsOf, countWakes } = await sleepers();
    await world.admin.tasks.create({ title: "x" });
    for (const _ of range(12)) {
      while (!(await ann.me.sleep()).asleep);
      await world.pass("30s");
    }
    expect(await countWakes()).toBe(4);
    await bob.me.sleep();
    expect(await reasonsOf(bob)).toEqual(["task"]);
    await world.passAll("2m");
    expect(await reasonsOf(ann)).toEqual(["task"]);
  });

  test("leaves no alarm if it is cancelled after waking a sleeper (G12)", async () => {
    const { world, ann } = await sleepers();
    const { id } = await world.admin.tasks.create({ title: "x" });
    await ann.me.sleep();
    await world.admin.tasks.cancel({ id });
    expect(await alarmOf(world.stub)).toBeNull();
  });

  test("wakes its new assignee at once", async () => {
    const { world, ann, bob, reasonsOf } = await sleepers();
    for (const agent of [ann, bob]) await agent.me.sleep();
    const { id } = await world.admin.tasks.create({ title: "x" });
    await world.settle();
    await world.admin.tasks.reassign({ id, assignee: "bob" });
    expect(await reasonsOf(bob)).toEqual(["task"]);
  });

  test("wakes nobody if a waiting claim takes it", async () => {
    const { world, ann, bob, reasonsOf } = await sleepers();
    await ann.me.sleep();
    const claiming = claim(bob, { wait: "20s" });
    await world.waiting(1);
    await world.admin.tasks.create({ title: "x" });
    await claiming;
    expect(await reasonsOf(ann)).toEqual([]);
  });
});

describe("a wake arrives", () => {
  test("by long poll, which a revocation ends", async () => {
    const { world, ann, bob } = await sleepers();
    for (const agent of [ann, bob]) await agent.me.sleep();
    const [woken, refused] = [ann.me.wake({ wait: "20s" }), codeOf(bob.me.wake({ wait: "20s" }))];
    await world.waiting(2);
    await mail(world.admin, "ann");
    expect(await woken).toMatchObject({ asleep: false, wake: { reasons: [{ type: "mail" }] } });
    await world.admin.agents.revoke({ agent: "bob" });
    expect(await refused).toBe("token_revoked");
  });

  test("over a socket, for any role, with one that came before it opened", async () => {
    const { world, ann, bob } = await sleepers({ roles: { worker: { operations: [] } } });
    for (const agent of [ann, bob]) await agent.me.sleep();
    await mail(world.admin, "role:worker");
    const headers = { upgrade: "websocket" };
    const { webSocket } = await world.http("GET", "/me/wake", { token: ann.token, headers });
    const events = [];
    webSocket.addEventListener(
      "message",
      ({ data }) => void events.push(...JSON.parse(data).items),
    );
    webSocket.accept();

    await ann.me.sleep({ until: "1h" });
    await world.settle();
    await evictDurableObject(world.stub);
    await world.passAll("1h");
    await expect.poll(() => events.map(({ data }) => data.reasons)).toEqual([["mail"], ["time"]]);
    webSocket.close();
  });
});

test("one that wants no work sleeps on beside a plan's task that is assigned to it (G13)", async () => {
  const { world, ann, bob, reasonsOf } = await sleepers();
  await world.admin.runs.create(planOf({ hers: { assignee: "ann" } }));
  expect((await ann.me.sleep({ tasks: false })).asleep).toBe(true);

  const run = await world.admin.runs.create(planOf({ also: { assignee: "ann" } }));
  expect(await reasonsOf(ann)).toEqual([]);
  expect(await world.query("SELECT kind FROM timers WHERE failures > 0")).toEqual([]);
  await world.admin.tasks.cancel({ id: run.id });
  await mail(bob, "ann");
  expect(await reasonsOf(ann)).toEqual(["mail"]);
});
