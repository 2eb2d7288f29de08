import { runInDurableObject } from "cloudflare:test";
import { describe, expect, onTestFinished, test } from "vitest";
import { planOf, range } from "../harness.ts";
import { BUSY, cardAt, done, OUTSIDE, scripted, working } from "../remotes.ts";

/** A reply that is held back until the test lets it go. */
function heldBack(reply) {
  let isReleased = false;
  return {
    release() {
      isReleased = true;
    },
    // A promise that the test resolved would go on outside the object that waits for it.
    async answer() {
      while (!isReleased) await scheduler.wait(10);
      return reply;
    },
  };
}

const soon = (read) => expect.poll(read, { timeout: 5000, interval: 10 });
const cancelled = (made) => made("CancelTask").map(({ params }) => params.id);

describe("while a send is on its way to a server that lists no tasks", () => {
  async function sending() {
    const { answer, release } = heldBack({ task: working });
    const other = ({ url }) =>
      url.endsWith(".json") ? Response.json(cardAt(`${OUTSIDE}/moved`)) : undefined;
    const remote = await scripted({ ...BUSY, SendMessage: answer }, { other });
    const id = await remote.give();
    await soon(() => remote.made("SendMessage")).toHaveLength(1);
    return { ...remote, id, release };
  }
  const moved = { name: "far", role: "outside", url: `${OUTSIDE}/moved` };

  test.each([
    ["its task is cancelled", (admin, id) => admin.tasks.cancel({ id })],
    ["it is deleted", (admin) => admin.remotes.delete({ name: "far" })],
    ["it is revoked", (admin) => admin.agents.revoke({ agent: "far" })],
    ["it is put at another address", (admin) => admin.remotes.put(moved)],
  ])("the remote task is still cancelled if %s", async (_, act) => {
    const { world, made, id, release } = await sending();
    await act(world.admin, id);
    release();
    await soon(() => cancelled(made)).toEqual(["r1"]);
  });

  test("a new token does not make it send again", async () => {
    const { world, made, until, release } = await sending();
    await world.admin.agents.rotate({ agent: "far" });
    release();
    await until(() => made("GetTask").length).toBeGreaterThan(0);
    expect([made("SendMessage").length, cancelled(made)]).toEqual([1, []]);
  });
});

test("a card that names another tenant has what is out cancelled, and sent afresh", async () => {
  const card = {};
  const { world, give, made, until } = await scripted(BUSY, { card });
  await give();
  await until(() => made("GetTask").length).toBeGreaterThan(0);
  const [usual] = cardAt(`${OUTSIDE}/rpc`).supportedInterfaces;
  Object.assign(card, { supportedInterfaces: [{ ...usual, tenant: "second" }] });
  await world.admin.remotes.put({ name: "far", role: "outside", url: OUTSIDE });
  const tenantsOf = (method) => made(method).map(({ params }) => params.tenant);
  await until(() => tenantsOf("SendMessage")).toEqual([undefined, "second"]);
  await until(() => tenantsOf("CancelTask")).toEqual([undefined]);
});

test("a slow call holds up no other task of its remote agent", async () => {
  const { answer, release } = heldBack({ task: working });
  const SendMessage = ({ message }) =>
    message.parts[0].text === "Slow" ? answer() : { task: done({ text: "Two." }) };
  const { world, give, made } = await scripted({ ...BUSY, SendMessage });
  onTestFinished(release);
  await give({ title: "Slow" });
  await soon(() => made("SendMessage")).toHaveLength(1);
  const id = await give();
  await soon(() => world.stateOf(id)).toBe("completed");
});

test("a task that is cancelled while it waits behind other calls is not sent", async () => {
  const { answer, release } = heldBack({ task: working });
  const { world, made } = await scripted({ ...BUSY, SendMessage: answer }, { concurrency: 8 });
  const tasks = range(8).map((index) => ({ key: `t${index}`, title: "Count", role: "outside" }));
  const { id } = await world.admin.runs.create({ title: "Eight", tasks });
  await soon(() => made("SendMessage")).toHaveLength(4);
  await world.admin.tasks.cancel({ id });
  release();
  await world.settle();
  expect(made("SendMessage")).toHaveLength(4);
});

test("a timeout that stops a run ends each of its attempts once", async () => {
  const { world, made, until } = await scripted(BUSY, { timeout: "1m" });
  const one = { role: "outside", maxAttempts: 1, onFailure: "failParent" };
  const { id } = await world.admin.runs.create(planOf({ first: one, second: one }));
  await until(() => made("GetTask").length).toBeGreaterThan(1);
  await world.passAll("1m");
  expect(await world.stateOf(id)).toBe("failed");
  await until(() => made("CancelTask")).toHaveLength(2);
});

test("a remote agent whose turns have stopped takes its task up again when the lease runs out", async () => {
  const script = { ...BUSY };
  const { world, far, give, made, reaches, until } = await scripted(script, { concurrency: 1 });
  const id = await give();
  await until(() => made("GetTask").length).toBeGreaterThan(0);
  await world.settle();
  await runInDurableObject(world.agentStub(far.id), (_, { storage }) => {
    storage.sql.exec("UPDATE hosted SET broken = 100");
  });
  script.GetTask = done({ text: "Two." });
  await world.passAll("6m");
  await reaches(id, "completed");
  expect(made("SendMessage")).toHaveLength(1);
});
