import { createHash, randomBytes } from "node:crypto";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { outputOf } from "../e2e/programs.ts";
import { sharedworld, startServer, tempFolder } from "../e2e/server.ts";

const MB = 2 ** 20;
const folder = tempFolder();
let [from, to] = [];
beforeAll(async () => {
  [from, to] = await Promise.all([startServer(), startServer()]);
});
afterAll(() => Promise.all([from.stop(), to.stop()]));

const command = ({ env }, ...args) => sharedworld(args, { cwd: folder, env });
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const keys = Array.from({ length: 40 }, (_, n) => `t${n}`);

async function work(client, most = Infinity) {
  const { token } = await client.agents.issueToken({ agent: "ann" });
  const ann = client.with({ token });
  for (let done = 0; done < most; done++) {
    const { attempt, task } = await ann.claims.create({ lease: "1s", wait: "2s" });
    if (!attempt) return;
    await ann
      .with({ token: attempt.token })
      .artifacts.put({ path: `shared/${task.key}`, body: task.key });
    await ann.attempts.submit({
      id: attempt.id,
      summary: "Done.",
      artifacts: [`shared/${task.key}`],
    });
  }
}

test("a world of over 100 MB moves between two servers while it works, though one is killed", async () => {
  const { client } = from;
  await client.agents.create({ name: "ann", role: "worker" });
  const big = randomBytes(80 * MB + 7);
  await client.artifacts.put({ path: "shared/big.bin", body: big });
  await client.artifacts.put({ path: "shared/empty", body: "" });
  await client.webhooks.put({ name: "hook", url: `${from.url}/none`, events: ["dispute.opened"] });
  const run = await client.runs.create({ tasks: keys.map((key) => ({ key, title: key })) });
  await work(client, 5);

  const exporting = outputOf(command(from, "worlds", "export", "world.jsonl"));
  await client.events.list({ types: ["world.exported"], wait: "30s" });
  await work(client, 20);
  expect(await exporting).toContain("Exported default to world.jsonl");
  const { size, mode } = statSync(join(folder, "world.jsonl"));
  expect([size > 100 * MB, mode & 0o777]).toEqual([true, 0o600]);

  let parts = 0;
  const killing = to.client.with({
    retryFor: "1m",
    async fetch(url, init) {
      const reply = await fetch(url, init);
      if (!url.endsWith("/lines") || ++parts !== 5) return reply;
      await to.restart();
      throw new Error("The answer was lost.");
    },
  });
  const archive = [readFileSync(join(folder, "world.jsonl"))];
  const made = await killing.worlds.import({ archive, name: "moved" });
  expect(made.lostSecrets).toEqual([{ kind: "webhook", name: "hook" }]);

  const moved = to.client.with({ world: "moved" });
  expect((await moved.runs.get({ id: run.id })).counts.completed).toBeLessThan(25);
  await work(moved);
  expect((await moved.runs.get({ id: run.id })).state).toBe("completed");
  for (const key of keys) expect(await moved.artifacts.text(`shared/${key}`)).toBe(key);
  expect(sha256(await (await moved.artifacts.get("shared/big.bin")).bytes())).toBe(sha256(big));
  expect(await moved.artifacts.text("shared/empty")).toBe("");

  await moved.worlds.delete({ confirm: "moved" });
  await to.restart();
  expect((await moved.worlds.delete({ confirm: "moved", wait: "60s" })).state).toBe("deleted");
}, 180_000);

test("the commands export, import and delete, and say what is wrong with a file", async () => {
  await from.client.worlds.create({ name: "small", goal: "Stay small." });
  await outputOf(command(from, "worlds", "export", "small.jsonl.gz", "--world", "small"));
  const packed = readFileSync(join(folder, "small.jsonl.gz"));
  writeFileSync(join(folder, "cut.gz"), packed.subarray(0, -30));
  for (const [file, fault] of [
    ["cut.gz", "cut short"],
    ["absent.jsonl", "no such file"],
  ]) {
    const failing = command(to, "worlds", "import", file);
    expect([await failing.exited, failing.stderr()]).toEqual([2, expect.stringContaining(fault)]);
  }
  expect(await command(from, "worlds", "export", "none.jsonl", "--world", "none").exited).not.toBe(
    0,
  );
  expect(existsSync(join(folder, "none.jsonl"))).toBe(false);

  expect(await outputOf(command(to, "worlds", "import", "small.jsonl.gz"))).toMatch(
    /^Imported small/,
  );
  expect((await to.client.with({ world: "small" }).worlds.get()).goal).toBe("Stay small.");
  const deleting = ["worlds", "delete", "small", "--confirm", "small", "--wait", "30s"];
  expect(await outputOf(command(to, ...deleting))).toContain("state: deleted");
}, 60_000);
