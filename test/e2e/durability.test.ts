import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, test } from "vitest";
import { type Client, everyItem } from "../../src/client/index.ts";
import { killPrograms } from "./programs.ts";
import { startServer } from "./server.ts";

afterEach(killPrograms);

async function agentOf(tenant: Client, name: string): Promise<Client> {
  const { token } = await tenant.agents.create({ name, role: "worker" });
  return tenant.with({ token });
}

test("guarantee 1: every acknowledged write survives a SIGKILL in mid-flight", async () => {
  const server = await startServer();
  const client = server.client.with({ retryFor: "0s" });
  const tasks: string[] = [];
  const paths: string[] = [];

  async function write(writer: number): Promise<void> {
    for (let n = 0; n < 1000; n++) {
      const path = `shared/${writer}/${n}.txt`;
      tasks.push((await client.tasks.create({ title: path })).id);
      paths.push((await client.artifacts.put({ path, body: path })).path);
      if (paths.length === 60) void server.kill();
    }
  }
  const writers = await Promise.allSettled([1, 2, 3, 4].map(write));
  for (const writer of writers) {
    expect(writer).toMatchObject({ reason: { name: "UnreachableError" } });
  }
  await server.restart();

  const stored = await Array.fromAsync(everyItem(server.client.tasks.list, {}));
  expect(stored.map((task) => task.id)).toEqual(expect.arrayContaining(tasks));
  for (const path of paths) expect(await server.client.artifacts.text(path)).toBe(path);
});

test("a lease that runs out while the server is down is freed after the restart", async () => {
  const server = await startServer();
  const first = await agentOf(server.client, "first");
  const second = await agentOf(server.client, "second");
  const { id } = await server.client.tasks.create({ title: "Be abandoned", lease: "2s" });
  const { attempt } = await first.claims.create();
  await server.kill();
  await sleep(Date.parse(attempt?.expiresAt ?? "") - Date.now());
  await server.restart();

  const { task } = await second.claims.create({ wait: "30s" });
  expect(task).toMatchObject({ id, lastAttempt: { id: attempt?.id, outcome: "lease_expired" } });
  const late = first.attempts.submit({ id: attempt?.id ?? "", summary: "Too late" });
  await expect(late).rejects.toMatchObject({ code: "attempt_ended" });
});

test("a handler that makes no call for three lease periods keeps its task", async () => {
  const { client } = await startServer();
  const { id } = await client.tasks.create({ title: "Think in silence", lease: "2s" });
  const done = new AbortController();
  const options = { concurrency: 2, signal: done.signal, onAttempt: () => done.abort() };
  await client.work(options, () => sleep(6100, "Thought it through"));
  expect(await client.tasks.get({ id })).toMatchObject({ state: "completed", attempts: 1 });
});
