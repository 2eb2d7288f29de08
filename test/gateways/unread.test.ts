import { evictDurableObject, runInDurableObject } from "cloudflare:test";
import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { newWorld, range } from "../harness.ts";
import { create, openSocket, outcomesOf, waitingClaim } from "./frames.ts";

const INPUT_CHARS = 60_000;
/** A frame of reads whose answers come to a little over 3 MB. */
const READS = 50;
const FRAMES_THAT_FIT = Math.floor(limits.unreadChars / (READS * INPUT_CHARS));

async function heavyReader() {
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "x", input: "x".repeat(INPUT_CHARS) });
  const socket = await openSocket(world);
  const reads = range(READS).map(() => ({ operation: "tasks.get", input: { id } }));
  const marks = () => socket.frames.flatMap(({ mark }) => mark ?? []);
  const ack = (mark) => socket.webSocket.send(JSON.stringify({ ack: mark }));
  return { world, socket, reads, marks, ack };
}

test("a socket that acknowledges no mark is closed, though its world slept or it guessed", async () => {
  const { world, socket, reads, marks, ack } = await heavyReader();
  for (const _ of range(FRAMES_THAT_FIT)) {
    await socket.ask(...reads);
    ack("mark_guessed");
    await world.settle();
    await evictDurableObject(world.stub);
  }
  socket.send(...reads);
  expect((await socket.closed).code).toBe(4429);
  expect(socket.frames.at(-1).problem).toMatchObject({ code: "too_busy", limit: "unreadChars" });
  expect(marks()).toHaveLength(1);
  const over = JSON.stringify(socket.frames).length - limits.unreadChars;
  expect(Math.abs(over)).toBeLessThan(limits.answerFrameChars);
});

test("a socket that acknowledges its marks goes on, and a quiet one is sent none", async () => {
  const { world, socket, reads, marks, ack } = await heavyReader();
  await socket.ask(reads[0]);
  expect(marks()).toEqual([]);
  socket.webSocket.addEventListener("message", ({ data }) => {
    if (data.startsWith('{"type":"mark"')) ack(JSON.parse(data).mark);
  });
  for (const _ of range(2 * FRAMES_THAT_FIT)) await socket.ask(...reads);
  await world.settle();
  await evictDurableObject(world.stub);
  expect(outcomesOf(await socket.ask(create("y")))).toEqual([201]);
});

/** Holds the world's commits back while calls queue up. */
async function queuedTogether(world, send) {
  const resume = await runInDurableObject(world.stub, ({ host }) => {
    const { promise, resolve } = Promise.withResolvers();
    void host.whilePaused(() => promise);
    return resolve;
  });
  const sent = await send();
  await runInDurableObject(world.stub, () => resume());
  return sent;
}

/** A call that is refused at the door is answered once those before it have been queued. */
const untilQueued = (socket) => socket.ask({ operation: "worlds.list" });
const lists = range(limits.callsPerFrame).map(() => ({ operation: "tasks.list" }));

test("a socket's many pages take turns with other callers", async () => {
  const world = await newWorld();
  const [greedy, modest] = [await openSocket(world), await openSocket(world)];
  const ids = await queuedTogether(world, async () => {
    const ids = greedy.send(...lists);
    await untilQueued(greedy);
    modest.send(create("x"));
    await untilQueued(modest);
    return ids;
  });
  const before = (await greedy.answersTo(ids)).filter(({ output }) => output.items.length === 0);
  expect(before).toHaveLength(limits.pagesPerCommit);
});

test("a claim that is cancelled while it waits its turn takes no task", async () => {
  const world = await newWorld();
  const socket = await openSocket(world, (await world.agent("a")).token);
  const ids = await queuedTogether(world, async () => {
    const ids = socket.send(...lists.slice(1), waitingClaim());
    await untilQueued(socket);
    socket.webSocket.send(JSON.stringify({ cancel: ids.slice(-1) }));
    await untilQueued(socket);
    return ids;
  });
  expect(outcomesOf(await socket.answersTo(ids)).at(-1)).toBe("unavailable");
  await world.waiting(0);
});

test("a closed socket's reads are not made, and its writes are", async () => {
  const world = await newWorld();
  const socket = await openSocket(world);
  const commits = () => runInDurableObject(world.stub, ({ host }) => host.commits);
  const before = await commits();
  await queuedTogether(world, async () => {
    socket.send(...lists.slice(1), create("x"));
    await untilQueued(socket);
    socket.webSocket.send("{");
    await socket.closed;
  });
  expect((await world.admin.tasks.list()).items).toHaveLength(1);
  expect((await commits()) - before).toBeLessThan(lists.length / limits.pagesPerCommit / 2);
});
