import { evictDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, test } from "vitest";
import { everyItem } from "../../src/client/index.ts";
import { countTokens } from "../../src/kernel/token-count.ts";
import { limits } from "../../src/protocol/limits.ts";
import { alarmOf, claim, codeOf, newWorld, queryIn, range, refusal } from "../harness.ts";

const stepsOf = (...contents) => ({ steps: contents.map((content) => ({ content })) });
const contentsOf = ({ items }) => items.map((item) => item.content);

async function withAgents(charter) {
  const world = await newWorld(charter);
  return { world, ann: await world.agent("ann"), bob: await world.agent("bob") };
}

async function storedFiles(world) {
  await world.settle();
  return (await env.ARTIFACTS.list({ prefix: `${world.tenant.id}/` })).objects.length;
}

/** An upload that has been let in, and whose bytes have yet to arrive. */
async function beginUpload(world, agent, path) {
  const { readable, writable } = new TransformStream();
  const outcome = codeOf(agent.artifacts.put({ path, body: readable }));
  const stub = world.agentStub(agent.id);
  await expect.poll(() => queryIn(stub, "SELECT 1 FROM timers"), { interval: 5 }).toHaveLength(1);
  return async () => {
    await new Response("late").body.pipeTo(writable);
    return outcome;
  };
}

describe("memory", () => {
  test("keeps versioned entries for its agent alone (G10)", async () => {
    const { world, ann, bob } = await withAgents();
    for (const key of ["notes/a", "notes/b", "other"]) await ann.memory.set({ key, value: null });
    const change = { key: "notes/a", value: { n: 2 }, expectedVersion: 1 };
    await ann.memory.set(change);
    expect(await codeOf(ann.memory.set(change))).toBe("version_conflict");
    await ann.memory.delete({ key: "notes/b" });
    await evictDurableObject(world.agentStub(ann.id));

    const { items } = await ann.memory.list({ prefix: "notes/" });
    expect(items).toMatchObject([{ key: "notes/a", value: { n: 2 }, version: 2 }]);
    expect(await codeOf(bob.memory.get({ key: "notes/a" }))).toBe("not_found");
    expect(await codeOf(world.admin.memory.list())).toBe("wrong_caller");
    expect(JSON.stringify(await world.dump())).not.toContain("notes/a");
  });

  test("refuses an entry past its limits, and has room again after a deletion", async () => {
    const { world, ann } = await withAgents();
    await ann.memory.set({ key: "a", value: "x".repeat(100) });
    const fill = (column, value) =>
      queryIn(world.agentStub(ann.id), `UPDATE agent SET ${column} = ?`, value);
    await fill("bytes", limits.privateBytes);
    expect(await codeOf(ann.trajectory.append(stepsOf("x")))).toBe("limit_reached");
    await ann.memory.set({ key: "a", value: 1 });
    await fill("bytes", limits.privateBytes - 20);
    expect(await codeOf(ann.trajectory.append(stepsOf("")))).toBe("limit_reached");
    expect(await codeOf(ann.checkpoints.create({ summary: "x" }))).toBe("limit_reached");
    await fill("entries", limits.memoryEntries);
    expect(await codeOf(ann.memory.set({ key: "b", value: 1 }))).toBe("limit_reached");
    await ann.memory.delete({ key: "a" });
    await ann.memory.set({ key: "b", value: 1 });
  });
});

