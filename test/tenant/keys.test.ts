import { runInDurableObject } from "cloudflare:test";
import { expect, test, vi } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import {
  alarmOf,
  clientFor,
  codeOf,
  newTenant,
  newWorld,
  operator,
  queryIn,
  ringDue,
  skip,
} from "../harness.ts";

test("tenants and worlds have unique names, and one tenant cannot see another's (G10)", async () => {
  const [world, other] = [await newWorld(), await newTenant()];
  expect(await codeOf(operator.tenants.create({ name: other.name.toUpperCase() }))).toBe(
    "name_taken",
  );
  expect(await codeOf(world.admin.worlds.create({ name: "MAIN" }))).toBe("name_taken");
  expect(await codeOf(other.admin.worlds.get())).toBe("not_found");

  await world.admin.tasks.create({ title: "Theirs" });
  await other.admin.worlds.create({ name: "main" });
  expect((await other.admin.tasks.list()).items).toEqual([]);
  expect((await world.admin.worlds.list()).items).toMatchObject([{ id: world.id }]);
});

test("a member's token opens no other world of its tenant (G10)", async () => {
  const world = await newWorld();
  await world.admin.worlds.create({ name: "世界 2" });
  expect((await world.admin.with({ world: "世界 2" }).worlds.get()).name).toBe("世界 2");
  expect(await codeOf((await world.agent("a")).with({ world: "世界 2" }).worlds.get())).toBe(
    "not_found",
  );
});

test("a revoked key is refused by the tenant and by every world, old or new", async () => {
  const world = await newWorld();
  const next = clientFor((await world.admin.keys.create({ label: "Next" })).key);
  expect((await next.keys.revoke({ id: "k_1" })).state).toBe("pending");
  expect((await next.keys.get({ id: "k_1", wait: "50s" })).state).toBe("revoked");
  await next.worlds.create({ name: "later" });

  const calls = [
    world.admin.worlds.list(),
    world.admin.worlds.get(),
    world.admin.with({ world: "later" }).worlds.get(),
  ];
  expect(await Promise.all(calls.map(codeOf))).toEqual(calls.map(() => "token_revoked"));
  expect((await next.worlds.get()).id).toBe(world.id);
  expect(await alarmOf(world.tenant.stub)).toBeNull();
});

test("the operator can let a tenant back in", async () => {
  const { admin, name } = await newTenant();
  await admin.keys.revoke({ id: "k_1" });
  const { key } = await operator.tenants.issueKey({ name });
  expect((await clientFor(key).keys.list()).items).toMatchObject([
    { state: "revoked" },
    { createdBy: "operator" },
  ]);
  expect(await codeOf(operator.tenants.issueKey({ name: "nobody" }))).toBe("not_found");
});

test("a revocation that a world cannot take stays pending, holds up no other, and can be sent again", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  const world = await newWorld();
  const { stub } = world.tenant;
  const next = clientFor((await world.admin.keys.create()).key);
  await next.worlds.create({ name: "other" });
  const rename = (from, to) =>
    runInDurableObject(
      world.stub,
      (_, { storage }) => void storage.sql.exec(`ALTER TABLE ${from} RENAME TO ${to}`),
    );
  await rename("world", "broken");

  await next.keys.revoke({ id: "k_1" });
  const outbox = () => queryIn(stub, "SELECT due_at, error FROM outbox");
  await expect.poll(outbox).toEqual([{ due_at: expect.any(Number), error: expect.any(String) }]);
  expect(await codeOf(world.admin.with({ world: "other" }).worlds.get())).toBe("token_revoked");

  await queryIn(stub, "UPDATE outbox SET tries = ?", limits.deliveryTries - 1);
  skip("1h");
  await ringDue(stub);
  await expect.poll(outbox).toMatchObject([{ due_at: null }]);
  expect(await alarmOf(stub)).toBeNull();
  expect((await next.keys.get({ id: "k_1" })).state).toBe("pending");

  await rename("broken", "world");
  await next.keys.revoke({ id: "k_1" });
  expect((await next.keys.get({ id: "k_1", wait: "50s" })).state).toBe("revoked");
  logged.mockRestore();
});

test("nothing is fetched or tried out for a revoked key", async () => {
  const { admin } = await newWorld();
  const { id, key } = await admin.keys.create();
  await admin.keys.revoke({ id });
  await admin.keys.get({ id, wait: "50s" });
  // Each input would be refused as unacceptable, by the fetch or the rehearsal.
  const calls = ({ remotes, templates }) => [
    remotes.put({ name: "far", role: "worker", url: "https://agents.example.com" }),
    templates.put({
      name: "cyclic",
      plans: { one: { tasks: [{ key: "a", title: "a", dependsOn: ["none"] }] } },
    }),
  ];
  const codesFor = (client) => Promise.all(calls(client).map(codeOf));
  expect(await codesFor(admin)).toEqual(["unacceptable", "unacceptable"]);
  expect(await codesFor(clientFor(key))).toEqual(["token_revoked", "token_revoked"]);
});
