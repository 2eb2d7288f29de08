import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

const bench = (...args) =>
  promisify(execFile)("npm", ["run", "--silent", "bench", "--", ...args], {
    env: { ...process.env, PATH: process.env.SHAREDWORLD_USER_PATH },
  });

test("the benchmark runs every system, and ends with ratios that follow from its figures", async () => {
  const { stdout } = await bench("--tasks", "200", "--links", "10", "--rounds", "1", "--json");
  const summary = JSON.parse(stdout.trim().split("\n").at(-1));
  const [ours] = summary.systems;
  const peers = summary.systems.filter(({ isPeer }) => isPeer);

  expect(peers).toHaveLength(4);
  const bestRate = Math.max(...peers.map((peer) => peer.tasksPerSecond));
  const bestHandoff = Math.min(...peers.map((peer) => peer.handoffMs ?? Infinity));
  expect(summary.throughputVsFastestPeer / (ours.tasksPerSecond / bestRate)).toBeCloseTo(1, 1);
  expect(summary.handoffVsFastestPeer / (bestHandoff / ours.handoffMs)).toBeCloseTo(1, 1);
  expect(summary.rowsPerLifecycle).toBeGreaterThan(10);
  expect(summary.rowsPerLifecycle).toBeLessThanOrEqual(30);
});

test("it refuses a size that is none", async () => {
  await expect(bench("--tasks", "lots")).rejects.toThrow("Give a whole number from 1 to 20000.");
});
