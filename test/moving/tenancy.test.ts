import { env } from "cloudflare:workers";
import { expect, onTestFinished, test } from "vitest";
import { clientFor, codeOf, newTenant, newWorld, operator } from "../harness.ts";
import { delivered, startOfMonth } from "../tenant/billing.ts";
import { archiveOf, filesUnder, importInto } from "./archives.ts";

test("a deleted world is billed to its last task, and its copy only for its own", async () => {
  startOfMonth();
  const world = await newWorld();
  await world.admin.tasks.create({ title: "Old" });
  const copy = await importInto(world.tenant, await archiveOf(world.admin));
  expect((await copy.admin.worlds.usage()).runs).toBe(0);
  await delivered(world.stub);
  await world.admin.worlds.delete({ confirm: "main", wait: "10s" });
  expect((await world.admin.usage.list()).items).toMatchObject([
    { id: world.id, runs: 1, deletedAt: expect.any(String) },
  ]);
});

test("an import that does not fit the quota of stored bytes leaves nothing", async () => {
  const world = await newWorld();
  await world.admin.artifacts.put({ path: "shared/big.bin", body: new Uint8Array(200_000) });
  const tenant = await newTenant();
  await operator.tenants.setQuotas({ name: tenant.name, storedBytes: 100_000 });
  expect(await codeOf(importInto(tenant, await archiveOf(world.admin)))).toBe("limit_reached");
  expect(await filesUnder(`${tenant.id}/`)).toEqual([]);
});

test("a world moves into a jurisdiction, and is deleted there with its tenant", async () => {
  env.ARTIFACTS_EU = env.SPARE_BUCKET;
  onTestFinished(() => void delete env.ARTIFACTS_EU);
  const world = await newWorld();
  await (await world.agent("ann")).artifacts.put({ path: "scratch/a", body: "Mine." });
  const { id, name, key } = await operator.tenants.create({ name: "moved", jurisdiction: "eu" });
  const copy = await importInto({ id, admin: clientFor(key) }, await archiveOf(world.admin));
  const inEurope = async () => (await env.SPARE_BUCKET.list({ prefix: id })).objects;
  expect(await (await copy.as("ann")).artifacts.text("scratch/a")).toBe("Mine.");
  expect([(await inEurope()).length, await filesUnder(id)]).toEqual([1, []]);

  await operator.tenants.delete({ name, confirm: name, wait: "10s" });
  expect((await operator.tenants.deletion({ name })).state).toBe("deleted");
  expect(await inEurope()).toEqual([]);
});
