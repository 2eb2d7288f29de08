import { evictDurableObject, runInDurableObject } from "cloudflare:test";
import { expect, onTestFinished, test, vi } from "vitest";
import { claim, newWorld, range } from "../harness.ts";
import { openSocket, waitingClaim } from "./frames.ts";

async function dozingWorker(world, name, calls = [waitingClaim()], role = "worker") {
  const socket = await openSocket(world, (await world.agent(name, role)).token);
  return { ...socket, answers: await socket.ask(...calls) };
}

/** A stir that was sent before this call's answer has arrived by then. */
async function stirsOf(socket) {
  await socket.ask({ operation: "me.get" });
  return socket.stirs();
}

/** The timers that are set from now on, for as long as they are pending. */
function watchTimers() {
  const pending = new Map();
  const { setTimeout: set, clearTimeout: clear } = globalThis;
  vi.stubGlobal("setTimeout", (work, ms) => {
    const timer = set(() => pending.delete(timer) && work(), ms);
    pending.set(timer, ms);
    return timer;
  });
  vi.stubGlobal("clearTimeout", (timer) => {
    pending.delete(timer);
    clear(timer);
  });
  onTestFinished(() => vi.unstubAllGlobals());
  return () => [...pending.values()];
}

test("dozing workers leave no timer, and after an eviction a task stirs those it is for (G12)", async () => {
  const world = await newWorld();
  const timers = watchTimers();
  const keyed = waitingClaim({ idempotencyKey: "k" });
  const dozing = Promise.all([
    dozingWorker(world, "a", [keyed]),
    dozingWorker(world, "b", [keyed], "verifier"),
  ]);
  await expect.poll(timers).toContain(60_000);
  const [worker, verifier] = await dozing;
  expect(worker.answers).toMatchObject([{ status: 200, output: { attempt: null }, dozing: {} }]);
  expect(timers()).toEqual([]);

  await evictDurableObject(world.stub);
  const { id } = await world.admin.tasks.create({ title: "x", role: "worker" });
  await expect.poll(worker.stirs).toBe(1);
  expect((await worker.ask(keyed))[0].output.task.id).toBe(id);
  await world.admin.tasks.create({ title: "y", role: "worker" });
  expect([await stirsOf(worker), await stirsOf(verifier)]).toEqual([1, 0]);
});

test("a task that a waiting claim takes stirs nobody, and the alarm that frees it does", async () => {
  const world = await newWorld();
  const dozer = await dozingWorker(world, "a");
  const taking = claim(await world.agent("b"), { wait: "60s" });
  await world.waiting(1);
  await world.admin.tasks.create({ title: "x", lease: "1m" });
  await taking;
  expect(await stirsOf(dozer)).toBe(0);
  await evictDurableObject(world.stub);
  await world.pass("2m");
  await world.pass("1m");
  await expect.poll(dozer.stirs).toBe(1);
});

test("a socket with more topics than it can keep is stirred by any", async () => {
  const world = await newWorld();
  const claims = range(100).map((n) => waitingClaim({ idempotencyKey: `${n}`.padEnd(255, "語") }));
  const dozer = await dozingWorker(world, "a", claims);
  await evictDurableObject(world.stub);
  await world.admin.tasks.create({ title: "x", role: "verifier" });
  await expect.poll(dozer.stirs).toBe(1);
});

test("a wake that overtakes a call on its way back is told again after it", async () => {
  const world = await newWorld();
  const socket = await openSocket(world, (await world.agent("a")).token);
  // The answer is held up, as by slow cryptography, until a task has come.
  await runInDurableObject(world.stub, ({ host }) => {
    const call = host.call.bind(host);
    const { promise: hasTask, resolve } = Promise.withResolvers();
    host.call = async (one) => {
      const answer = await call(one);
      if (one.rule === "tasks.create") resolve();
      if (one.wait) await hasTask;
      return answer;
    };
  });
  socket.send(waitingClaim());
  await world.waiting(1);
  await world.waiting(0);
  await world.admin.tasks.create({ title: "x" });
  await expect
    .poll(() => socket.frames.map(({ type }) => type))
    .toEqual(["stir", "answers", "stir"]);
});