describe("scratch/", () => {
  const path = "scratch/notes.md";

  test("is another place for each agent, and none for a tenant key (G10)", async () => {
    const { world, ann, bob } = await withAgents();
    await ann.artifacts.put({ path, body: "Ann's" });
    expect(await codeOf(bob.artifacts.text(path))).toBe("not_found");
    await bob.artifacts.put({ path, body: "Bob's" });
    expect(await ann.artifacts.text(path)).toBe("Ann's");
    expect((await ann.artifacts.list({ prefix: "scratch/" })).items).toMatchObject([{ path }]);
    expect((await ann.artifacts.list()).items).toEqual([]);

    const { artifacts } = world.admin;
    for (const call of [
      () => artifacts.put({ path, body: "x" }),
      () => artifacts.text(path),
      () => artifacts.list({ prefix: "scratch/" }),
      () => artifacts.versions({ path }),
      () => artifacts.delete({ path }),
    ])
      expect(await codeOf(call())).toBe("wrong_caller");
  });

  test("cannot be cited in any shared record", async () => {
    const { world, ann } = await withAgents();
    await world.admin.tasks.create({ title: "x" });
    const { client, put, submit } = await claim(ann);
    const refs = [(await put(path, "x")).ref];
    for (const call of [
      () => client.findings.create({ statement: "The cache is cold.", evidence: refs }),
      () => client.messages.send({ to: "bob", type: "artifact", content: "x", references: refs }),
      () => submit({ evidence: refs }),
      () => submit({ artifacts: refs }),
    ])
      expect(JSON.stringify(await refusal(call()))).toContain("shared/");
  });

  test("keeps only a file's newest bytes, and stores nothing for a repeat (G2)", async () => {
    const { world, ann } = await withAgents();
    await ann.artifacts.put({ path, body: "one" });
    const write = () => ann.artifacts.put({ path, body: "two" }, { idempotencyKey: "k" });
    expect(await write()).toEqual(await write());
    expect(await storedFiles(world)).toBe(1);
    expect(await codeOf(ann.artifacts.text({ path, version: 1 }))).toBe("not_found");

    await ann.artifacts.delete({ path });
    expect(await storedFiles(world)).toBe(0);
    await ann.artifacts.put({ path: "shared/kept.md", body: "x" });
    expect(await codeOf(ann.artifacts.delete({ path: "shared/kept.md" }))).toBe("unacceptable");
  });
});

describe("a trajectory", () => {
  test("is written in batches, read in pages, and exported whole as JSON Lines", async () => {
    const { world, ann } = await withAgents();
    const all = range(limits.stepsPerBatch + 2);
    expect(await codeOf(ann.trajectory.append(stepsOf(...all)))).toBe("too_large");
    await ann.trajectory.append(stepsOf(...all.slice(0, -2)));
    const written = await ann.trajectory.append(stepsOf(...all.slice(-2)));
    expect(written).toEqual({ first: all.length - 1, last: all.length });

    const read = await Array.fromAsync(everyItem(ann.trajectory.list, { after: 997, limit: 2 }));
    expect(contentsOf({ items: read })).toEqual(all.slice(997));
    const headers = { accept: "application/x-ndjson" };
    const reply = await world.http("GET", "/me/trajectory", { token: ann.token, headers });
    const lines = new TextDecoder().decode(await reply.arrayBuffer()).trimEnd();
    expect(lines.split("\n").map((line) => JSON.parse(line).content)).toEqual(all);
  });

  test("takes a repeated batch once, and none from a process that is behind (G2)", async () => {
    const { ann } = await withAgents();
    const write = (options) => ann.trajectory.append({ ...stepsOf("a"), after: 0 }, options);
    expect(await write({ idempotencyKey: "k" })).toEqual(await write({ idempotencyKey: "k" }));
    expect(await refusal(write())).toMatchObject({ code: "version_conflict", currentVersion: 1 });
    expect(contentsOf(await ann.trajectory.list())).toEqual(["a"]);
  });

  test("is compacted by a checkpoint, and not destroyed", async () => {
    const { ann } = await withAgents();
    await ann.trajectory.append(stepsOf("a", "b", "c"));
    await ann.checkpoints.create({ summary: "First.", through: 1 });
    await ann.checkpoints.create({ summary: "Second.", through: 2, state: { n: 2 } });
    for (const through of [1, 4])
      expect(await codeOf(ann.checkpoints.create({ summary: "x", through }))).toBe("unacceptable");

    const { checkpoint, trajectory } = await ann.me.resume();
    expect(checkpoint).toMatchObject({ summary: "Second.", state: { n: 2 } });
    expect(contentsOf(trajectory)).toEqual(["c"]);
    expect(contentsOf(await ann.trajectory.list())).toEqual(["a", "b", "c"]);
    expect((await ann.checkpoints.list()).items.map((one) => one.number)).toEqual([2, 1]);
  });
});

