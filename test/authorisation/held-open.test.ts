import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { poolAddress } from "../../src/kernel/pools.ts";
import { claim, clientFor, codeOf, newWorld, skip } from "../harness.ts";
import { roomStub } from "../room/meeting.ts";
import { isForEveryRole, takes } from "./access.ts";
import { channelsOn } from "./channels.ts";
import { ENDED, EXPIRED, NOT_PERMITTED, REVOKED } from "./verdicts.ts";
import { quiet } from "./victim.ts";

const NEWS = "200";

const waitingIn = (stub) => runInDurableObject(stub, ({ host }) => host.waiting);

/** Ann, asleep and in an attempt, with a run and a room to follow, and a token of each kind. */
async function stage() {
  const world = await newWorld({ roles: { worker: {}, other: {}, idle: { operations: [] } } });
  const { admin } = world;
  const [ann] = [await world.agent("ann"), await world.agent("cat", "other")];
  const run = await admin.tasks.create({ title: "Followed", role: "idle" });
  await admin.tasks.create({ title: "Held", assignee: "ann", lease: "10m" });
  const attempt = await claim(ann);
  const room = await admin.rooms.create({
    purpose: "Talk",
    members: ["ann", "cat"],
    lifetime: "1d",
  });
  await ann.me.sleep({ tasks: false });
  const key = await admin.keys.create({ expires: "10m" });
  const { token: expiring } = await clientFor(key.key).agents.issueToken({ agent: "ann" });
  await quiet({ world, tenant: world.tenant });
  const tokens = { member: ann.token, attempt: attempt.token, tenant: key.key, expiring };
  return { world, admin, attempt, key, tokens, run: run.id, room: room.id };
}

/** Something for each channel to carry. The talk is let through before its room is closed. */
async function makeNews({ world, admin, run, room }) {
  await admin.rooms.say({ id: room, content: "News." });
  await admin.rooms.messages({ id: room });
  await admin.messages.send({ to: "*", type: "progress", content: "News." });
  await admin.tasks.create({ title: "News" });
  await admin.tasks.cancel({ id: run });
  await admin.rooms.close({ id: room });
  await world.settle();
}

const onAnn = (how, more) => (scene) => scene.admin.agents[how]({ agent: "ann", ...more });

async function revokeKey({ admin, key: { id } }) {
  await admin.keys.revoke({ id });
  await admin.keys.get({ id, wait: "30s" });
}

const byRole = (name, { path = "" }) =>
  isForEveryRole(name) && !path.startsWith("scratch/") ? NEWS : NOT_PERMITTED;

/** A tool is called within the attempt that its member holds, and is told of that one's end first. */
const byRetirement = (name) => (name === "tools.call" ? ENDED : REVOKED);

/** What befalls which token, and how each channel must then end. */
const ENDINGS = [
  ...["member", "attempt", "tenant"].map((kind) => ["nothing", kind, () => {}, NEWS]),
  ["revocation", "member", onAnn("revoke"), REVOKED],
  ["rotation", "member", onAnn("rotate"), REVOKED],
  ["retirement", "member", onAnn("retire"), byRetirement],
  ["a narrower role", "member", onAnn("update", { role: "idle" }), byRole],
  ["rotation", "attempt", onAnn("rotate"), REVOKED],
  ["submission", "attempt", ({ attempt }) => attempt.submit(), ENDED],
  ["the lease's end", "attempt", () => skip("10m"), ENDED],
  ["revocation", "tenant", revokeKey, REVOKED],
  ["expiry", "tenant", () => skip("10m"), EXPIRED],
  ["expiry", "expiring", () => skip("10m"), EXPIRED],
];

const isFor = (kind, label, name) =>
  takes(name, kind) &&
  !(kind === "attempt" && label === "a room's socket") &&
  !(kind === "tenant" && label === "an upload to scratch");

test.each(ENDINGS)(
  "after %s, what a %s token held open carries only what it may still have (G3, G10)",
  async (_, holder, end, verdict) => {
    const scene = await stage();
    const kind = holder === "expiring" ? "member" : holder;
    const parked = async () => {
      return (
        (await waitingIn(scene.world.stub)) + (await waitingIn(roomStub(scene.world, scene.room)))
      );
    };
    const opened = [];
    for (const [label, open, name, input] of channelsOn(scene)) {
      if (!isFor(kind, label, name)) continue;
      const before = await parked();
      const channel = await open({ name, input, token: scene.tokens[holder] }, scene);
      if (channel.isParked)
        await expect.poll(parked, { message: label, interval: 5 }).toBe(before + 1);
      opened.push({ ...channel, label, due: verdict.call ? verdict(name, input) : verdict });
    }

    await end(scene);
    await makeNews(scene);
    const faults = [];
    for (const { label, outcome, due } of opened) {
      const ending = await outcome();
      if (ending !== due) faults.push(`${label}: ${ending}, not ${due}`);
    }
    expect(faults).toEqual([]);
  },
  120_000,
);

test.each(["rotate", "delete"])("a pool's waiting claim ends with pools.%s", async (how) => {
  const { admin, tenant } = await newWorld();
  const { id, name, token } = await admin.pools.create({ name: "fleet", roles: ["worker"] });
  const waiting = codeOf(clientFor(token).pools.claim({ name, wait: "60s" }));
  await expect.poll(() => waitingIn(env.POOLS.getByName(poolAddress(tenant.id, id)))).toBe(1);
  await admin.pools[how]({ name });
  const task = await admin.tasks.create({ title: "News", role: "worker" });
  expect(await waiting).toBe("token_revoked");
  expect((await admin.tasks.get({ id: task.id })).state).toBe("ready");
});
