import { expect, test } from "vitest";
import { claim, codeOf, newWorld, planOf } from "../harness.ts";

async function atWork(charter) {
  const world = await newWorld(charter);
  const agent = await world.agent("a");
  const { tasks } = await world.admin.runs.create(planOf({ first: [], second: ["first"] }));
  const attempt = await claim(agent);
  const request = { id: attempt.id, summary: "Done.", next: {} };
  const submit = (more, options) => agent.attempts.submit({ ...request, ...more }, options);
  return { world, agent, tasks, attempt, request, submit };
}

test("a submission claims the task that it made ready, once (G2)", async () => {
  const { world, agent, tasks, submit } = await atWork();
  const send = () => submit({ next: { lease: "5m" } }, { idempotencyKey: "k" });
  const reply = await send();
  expect(reply).toMatchObject({
    id: tasks.first,
    state: "completed",
    next: { task: { id: tasks.second } },
  });
  const { id, token, expiresAt, startedAt } = reply.next.attempt;
  expect(Date.parse(expiresAt) - Date.parse(startedAt)).toBe(300_000);
  expect(await send()).toEqual(reply);
  expect(JSON.stringify(await world.dump())).not.toContain(token);

  const [alone, led] = await world.events({ types: ["task.claimed"] });
  expect(led).toMatchObject({ actor: agent.id, authority: alone.authority, cause: alone.cause });
  await agent.with({ token }).attempts.heartbeat({ id });
  expect((await submit({ id })).next).toEqual({ attempt: null });
});

test("an attempt's token gets no next task, even by repeating its agent's call", async () => {
  const { attempt, request, submit } = await atWork();
  const asAttempt = () => codeOf(attempt.client.attempts.submit(request, { idempotencyKey: "k" }));
  expect(await asAttempt()).toBe("wrong_caller");
  expect((await submit({}, { idempotencyKey: "k" })).next.attempt).not.toBeNull();
  expect(await asAttempt()).toBe("wrong_caller");
});

test("a refused submission claims nothing", async () => {
  const { world, submit } = await atWork();
  const { id } = await world.admin.tasks.create({ title: "Other" });
  expect(await codeOf(submit({ artifacts: ["shared/missing"] }))).toBe("contract_unmet");
  expect(await world.stateOf(id)).toBe("ready");
});

const spend = async (agent) => {
  while (await agent.me.get().catch(() => false));
};

test.each([
  [
    "not_permitted",
    ({ admin }) => admin.worlds.update({ roles: { worker: { operations: ["tasks.get"] } } }),
  ],
  [
    "quota_exceeded",
    async ({ admin }, agent) => {
      await admin.worlds.setQuotas({ name: "main", agent: { perDay: { attempts: 1 } } });
      await admin.tasks.create({ title: "Other" });
      await claim(agent);
    },
  ],
  [
    "rate_limited",
    ({ admin }, agent) =>
      admin.worlds
        .setQuotas({ name: "main", agent: { requestsPerMinute: 1 } })
        .then(() => spend(agent)),
  ],
  [
    "rate_limited",
    ({ admin }, agent) => admin.quotas.set({ requestsPerMinute: 3 }).then(() => spend(agent)),
  ],
])("a claim that is refused as %s leaves the submission standing", async (code, hinder) => {
  const { world, agent, tasks, submit } = await atWork();
  await hinder(world, agent);
  expect(await submit()).toMatchObject({
    state: "completed",
    next: { attempt: null, problem: { code } },
  });
  const states = await world.query(
    "SELECT state FROM tasks WHERE id IN (?, ?) ORDER BY seq",
    tasks.first,
    tasks.second,
  );
  expect(states).toEqual([{ state: "completed" }, { state: "ready" }]);
});

test("a stopped world takes a result and gives no next task", async () => {
  const { world, submit } = await atWork();
  await world.admin.worlds.stop();
  expect((await submit()).next).toEqual({ attempt: null });
});

test("whoever ran a sub-agent's task claims the next as itself", async () => {
  const world = await newWorld();
  const agent = await world.agent("a", "coordinator");
  await world.admin.tasks.create({ title: "Parent" });
  const parent = await claim(agent);
  await agent.attempts.spawn({
    id: parent.id,
    name: "helper",
    task: { key: "child", title: "Child" },
  });
  const child = await claim(agent);
  expect(child.agentName).not.toBe("a");
  const { id } = await world.admin.tasks.create({ title: "Other" });
  const { next } = await agent.attempts.submit({ id: child.id, summary: "Done.", next: {} });
  expect(next).toMatchObject({ attempt: { agentName: "a" }, task: { id } });
});

test.for([
  ["a slot", { concurrency: { world: 1 } }, {}],
  ["a key", {}, { concurrencyKey: "database" }],
])("a worker with a backlog does not keep %s from one that waits", async ([, charter, fields]) => {
  const world = await newWorld(charter);
  const [busy, other] = [await world.agent("a"), await world.agent("b", "verifier")];
  const mine = { role: "worker", ...fields };
  await world.admin.runs.create(planOf({ first: mine, second: mine }));
  const { id } = await claim(busy);
  const urgent = await world.admin.tasks.create({ title: "Urgent", role: "verifier", ...fields });
  const waiting = other.claims.create({ wait: "30s" });
  await world.waiting(1);

  const { next } = await busy.attempts.submit({ id, summary: "Done.", next: {} });
  expect(next).toEqual({ attempt: null });
  expect((await waiting).task.id).toBe(urgent.id);
});
