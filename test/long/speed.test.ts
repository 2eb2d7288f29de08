import { chmodSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { descendants, survivors } from "../e2e/processes.ts";
import { outputOf, ROOT, start, tempFolder } from "../e2e/programs.ts";

const SMALL = ["--tasks", "200", "--links", "10", "--rounds", "1"];

const bench = (args, options) =>
  start(process.execPath, ["scripts/run.js", "bench", ...args], { cwd: ROOT, ...options });

test("the benchmark runs every system, and ends with ratios that follow from its figures", async () => {
  const stdout = await outputOf(bench([...SMALL, "--json"]));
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
  await expect(outputOf(bench(["--tasks", "lots"]))).rejects.toThrow(
    "Give a whole number from 1 to 20000.",
  );
});

test("Ctrl-C leaves no process and no data", async () => {
  const TMPDIR = tempFolder();
  // PostgreSQL runs as another user where this is root.
  chmodSync(dirname(TMPDIR), 0o755);
  chmodSync(TMPDIR, 0o755);
  const program = bench(SMALL, { detached: true, env: { TMPDIR } });
  await program.waitFor(/Warming up/);
  const family = descendants(program.child.pid);
  expect(family.some(({ command }) => command.includes("postgres"))).toBe(true);

  process.kill(-program.child.pid, "SIGINT");
  await program.exited;
  await expect.poll(() => survivors(family)).toEqual([]);
  expect(readdirSync(TMPDIR).filter((name) => name.startsWith("sharedworld-"))).toEqual([]);
});