describe("private space", () => {
  test("is closed by a revocation at once, and is there for the next token", async () => {
    const { world, ann } = await withAgents();
    await ann.memory.set({ key: "a", value: 1 });
    const finishUpload = await beginUpload(world, ann, "scratch/late");
    await world.admin.agents.revoke({ agent: "ann" });
    expect(await finishUpload()).toBe("token_revoked");
    expect(await codeOf(ann.memory.get({ key: "a" }))).toBe("token_revoked");
    const { token } = await world.admin.agents.rotate({ agent: "ann" });
    expect((await ann.with({ token }).memory.get({ key: "a" })).value).toBe(1);
  });

  test("is erased by retiring, with a write that was on its way, and is not inherited", async () => {
    const { world, ann } = await withAgents();
    await ann.memory.set({ key: "a", value: "secret" });
    await ann.trajectory.append(stepsOf("secret"));
    await ann.checkpoints.create({ summary: "secret" });
    await ann.artifacts.put({ path: "scratch/a", body: "secret" });
    const finishUpload = await beginUpload(world, ann, "scratch/late");
    await ann.me.sleep({ until: "1d" });
    await world.admin.agents.retire({ agent: "ann" });
    await world.settle();
    expect(await finishUpload()).toBe("token_revoked");

    const stub = world.agentStub(ann.id);
    const input = { key: "a", value: "secret" };
    const late = {
      credential: { kind: "member" },
      rule: "memory.set",
      operation: "memory.set",
      input,
      pass: { member: ann.id },
    };
    expect(await stub.call(late)).toMatchObject({ problem: { code: "token_revoked" } });
    await world.passAll("1h");
    for (const table of ["memory", "steps", "checkpoints", "scratch", "idempotency"])
      expect(await queryIn(stub, `SELECT * FROM ${table}`), table).toEqual([]);
    expect(await storedFiles(world)).toBe(0);
    expect(await alarmOf(stub)).toBeNull();

    expect(await (await world.agent("ann")).me.resume()).toMatchObject({
      checkpoint: null,
      trajectory: { items: [] },
      memory: { count: 0 },
    });
  });

  test("goes with its agent, whose held and assigned tasks go to its role", async () => {
    const { world, ann, bob } = await withAgents();
    const held = await world.admin.tasks.create({ title: "Held", assignee: "ann" });
    await claim(ann);
    const assigned = await world.admin.tasks.create({ title: "Assigned", assignee: "ann" });
    await world.admin.agents.retire({ agent: "ann" });
    expect([(await claim(bob)).task.id, (await claim(bob)).task.id]).toEqual([
      held.id,
      assigned.id,
    ]);
  });
});

describe("a process log", () => {
  const linesOf = (...contents) => contents.map((content) => ({ type: "output", content }));

  test("is for its holder, its parent and people, and outlives the agent", async () => {
    const { world, ann, bob } = await withAgents();
    const lead = await world.agent("lead", "coordinator");
    const pat = await world.agent("pat", "worker", { kind: "person" });
    await lead.tasks.create({ title: "x" });
    const { id } = await claim(ann);
    await ann.logs.append({ id, lines: linesOf("npm test") });
    expect(await codeOf(bob.logs.append({ id, lines: linesOf("x") }))).toBe("not_holder");
    expect(await codeOf(bob.logs.list({ id }))).toBe("not_permitted");
    expect(contentsOf(await ann.logs.list({ id }))).toEqual(["npm test"]);

    await world.admin.agents.retire({ agent: "ann" });
    for (const reader of [lead, pat, world.admin])
      expect(contentsOf(await reader.logs.list({ id }))).toEqual(["npm test"]);
  });

  test("enters no brief, search or review, and a reviewer's is closed to the author", async () => {
    const { world, ann } = await withAgents();
    const lead = await world.agent("lead", "coordinator");
    await lead.tasks.create({ title: "x", contract: { review: { role: "coordinator" } } });
    const { id, client, submit } = await claim(ann);
    await client.logs.append({ id, lines: linesOf("xylophone") });
    const shown = [await client.brief.get(), await world.events()];
    await submit();
    const review = await lead.claims.create({ kinds: ["review"], brief: true });
    shown.push(review, (await world.admin.records.search({ query: "xylophone" })).items);
    expect(JSON.stringify(shown)).not.toContain("xylophone");
    expect(await codeOf(lead.logs.list({ id }))).toBe("not_permitted");
    expect(await codeOf(ann.logs.list({ id: review.attempt.id }))).toBe("not_permitted");
  });

  test("is redacted, and loses its start when it is full", async () => {
    const { world, ann } = await withAgents();
    await world.admin.tasks.create({ title: "x" });
    const { id } = await claim(ann);
    await ann.logs.append({ id, lines: linesOf(`token ${ann.token}`) });
    expect(JSON.stringify(await ann.logs.list({ id }))).not.toContain(ann.token);

    const lines = linesOf(...range(10).map(() => "words ".repeat(10_000)));
    for (const _ of range(2)) await ann.logs.append({ id, lines });
    const { items } = await world.admin.logs.list({ id });
    expect(items.map((line) => line.number)).toEqual(range(18).map((n) => n + 4));
  });
});

