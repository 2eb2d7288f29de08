import { once } from "node:events";
import { globSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { outputOf } from "../e2e/programs.ts";
import { sharedworld, startServer } from "../e2e/server.ts";
import { startExample } from "./examples/example.ts";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A world that wakes in a new process opens its database, which touches the files beside it. */
function worldsWokenSince(dataDir, time) {
  const files = globSync(join(dataDir, "**/*-World/*.sqlite*"));
  const touched = files.filter((file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs > time);
  return new Set(
    touched.map((file) => basename(file).split(".")[0]).filter((id) => id !== "metadata"),
  ).size;
}

test("a backend serves fifty of a thousand worlds with eight workers, fairly, and wakes no other", async () => {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const flags = ["--url", server.url, "--port", String(await freePort())];
  const run = (...more) =>
    outputOf(startExample("saas", [...flags, ...more], { SHAREDWORLD_TOKEN: server.tenantKey }));
  await run("--active", "2", "--backlog", "160");

  await server.stop();
  const stoppedAt = Date.now();
  await server.restart();
  expect(await run()).toMatch(/^1000 worlds.*50 orders.*behind 2000.*Verified.*Verified/s);
  // The server opens `default` as it starts, and a template is checked on a world that never exists.
  expect(worldsWokenSince(server.dataDir, stoppedAt)).toBe(50 + 2);
});

test("the command line declares a pool, and runs a program for it in each world", async () => {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const { client, env } = server;
  const { token } = JSON.parse(
    await outputOf(
      sharedworld(["pools", "create", "fleet", "--roles", "worker", "--json"], { env }),
    ),
  );
  await client.worlds.create({ name: "other" });
  const worlds = [client, client.with({ world: "other" })];
  const tasks = await Promise.all(
    worlds.map((world) => world.tasks.create({ title: "Say where" })),
  );
  const work = [
    "work",
    "--pool",
    "fleet",
    "--exit-when-idle",
    "2s",
    "--",
    "printenv",
    "SHAREDWORLD_WORLD",
  ];
  await outputOf(sharedworld(work, { env: { ...env, SHAREDWORLD_TOKEN: token } }));
  for (const [index, world] of worlds.entries())
    expect((await world.tasks.get({ id: tasks[index].id })).result.summary).toBe(world.world);
});
