import { evictDurableObject, runDurableObjectAlarm } from "cloudflare:test";
import { expect } from "vitest";
import { claim, skip } from "../../harness.ts";
import { sqlPrototypeIn, statementsOf } from "../../statements.ts";

/** Makes each hot call once, and gives the statements that each ran. */
export async function hotStatements(world) {
  const { admin, ann, bob, idle, run, stub } = world;
  const prototype = await sqlPrototypeIn(world);
  const statements = {};
  const count = async (name, work) => {
    // A write from outside makes the world forget the rows that it has kept, so this is its worst case.
    if (name !== "waking") await world.query("UPDATE migrations SET applied = applied");
    let output = null;
    statements[name] = await statementsOf(world, prototype, async () => {
      output = await work();
    });
    return output;
  };

  await evictDurableObject(stub);
  await count("waking", () => bob.messages.inbox());
  const { cursor } = await ann.events.list({ cursor: "now" });

  const task = await count("create", () =>
    admin.tasks.create({ title: "Count", role: "worker", priority: 2 }),
  );
  const attempt = await count("claim", () => claim(ann));
  expect(attempt.task.id).toBe(task.id);
  expect(await count("empty claim", () => idle.claims.create({}))).toEqual({ attempt: null });
  skip("20s");
  await count("heartbeat", () => attempt.heartbeat());
  await count("submit", () => attempt.submit());
  await count("task get", () => ann.tasks.get({ id: task.id }));

  await admin.tasks.create({ title: "One", role: "worker", priority: 2 });
  await admin.tasks.create({ title: "Two", role: "worker", priority: 2 });
  const { id } = await claim(ann);
  const { next } = await count("submit and claim the next", () =>
    ann.attempts.submit({ id, summary: "Done.", next: {} }),
  );
  await ann.attempts.submit({ id: next.attempt.id, summary: "Done." });

  const first = await claim(ann);
  await count("submit, freeing a dependant", () => first.submit());
  await count("run get", () => ann.runs.get({ id: run.id }));

  const message = await count("send", () =>
    ann.messages.send({ to: "bob", type: "progress", content: "Hi." }),
  );
  expect((await count("inbox", () => bob.messages.inbox())).items).toHaveLength(1);
  await count("ack", () => bob.messages.ack({ id: message.id }));
  await count("state set", () => ann.state.set({ key: "count", value: 1 }));
  await count("state get", () => ann.state.get({ key: "count" }));
  expect(
    (await count("page of 10 events", () => ann.events.list({ cursor, limit: 10 }))).items,
  ).toHaveLength(10);

  const lost = await claim(ann);
  expect(lost.task.id).toBe(run.tasks.b);
  await count("alarm, with nothing due", () => runDurableObjectAlarm(stub));
  skip("10s");
  await count("alarm, ending a lease", () => runDurableObjectAlarm(stub));
  expect(
    statements["alarm, ending a lease"].some(({ query }) => query.includes("INTO events")),
  ).toBe(true);
  return statements;
}
