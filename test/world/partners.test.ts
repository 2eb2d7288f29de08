import { describe, expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { gist, messageOf, newPartner, published, SKILL, stateIn } from "../a2a.ts";
import { claim, clientFor, codeOf, finish, newWorld, refusal, skip } from "../harness.ts";

describe("tokens", () => {
  test("only a partner's own token works on A2A, and it works nowhere else (G10)", async () => {
    const { world, worker, partner } = await published();
    const stranger = (await published()).partner;
    for (const token of [undefined, "nonsense", world.tenant.key, worker.token, stranger.token]) {
      const reply = await partner.post(
        "ListTasks",
        {},
        { authorization: token && `Bearer ${token}` },
      );
      expect([reply.status, reply.headers.has("www-authenticate")]).toEqual([401, true]);
    }
    const client = clientFor(partner.token);
    expect(await client.partners.me({})).toMatchObject({ name: "acme", skills: ["help"] });
    expect(await codeOf(client.tasks.list({}))).toBe("wrong_caller");
    expect(await codeOf(worker.partners.list({}))).toBe("wrong_caller");
  });

  test("a task of another partner, or of none, is not found (G10)", async () => {
    const { world, partner } = await published();
    const other = await newPartner(world, "zeta");
    const ids = [
      (await other.send("Mine.")).id,
      (await world.admin.tasks.create({ title: "In" })).id,
    ];
    for (const id of ids) {
      const push = { taskId: id, id: "p", url: "https://hooks.example.com/" };
      const replies = await Promise.all([
        ...["GetTask", "CancelTask", "SubscribeToTask"].map((name) => partner.rpc(name, { id })),
        ...["Create", "Get", "Delete"].map((verb) =>
          partner.rpc(`${verb}TaskPushNotificationConfig`, push),
        ),
        partner.rpc("SendMessage", { message: messageOf("Hi.", { taskId: id }) }),
      ]);
      expect(new Set(replies.map(({ error }) => error.code))).toEqual(new Set([-32001]));
    }
    expect((await partner.call("ListTasks")).tasks).toEqual([]);
  });

  test("revoking ends an open stream, and rotating lets the partner back to its tasks", async () => {
    const { world, partner } = await published();
    const { id } = await partner.send("Go.");
    const events = Array.fromAsync(await partner.stream("SubscribeToTask", { id }));
    await world.waiting(1);
    await world.admin.partners.revoke({ name: "ACME" });
    expect((await events).at(-1).error.data[0].reason).toBe("UNAUTHENTICATED");
    expect((await partner.post("GetTask", { id })).status).toBe(401);

    const { token } = await world.admin.partners.rotate({ name: "acme" });
    const task = await partner.call("GetTask", { id }, { authorization: `Bearer ${token}` });
    expect(stateIn(task)).toBe("SUBMITTED");
    expect(JSON.stringify(await world.dump())).not.toContain(token);
  });
});

describe("terms", () => {
  test("past its rate a partner is told when to come back, and another is not held up", async () => {
    const { world, partner: other } = await published();
    const partner = await newPartner(world, "slow", { rate: { messages: 2, per: "1m" } });
    await partner.send("One.", { messageId: "first" });
    await partner.send([{ raw: "AAEC" }]);
    const reply = await partner.post("SendMessage", { message: messageOf("Three.") });
    expect(reply.status).toBe(429);
    expect(Number(reply.headers.get("retry-after"))).toBeGreaterThan(20);
    await partner.send("One.", { messageId: "first" });
    await other.send("Mine.");
    skip("30s");
    expect(stateIn(await partner.send("Three."))).toBe("SUBMITTED");
  });

  test("all a partner's tasks draw on one budget, which can be raised (G9)", async () => {
    const { world, worker, partner } = await published();
    await world.admin.partners.update({ name: "acme", budget: { tokens: 100 } });
    const [, , third] = [await partner.send("1"), await partner.send("2"), await partner.send("3")];
    await finish(worker, {}, { usage: { tokens: 60 } });
    const second = await claim(worker);
    expect((await second.heartbeat({ usage: { tokens: 50 } })).stop.reason).toContain("110 of 100");
    await second.release();

    expect((await worker.claims.create({})).attempt).toBeNull();
    expect(gist({ task: await partner.get(third.id) })).toBe("FAILED: The task ran out of budget.");
    expect((await partner.refused("4")).message).toContain("budget of 100 tokens is spent");
    const raised = await world.admin.partners.update({ name: "acme", budget: { tokens: 200 } });
    expect(raised).toMatchObject({ budget: { tokens: { total: 200, spent: 110 } }, openTasks: 0 });
    await partner.send("4");
    expect((await finish(worker)).state).toBe("completed");
  });

  test("work that has been handed on too often is refused", async () => {
    const { partner } = await published();
    const after = (hops) => ({ metadata: { "sharedworld.hops": hops } });
    expect(await partner.refused("Go.", after(limits.a2aHops))).toBeUndefined();
    expect((await partner.refused("Go.", after(limits.a2aHops + 1))).message).toContain("circle");
  });

  test("a name is taken once, and a skill that is given must exist", async () => {
    const { world } = await published();
    const { partners } = world.admin;
    expect(await codeOf(partners.create({ name: "Acme" }))).toBe("name_taken");
    const { detail } = await refusal(partners.create({ name: "zeta", skills: ["hlep"] }));
    expect(detail).toContain('did you mean "help"');
    expect((await partners.list({})).items.map(({ name }) => name)).toEqual(["acme"]);
  });
});

test.each([
  [[{ ...SKILL, role: undefined }], "skills[0]"],
  [[{ ...SKILL, plan: "too" }], "skills[0]"],
  [[{ ...SKILL, inputs: {} }], "skills[0].inputs"],
  [[{ ...SKILL, role: "wroker" }], "skills[0].role"],
  [[SKILL, { ...SKILL, id: "HELP" }], "skills[1].id"],
  [[{ ...SKILL, public: false }], "skills"],
  [[{ ...SKILL, outputs: { file: ["a"] } }], "skills[0].outputs.file"],
])("a charter with the skills %j is refused at %s", async (skills, field) => {
  const { admin } = await newWorld({ roles: { worker: {} } });
  expect((await refusal(admin.worlds.update({ skills }))).errors[0].field).toBe(field);
});
