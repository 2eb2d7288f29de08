import { evictDurableObject } from "cloudflare:test";
import { describe, expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { alarmOf, claim, codeOf, newWorld, range, refusal } from "../harness.ts";

async function team(charter) {
  const world = await newWorld(charter);
  const [ann, bob, lead, pat] = await Promise.all([
    world.agent("ann"),
    world.agent("bob"),
    world.agent("lead", "coordinator"),
    world.agent("pat", "owner", { kind: "person" }),
  ]);
  return { world, ann, bob, lead, pat };
}

const mail = (from, to, content = "Hello.", more = {}) =>
  from.messages.send({ to, type: "progress", content, ...more });
const inboxOf = async (agent) => (await agent.messages.inbox()).items;
const readBy = async (agent) => (await inboxOf(agent)).map((message) => message.content);
const alertsIn = async (world) =>
  (await world.events({ types: ["alert.raised"] })).map((event) => event.data.reason);

describe("mail", () => {
  test("waits in order, and comes again until it is acknowledged (G13)", async () => {
    const { world, ann, bob } = await team();
    await bob.me.sleep({ mail: false });
    const first = await mail(ann, "bob", "One.");
    await mail(world.admin, "role:worker", "Two.");
    await mail(ann, "BOB", { three: 3 });
    await world.pass("30d");
    await evictDurableObject(world.stub);
    for (const _ of range(2)) expect(await readBy(bob)).toEqual(["One.", "Two.", { three: 3 }]);
    for (const _ of range(2)) await bob.messages.ack({ id: first.id });
    expect(await readBy(bob)).toEqual(["Two.", { three: 3 }]);
  });

  test("goes to the others of a role, a topic's subscribers or, with permission, everyone", async () => {
    const { world, ann, bob, lead } = await team();
    await mail(ann, "role:worker", "Role.");
    await bob.topics.subscribe({ name: "Deploys" });
    await world.admin.topics.subscribe({ name: "deploys", agent: "lead" });
    expect(await codeOf(bob.topics.subscribe({ name: "x", agent: "ann" }))).toBe("not_permitted");
    await mail(ann, "topic:deploys", "Both.");
    await bob.topics.unsubscribe({ name: "deploys" });
    await mail(ann, "topic:deploys", "One.");
    expect(await codeOf(mail(ann, "*"))).toBe("not_permitted");
    await mail(lead, "*", "All.");

    expect(await readBy(ann)).toEqual(["All."]);
    expect(await readBy(bob)).toEqual(["Role.", "Both.", "All."]);
    expect(await readBy(lead)).toEqual(["Both.", "One."]);
    expect((await lead.topics.list()).items).toEqual([
      { name: "deploys", subscribers: 1, subscribed: true },
    ]);
  });

  test("may be read by those in its scope, who are not sent it (G10)", async () => {
    const { ann, bob, lead } = await team();
    const closed = await mail(lead, "bob");
    const open = await mail(lead, "bob", "Open.", { scope: "role:worker", confidence: 0.5 });
    expect(await codeOf(ann.messages.get({ id: closed.id }))).toBe("not_found");
    expect(await codeOf(mail(ann, "lead", "x", { replyTo: closed.id }))).toBe("not_found");
    expect(await ann.messages.get({ id: open.id })).toEqual((await inboxOf(bob))[1]);
    expect(await readBy(ann)).toEqual([]);
  });

  test("is refused for a misspelt recipient, with suggestions, and for a retired one", async () => {
    const { world, ann, bob } = await team();
    await bob.topics.subscribe({ name: "deploys" });
    const fixes = {
      leed: "lead",
      "role:wroker": "worker",
      "topic:deplys": "deploys",
      worker: "role:worker",
    };
    for (const [to, fix] of Object.entries(fixes))
      expect((await refusal(mail(ann, to))).detail).toContain(`"${fix}"`);
    await world.admin.agents.retire({ agent: "bob" });
    for (const to of ["bob", bob.id, "topic:deploys"])
      expect(await codeOf(mail(ann, to))).toBe("unacceptable");
  });

  test("that says done completes nothing", async () => {
    const { world, ann } = await team();
    const { id } = await world.admin.tasks.create({ title: "x" });
    const sent = await mail((await claim(ann)).client, "lead", "Done.", { type: "final_result" });
    expect(sent.task).toBe(id);
    expect(await world.stateOf(id)).toBe("running");
  });
});

describe("endless thanks", () => {
  const charter = { limits: { mailHops: 4 } };

  test.each([
    ["between two agents", ["ann", "bob"]],
    ["round a ring", ["ann", "bob", "lead"]],
  ])("%s are stopped, and a person is told and can let them go on", async (_, ring) => {
    const members = await team(charter);
    const at = (turn) => ring[turn % ring.length];
    const thank = (turn) => mail(members[at(turn)], at(turn + 1), "Thanks!");
    for (const turn of range(4)) await thank(turn);
    expect(await codeOf(thank(4))).toBe("mail_loop");
    expect(await alertsIn(members.world)).toEqual(["mail_loop"]);
    expect(await inboxOf(members.pat)).toMatchObject([{ type: "notice" }]);

    await mail(members[at(4)], "pat", "We are stuck.");
    await mail(members.pat, at(4), "Go on.");
    await thank(4);
  });

  test("are ended by shared work, and not by private notes", async () => {
    const { ann, bob } = await team(charter);
    for (const _ of range(2)) {
      await mail(ann, "bob");
      await mail(bob, "ann");
    }
    await ann.artifacts.put({ path: "scratch/a.md", body: "x" });
    await ann.memory.set({ key: "a", value: 1 });
    expect(await codeOf(mail(ann, "bob"))).toBe("mail_loop");
    await ann.artifacts.put({ path: "shared/a.md", body: "x" });
    await mail(ann, "bob");
  });
});

describe("mail that requires a reply", () => {
  const ask = (from, to) => mail(from, to, "Which port?", { type: "question", replyWithin: "1h" });
  const reply = (from, { id }) => mail(from, undefined, "8080.", { type: "reply", replyTo: id });
  const questionOf = async (world, { id }) => (await world.admin.messages.get({ id })).question;
  const owedBy = async (agent) => (await agent.me.resume()).owes.replies.map(({ id }) => id);

  test("is a task that shows nothing of it, and that a reply by mail completes", async () => {
    const { world, ann, bob } = await team();
    const asked = await ask(ann, "bob");
    const task = await world.task(asked.question.task);
    expect(task).toMatchObject({ kind: "question", state: "ready", assignee: "bob" });
    const { id } = await reply(bob, asked);

    expect(await questionOf(world, asked)).toMatchObject({ open: false, reply: id });
    expect(await readBy(ann)).toEqual(["8080."]);
    const done = await world.task(task.id);
    expect(done.state).toBe("completed");
    expect(JSON.stringify(done)).not.toMatch(/Which port|8080\./);
    expect(await alarmOf(world.stub)).toBeNull();
  });

  test("is still owed when it was read and the reply was lost, and a repeat sends one reply (G2)", async () => {
    const { ann, bob } = await team();
    const asked = await ask(ann, "bob");
    await bob.messages.ack({ id: asked.id });
    expect(await owedBy(bob)).toEqual([asked.id]);
    const answer = { type: "reply", content: "8080.", replyTo: asked.id };
    for (const _ of range(2)) await bob.messages.send(answer, { idempotencyKey: "k" });
    expect(await readBy(ann)).toEqual(["8080."]);
    expect(await owedBy(bob)).toEqual([]);
  });

  test("may be answered as a task, by anyone of the role but the asker", async () => {
    const { ann, bob } = await team();
    const asked = await ask(ann, "role:worker");
    const answer = { id: asked.question.task, summary: "8080." };
    expect(await codeOf(ann.tasks.answer(answer))).toBe("not_eligible");
    await bob.tasks.answer(answer);
    expect(await inboxOf(ann)).toMatchObject([
      { type: "reply", content: "8080.", replyTo: asked.id, from: { name: "bob" } },
    ]);
  });

  test("may be asked and answered by the tenant, which ends another's work on it", async () => {
    const { world, ann, bob } = await team();
    const ofTenant = await ask(world.admin, "bob");
    const { id } = await reply(bob, ofTenant);
    expect((await questionOf(world, ofTenant)).reply).toBe(id);

    const asked = await ask(ann, "bob");
    await claim(bob, { kinds: ["question"] });
    await reply(world.admin, asked);
    expect(await world.stateOf(asked.question.task)).toBe("cancelled");
    expect(await readBy(ann)).toEqual(["8080."]);
  });

  test("stays open after a word from a bystander, and needs someone to owe the reply", async () => {
    const { world, ann, lead } = await team();
    const asked = await mail(ann, "bob", "Which?", { replyWithin: "1h", scope: "world" });
    await reply(lead, asked);
    expect((await questionOf(world, asked)).open).toBe(true);
    for (const to of ["lead", "*"]) expect(await codeOf(ask(lead, to))).toBe("unacceptable");
  });

  test("goes to a parent when it is late, and then to a person", async () => {
    const { world, ann, lead, pat } = await team();
    const asked = await ask(ann, "bob");
    await world.pass("1h");
    expect([await readBy(lead), await readBy(pat)]).toEqual([["Which port?"], []]);
    expect(await owedBy(lead)).toEqual([asked.id]);

    await world.pass("1h");
    expect(await readBy(pat)).toContain("Which port?");
    expect(await alertsIn(world)).toEqual(["reply_late"]);
    await pat.tasks.answer({ id: asked.question.task, summary: "443." });
    expect(await readBy(ann)).toEqual(["443."]);
  });

  test.each([
    ["by name", "pat"],
    ["by role", "role:owner"],
    ["as a parent", "bob"],
  ])("does not come back to a person who was asked %s and acknowledged it (G13)", async (_, to) => {
    const { world, ann, pat } = await team();
    const sam = await world.agent("sam", "coordinator", { kind: "person" });
    const asked = await ask(ann, to);
    if (to === "bob") await world.pass("1h");
    const [first, other] = to === "bob" ? [sam, pat] : [pat, sam];
    expect(await readBy(first)).toEqual(["Which port?"]);
    await first.messages.ack({ id: asked.id });

    for (const _ of range(2)) await world.pass("1h");
    expect(await readBy(first)).toEqual([expect.stringContaining("has not replied")]);
    expect(await readBy(other)).toContain("Which port?");
  });

  test("may be answered late by its recipient, and else runs out and tells the asker (G6)", async () => {
    const { world, ann, bob } = await team();
    const [answered, ignored] = [await ask(ann, "bob"), await ask(ann, "bob")];
    for (const _ of range(2)) await world.pass("1h");
    await reply(bob, answered);
    expect(await world.stateOf(answered.question.task)).toBe("completed");

    await world.pass("1d");
    expect(await questionOf(world, ignored)).toMatchObject({ open: false, reply: null });
    expect(await readBy(ann)).toEqual(["8080.", expect.stringContaining("Nobody replied")]);
    expect(await alarmOf(world.stub)).toBeNull();
  });

  test("is withdrawn when its asker is retired", async () => {
    const { world, ann, bob } = await team();
    const asked = await ask(ann, "bob");
    await world.admin.agents.retire({ agent: "ann" });
    expect(await world.stateOf(asked.question.task)).toBe("cancelled");
    expect(await owedBy(bob)).toEqual([]);
  });
});

test("a revoked member's full inbox holds up no mail to several, and alerts fill no person's", async () => {
  const world = await newWorld();
  const [ann, bob] = [await world.agent("ann"), await world.agent("bob")];
  await world.agent("gone");
  const person = await world.agent("pat", "owner", { kind: "person" });
  const fill = (name, count) =>
    world.query("UPDATE members SET unread = ? WHERE name = ?", count, name);
  const send = (to) => ann.messages.send({ to, type: "progress", content: "Hello." });
  await fill("gone", limits.unreadPerMember);
  await world.admin.agents.revoke({ agent: "gone" });
  await send("role:worker");
  expect((await bob.messages.inbox()).items).toHaveLength(1);
  expect(await codeOf(send("gone"))).toBe("limit_reached");

  await fill("pat", limits.unreadPerMember - 1);
  await world.admin.schedules.create({ name: "job", agent: "bob", at: "1h" });
  for (const _ of range(2)) await world.passAll("1h");
  expect(await world.events({ types: ["alert.raised"] })).not.toEqual([]);
  await send("pat");
  expect((await person.messages.inbox()).items).toMatchObject([{ type: "progress" }]);
});