describe("resuming", () => {
  test("gives an agent that has lost all its context its role, tasks, team and unanswered mail", async () => {
    const { world, ann, bob } = await withAgents();
    await world.admin.tasks.create({ title: "Held" });
    const attempt = await claim(ann);
    await world.admin.tasks.create({ title: "Next", assignee: "ann" });
    await ann.memory.set({ key: "plan", value: 1 });
    const asked = await bob.messages.send({
      to: "ann",
      type: "question",
      content: "Why?",
      replyWithin: "1h",
    });
    await ann.messages.ack({ id: asked.id });
    await bob.messages.send({ to: "ann", type: "progress", content: "Unread." });

    expect(await ann.me.resume()).toMatchObject({
      me: { name: "ann", role: "worker" },
      team: [{ name: "bob" }],
      memory: { keys: ["plan"] },
      owes: {
        tasks: [
          { title: "Held", attempt: { id: attempt.id } },
          { title: "Next", attempt: null },
          { kind: "question" },
        ],
        replies: [{ content: "Why?" }],
      },
      inbox: { items: [{ content: "Unread." }] },
    });
  });

  test("says what others changed while it slept", async () => {
    const { ann, bob } = await withAgents();
    await bob.state.set({ key: "before", value: 1 });
    await ann.me.sleep();
    await bob.state.set({ key: "during", value: 1 });
    await ann.state.set({ key: "own", value: 1 });
    const { changes } = await ann.me.resume();
    expect(changes.items).toMatchObject([{ type: "state.changed", data: { key: "during" } }]);
  });

  test("keeps its lists to the tokens asked for, and gives cursors for the rest", async () => {
    const { ann, bob } = await withAgents();
    await ann.checkpoints.create({ summary: "Start." });
    await ann.trajectory.append(stepsOf(...range(200)));
    const question = { to: "ann", type: "question", content: "Why?", replyWithin: "1h" };
    await Promise.all(range(12).map(() => bob.messages.send(question)));
    await Promise.all(range(12).map((n) => bob.state.set({ key: `k${n}`, value: 1 })));

    const { trajectory, inbox, changes, owes } = await ann.me.resume({ tokens: 4000 });
    const lists = [trajectory.items, inbox.items, changes.items, owes.replies];
    expect(countTokens(JSON.stringify(lists))).toBeLessThanOrEqual(4000);
    expect([trajectory, inbox, changes, owes].map((list) => list.hasMore)).not.toContain(false);
    const rest = await ann.trajectory.list({ cursor: trajectory.cursor, limit: 200 });
    expect([...contentsOf(trajectory), ...contentsOf(rest)]).toEqual(range(200));
    const mail = await ann.messages.inbox({ cursor: inbox.cursor, limit: 100 });
    expect(inbox.items.length + mail.items.length).toBe(12);
  });

  test("lets a new process take over its task at once, and fences off the old one (G3)", async () => {
    const { world, ann, bob } = await withAgents();
    const contract = { artifacts: ["shared/a.md"] };
    const { id: task } = await world.admin.tasks.create({ title: "x", maxAttempts: 1, contract });
    const old = await claim(ann);
    await old.put("shared/a.md", "Draft.");
    expect(await codeOf(bob.claims.create({ task, takeOver: true }))).toBe("task_held");
    expect(await codeOf(ann.claims.create({ takeOver: true }))).toBe("invalid_input");

    const next = await claim(ann, { task, takeOver: true });
    expect(await codeOf(old.client.trajectory.append(stepsOf("x")))).toBe("attempt_ended");
    expect(await codeOf(old.submit())).toBe("attempt_ended");
    expect((await next.submit()).state).toBe("completed");
  });
});

test("a private write gets its first answer again after its attempt has ended, and a new one is refused (G2, G3)", async () => {
  const world = await newWorld();
  const ann = await world.agent("ann");
  await world.admin.tasks.create({ title: "Work" });
  const { client, submit } = await claim(ann);
  const append = (text, idempotencyKey) =>
    client.trajectory.append(stepsOf(text), { idempotencyKey });
  const put = (idempotencyKey) =>
    client.artifacts.put({ path: "scratch/a", body: "A" }, { idempotencyKey });
  const first = [await append("one", "step"), await put("file")];
  await submit();

  expect([await append("one", "step"), await put("file")]).toEqual(first);
  for (const write of [() => append("two", "step"), () => append("two", "new"), () => put("newer")])
    expect(await refusal(write())).toMatchObject({ code: "attempt_ended", outcome: "submitted" });
  expect(contentsOf(await ann.trajectory.list())).toEqual(["one"]);
});
