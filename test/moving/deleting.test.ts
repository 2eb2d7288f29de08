import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  alarmOf,
  codeOf,
  newWorld,
  operator,
  queryIn,
  refusal,
  ringDue,
  skip,
} from "../harness.ts";
import { connect, roomStub } from "../room/meeting.ts";
import { filesUnder, midRun, tablesIn } from "./archives.ts";

const NOW = { confirm: "main", wait: "10s" };

const objectsOf = ({ world, ann, bob, room }) => [
  ...[world.stub, world.agentStub(ann.id), world.agentStub(bob.id)],
  ...[roomStub(world, room.id), world.agentStub("")],
];

async function expectGone(stubs) {
  for (const stub of stubs) expect(await tablesIn(stub)).toEqual(["tombstone"]);
  skip("2h");
  for (const stub of stubs) {
    await ringDue(stub);
    expect([await tablesIn(stub), await alarmOf(stub)]).toEqual([[], null]);
  }
}

/** Has R2 fail to list, until the function that it gives is called. */
function breakBucket() {
  const list = vi.spyOn(Object.getPrototypeOf(env.ARTIFACTS), "list");
  list.mockImplementation(() => Promise.reject(new Error("R2 is down.")));
  onTestFinished(() => list.mockRestore());
  return { mend: () => list.mockRestore() };
}

test("deleting a world leaves no row, alarm, socket or file, and late messages bring nothing back", async () => {
  const scene = await midRun();
  const { world, admin, ann, bob, room } = scene;
  const socket = await connect(world, room.id, ann.token);
  const waiting = codeOf(admin.events.list({ cursor: "now", wait: "60s" }));
  await world.waiting(1);
  expect(await codeOf(admin.worlds.delete({ confirm: "other" }))).toBe("unacceptable");
  expect(await codeOf(ann.worlds.delete(NOW))).toBe("wrong_caller");
  expect(await filesUnder(`${world.tenant.id}/`)).toHaveLength(3);

  const done = await admin.worlds.delete(NOW);
  expect(done).toMatchObject({ id: world.id, state: "deleted", requestedBy: "k_1" });
  expect(await admin.worlds.delete(NOW)).toEqual(done);
  expect(await waiting).toBe("not_found");
  await socket.closes(4404);
  expect((await refusal(ann.me.get())).detail).toBe("The world was deleted.");
  expect((await admin.worlds.list()).items).toEqual([]);
  expect(await filesUnder(`${world.tenant.id}/`)).toEqual([]);
  const kept = await queryIn(world.tenant.stub, "SELECT answer FROM idempotency");
  expect(JSON.stringify(kept)).not.toContain("Find the fault.");

  const late = await Promise.all([
    world.stub.receive({ type: "found", id: world.id }),
    world.stub.receive({ type: "rang", member: bob.id, at: 0 }),
    world.agentStub(bob.id).receive({ type: "set-alarm", version: 9, at: 0 }),
    roomStub(world, room.id).receive({ type: "entry", number: 9, floor: null }),
  ]);
  expect(late.map(({ ok }) => ok)).toEqual([true, true, true, true]);
  await expectGone(objectsOf(scene));
  expect(await alarmOf(world.tenant.stub)).toBeNull();
});

test("the name is free again, and the new world inherits nothing and outlives a repeat", async () => {
  const { world, admin, ann } = await midRun();
  const options = { idempotencyKey: "once" };
  await admin.worlds.delete(NOW, options);
  const { id } = await admin.worlds.create({ name: "main" });
  expect(await admin.worlds.delete(NOW, options)).toMatchObject({ id: world.id, state: "deleted" });
  expect(await world.stub.destroy({ type: "delete", kind: "world", id: world.id })).toBe(true);
  await world.pass("2h");
  expect((await admin.worlds.get()).id).toBe(id);
  expect(await world.events()).toMatchObject([{ type: "world.created" }]);
  expect(await codeOf(ann.me.get())).toBe("token_revoked");
  expect((await (await world.agent("ann")).memory.list()).items).toEqual([]);
});

