import { expect, test } from "vitest";
import { claim, newWorld, planOf } from "../harness.ts";

// Each claim would wait longer than its test may last, so only a wake can answer it.
const patiently = (agent) => agent.claims.create({ wait: "60s" });

test.for(["cancel", "reassign"])(
  "a member that was barred by its blind seat is woken for a rival after a %s",
  { timeout: 30_000 },
  async (verb) => {
    const world = await newWorld();
    const [agent] = [await world.agent("a"), await world.agent("b")];
    const seats = { own: { blind: true, assignee: "a" }, open: { blind: true } };
    const { tasks } = await world.admin.runs.create(planOf(seats));
    await world.admin.tasks.pause({ id: tasks.own });
    const waiting = patiently(agent);
    await world.waiting(1);

    await world.admin.tasks[verb]({ id: tasks.own, ...(verb === "reassign" && { assignee: "b" }) });
    expect((await waiting).task.id).toBe(tasks.open);
  },
);

test("a sub-agent is woken for its task when the run is resumed", { timeout: 30_000 }, async () => {
  const world = await newWorld();
  const parent = await world.agent("a", "worker", { skills: ["sql"] });
  const { id } = await world.admin.tasks.create({ title: "Lead" });
  const attempt = await claim(parent);
  const spawn = {
    id: attempt.id,
    name: "helper",
    task: { key: "help", title: "Help", skill: "sql" },
  };
  const { agent, task } = await attempt.client.attempts.spawn(spawn);
  await world.admin.tasks.pause({ id });
  const waiting = patiently(parent.with({ token: agent.token }));
  await world.waiting(1);

  await world.admin.tasks.resume({ id });
  expect((await waiting).task.id).toBe(task.id);
});
