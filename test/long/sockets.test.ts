import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { outputOf } from "../e2e/programs.ts";
import { sharedworld, tempFolder } from "../e2e/server.ts";
import {
  admin,
  claimsByHttp,
  client,
  hasDozed,
  holdSocket,
  planOf,
  relay,
  server,
  startWorker,
  watchFrames,
} from "../e2e/socket-scene.ts";

const LONG = { timeout: 120_000 };

const started = (...args: string[]) =>
  sharedworld(args, {
    env: { ...server.env, SHAREDWORLD_URL: relay.url, SHAREDWORLD_WORLD: client.world },
  });
const command = (...args: string[]) => outputOf(started(...args));

test("another tenant's key reaches its own world of the same name", async () => {
  await holdSocket();
  const operator = admin.with({ token: server.operatorToken });
  const other = client.with({ token: (await operator.tenants.create({ name: "other" })).key });
  const { id } = await other.worlds.create({ name: client.world });
  expect((await other.worlds.get()).id).toBe(id);
});

test("a dozing call ends when its wait does, and one that follows the log misses nothing", async () => {
  const frames = watchFrames();
  await holdSocket();
  const { token } = await admin.agents.create({ name: "a", role: "worker" });
  const news = client.events.list({ cursor: "now", wait: "60s", types: ["task.created"] });
  expect(await client.with({ token }).claims.create({ wait: "3s" })).toEqual({ attempt: null });
  await hasDozed(frames, 3);
  const { id } = await admin.tasks.create({ title: "x" });
  expect((await news).items).toMatchObject([{ subject: id }]);
});

test("a run that dozed through its wait is given as it then stands", async () => {
  const frames = watchFrames();
  await holdSocket();
  const { id } = await admin.runs.create(planOf(2));
  const { token } = await admin.agents.create({ name: "a", role: "worker" });
  const waiting = client.runs.get({ id, wait: "5s" });
  await hasDozed(frames, 2);
  await admin.with({ token }).claims.create();
  expect((await waiting).counts).toMatchObject({ running: 1 });
});

test("an idle worker sends only pings, and notices when they go unanswered (G12)", async () => {
  const frames = watchFrames();
  startWorker(() => "Done.");
  // Two take longer than a claim's wait.
  await expect
    .poll(() => frames.received.filter((frame) => frame === "pong"), LONG)
    .toHaveLength(2);
  expect(frames.sent.slice(1)).toEqual(["ping", "ping"]);
  expect(claimsByHttp()).toEqual([]);

  relay.mutesSockets = true;
  expect((await admin.run(planOf(1))).state).toBe("completed");
  expect(claimsByHttp()).not.toEqual([]);
});

test("a dozing worker outlasts a restart, and returns to a socket", async () => {
  const frames = watchFrames();
  startWorker(() => "Done.");
  await hasDozed(frames);
  await server.restart();
  const bySocket = async () => {
    await admin.run(planOf(1));
    return frames.sent.join();
  };
  await expect.poll(bySocket, LONG).toContain("attempts.submit");
});

test("a pool's worker opens no socket, however busy it is in a world", async () => {
  await admin.pools.create({ name: "fleet", roles: ["fleet"] });
  const { id } = await admin.tasks.create({ title: "x", role: "fleet" });
  startWorker(
    async (job) => {
      await Promise.all(Array.from({ length: 50 }, () => job.client.me.get()));
      return "Done.";
    },
    { pool: "fleet" },
  );
  expect((await admin.runs.wait({ id })).state).toBe("completed");
  expect(relay.upgrades).toBe(0);
});

test.each([
  ["auto", 1],
  ["http", 0],
])("work --transport %s does its tasks and exits", async (transport, upgrades) => {
  const { id } = await admin.runs.create(planOf(2));
  await command("work", "--transport", transport, "--exit-when-idle", "0s", "--", "echo", "Done.");
  expect((await admin.runs.get({ id })).state).toBe("completed");
  expect(relay.upgrades).toBe(upgrades);
});

test("the command sends a batch from a file", async () => {
  const file = join(tempFolder(), "calls.json");
  const calls = ["x", ""].map((title, id) => ({ id, operation: "tasks.create", input: { title } }));
  writeFileSync(file, JSON.stringify({ calls }));
  const asJson = started("calls", "batch", "--from", file, "--json");
  const plain = started("calls", "batch", "--from", file);
  expect([await asJson.exited, await plain.exited]).toEqual([2, 2]);
  expect(JSON.parse(asJson.stdout()).answers).toMatchObject([{ status: 201 }, { status: 400 }]);
  expect(plain.stdout()).toContain("invalid_input");
});

test("one task stirs a few of a worker's idle slots, and a burst wakes them all", async () => {
  const frames = watchFrames();
  const gate = Promise.withResolvers();
  let begun = 0;
  const handler = async ({ task }) => {
    begun++;
    if (task.title !== "Alone") await gate.promise;
    return "Done.";
  };
  startWorker(handler, { concurrency: 40 });
  await hasDozed(frames, 40);
  frames.sent.length = 0;
  await admin.runs.wait(await admin.tasks.create({ title: "Alone" }));
  await hasDozed(frames, 43);
  expect(frames.sent.join().split('"claims.create"').length - 1).toBe(4);

  const run = await admin.runs.create(planOf(40));
  await expect.poll(() => begun).toBe(41);
  gate.resolve();
  expect((await admin.runs.wait(run)).state).toBe("completed");
});