test("a deletion that is cut off halfway reads as pending, holds the name, and ends by itself", async () => {
  const { world, admin } = await midRun();
  const bucket = breakBucket();
  expect((await admin.worlds.delete({ confirm: "main" })).state).toBe("pending");
  await expect
    .poll(() => queryIn(world.tenant.stub, "SELECT error FROM outbox"))
    .toMatchObject([{ error: expect.stringContaining("R2") }]);
  expect(await codeOf(admin.worlds.get())).toBe("not_found");
  expect(await codeOf(admin.worlds.create({ name: "main" }))).toBe("name_taken");
  for (const stub of [world.stub, world.tenant.stub])
    await runInDurableObject(stub, (_, state) => state.abort("A crash.")).catch(() => {});
  expect((await admin.worlds.deletion()).state).toBe("pending");

  bucket.mend();
  skip("1m");
  await ringDue(env.TENANTS.getByName(world.tenant.name));
  expect((await admin.worlds.deletion({ wait: "10s" })).state).toBe("deleted");
  expect(await filesUnder(`${world.tenant.id}/`)).toEqual([]);
});

test.each([false, true])(
  "an upload in flight leaves no bytes (the name is used again: %s)",
  async (isReused) => {
    const world = await newWorld();
    const { readable, writable } = new TransformStream();
    const put = codeOf(world.admin.artifacts.put({ path: "shared/late.bin", body: readable }));
    await expect.poll(() => world.query("SELECT kind FROM timers")).toEqual([{ kind: "upload" }]);
    await world.admin.worlds.delete(NOW);
    if (isReused) await world.admin.worlds.create({ name: "main" });
    await new Response("Late.").body.pipeTo(writable);
    expect(await put).toBe(isReused ? "wrong_state" : "not_found");
    if (isReused) await expectGone([world.agentStub("")]);
    expect(await filesUnder(`${world.tenant.id}/`)).toEqual([]);
  },
);

test("deleting a tenant deletes its worlds and imports, ends its keys, and frees its name", async () => {
  const scene = await midRun();
  const { admin, world } = scene;
  const { id, name, stub } = world.tenant;
  const bystander = await newWorld();
  await admin.imports.create({ name: "half" });
  const pools = await Promise.all(
    ["kept", "past"].map((one) => admin.pools.create({ name: one, roles: ["worker"] })),
  );
  await admin.pools.delete({ name: "past" });
  expect(await codeOf(operator.tenants.delete({ name, confirm: "main" }))).toBe("unacceptable");
  expect(await codeOf(operator.tenants.deletion({ name }))).toBe("not_found");

  expect((await operator.tenants.delete({ name, confirm: name })).state).toBe("pending");
  expect(await codeOf(admin.worlds.create({ name: "more" }))).toBe("token_revoked");
  const done = await operator.tenants.deletion({ name, wait: "10s" });
  expect(done).toMatchObject({ id, state: "deleted" });
  expect(await operator.tenants.delete({ name, confirm: name })).toEqual(done);
  expect(await filesUnder(`${id}/`)).toEqual([]);
  expect(await tablesIn(stub)).toEqual(["tombstone"]);

  const next = admin.with({ token: (await operator.tenants.create({ name })).key });
  const poolStubs = pools.map((pool) => env.POOLS.getByName(`${id}/${pool.id}`));
  await expectGone([...objectsOf(scene), ...poolStubs, env.WORLDS.getByName(`${id}/half`)]);
  const late = admin.with({ token: pools[0].token }).pools.claim({ name: "kept" });
  expect([await codeOf(late), await tablesIn(poolStubs[0])]).toEqual(["token_revoked", []]);
  await ringDue(stub);
  expect((await next.worlds.list()).items).toEqual([]);
  expect(await codeOf(admin.worlds.list())).toBe("token_revoked");
  expect((await bystander.admin.worlds.get()).id).toBe(bystander.id);
});
