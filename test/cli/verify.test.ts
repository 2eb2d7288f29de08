import { readdirSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { useWorlds } from "./world.ts";

const newWorld = useWorlds();

test("verify reads every page of a sound world, and exits with 0", async () => {
  const { output, plan } = await newWorld();
  await plan(...Array.from({ length: 1200 }, (_, at) => ({ key: `t${at}`, title: "Count" })));
  expect(await output(["verify"])).toMatch(/^No faults in 1203 records, 1202 events/);
  const json = JSON.parse(await output(["worlds", "verify", "--checksums", "--json"]));
  expect(json).toMatchObject({ ok: true, faults: [], checked: { events: 1202 } });
});

test.for([
  ["gone from", rmSync],
  ["cut short on", (file) => truncateSync(file, 3)],
])("verify names an artifact whose bytes are %s the disk, and exits with 1", async ([, damage]) => {
  const { client, server, start } = await newWorld();
  const body = `The only copy of ${client.world}.`;
  await client.artifacts.put({ path: "shared/lost.md", body });
  const lost = readdirSync(server.dataDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.parentPath.endsWith("blobs"))
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((file) => readFileSync(file, "utf8") === body);
  expect(lost).toHaveLength(1);
  damage(lost[0]);

  for (const flags of [[], ["--checksums"]]) {
    const verify = start(["verify", ...flags]);
    expect(await verify.exited).toBe(1);
    expect(verify.stdout()).toMatch(/^bytes +artifact:\/\/shared\/lost.md@1: .*\n1 fault in /);
  }
});

test("verify waits out a rate limit that its pages use up", async () => {
  const { client, output, plan } = await newWorld();
  await plan(...Array.from({ length: 200 }, (_, at) => ({ key: `t${at}`, title: "Count" })));
  const requestsPerMinute = 15;
  await client.worlds.setQuotas({ name: client.world, requestsPerMinute });
  for (let used = 1; used < requestsPerMinute; used++) await client.worlds.size();
  expect(await output(["verify"])).toMatch(/^No faults/);
});
