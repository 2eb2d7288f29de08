import { beforeAll, describe, expect, test } from "vitest";
import { catalogue } from "../../src/protocol/catalogue.ts";
import { examplesFor } from "../catalogue/examples.ts";
import { newScene } from "../catalogue/scene.ts";
import { anyOf, takes } from "./access.ts";
import { WRONG_CALLERS } from "./callers.ts";
import { GATEWAYS, overHttp } from "./gateways.ts";
import { sweep } from "./sweep.ts";
import { ENDED, holderOf, REVOKED } from "./verdicts.ts";

// A known key is answered before the fence and the permission are looked at, so it must be no way round them.

/** After these, no wrong caller could be made. */
const endsScene = anyOf(`
  tenants.delete worlds.delete worlds.stop me.transition pools.rotate pools.delete partners.revoke
  erasures.create triggers.delete`);

describe("a repeat of each write, with the key of the caller that made it (G2, G10)", () => {
  let scene = null;
  let writes = null;
  let key = null;
  const sweepWith = (caller, calls = writes, gateway = GATEWAYS.HTTP) =>
    sweep(scene, gateway, caller, calls);
  const madeWith = (token) => writes.filter((write) => write.token === token);

  beforeAll(async () => {
    scene = await newScene();
    key = await scene.admin.keys.create();
    const examples = await examplesFor(scene);
    writes = examples
      .filter(({ name }) => catalogue[name].method !== "GET" && !endsScene(name))
      .map((one) => ({
        ...one,
        key: one.name,
        token: one.token.replace(scene.tenant.key, key.key),
      }));
    for (const write of writes) expect((await overHttp(write)).outcome, write.name).toMatch(/^20/);
  }, 300_000);

  test("is answered for that caller, from what was kept", async () => {
    const kept = writes.filter(
      ({ name }) => catalogue[name].creates && !catalogue[name].repeatable,
    );
    const answered = { ...GATEWAYS.HTTP, verdict: () => "201" };
    for (const token of [scene.ann.token, key.key]) {
      const own = kept.filter((write) => write.token === token);
      expect(await sweep(scene, answered, { token }, own, "nothing-hidden")).toEqual([]);
    }
  });

  test.each(WRONG_CALLERS)("is refused %s", async (_, make) => {
    const caller = await make(scene);
    // Ann's attempts share her keys, so each is told that the key was for another request.
    const isAnns = ({ name, token }) => token === scene.ann.token && takes(name, caller.kind);
    const isSharing = caller.verdict("me.get") === ENDED;
    const calls = isSharing ? writes.filter((write) => !isAnns(write)) : writes;
    expect(await sweepWith(caller, calls)).toEqual([]);
  });

  test("is not answered for an ended attempt of the same member", async () => {
    const { id, token, release } = await scene.newAttempt();
    await release();
    const calls = madeWith(scene.ann.token).filter(({ name }) => takes(name, "attempt"));
    const gateway = {
      ...GATEWAYS.HTTP,
      verdict: () => /^(403 not_holder|409 attempt_ended|422 idempotency_mismatch)$/,
    };
    expect(await sweepWith({ token }, calls, gateway)).toEqual([]);
    expect(await sweepWith({ token, holds: id }, calls, gateway)).toEqual([]);
  });

  test("is refused the same caller, once its token has ended", async () => {
    await scene.admin.agents.rotate({ agent: "ann" });
    await scene.admin.keys.revoke({ id: key.id });
    await scene.admin.keys.get({ id: key.id, wait: "30s" });
    await scene.admin.pools.rotate({ name: scene.pool.name });
    const tokens = { member: scene.ann.token, tenant: key.key, pool: scene.pool.token };
    for (const [kind, token] of Object.entries(tokens))
      expect(await sweepWith(holderOf(kind, token, REVOKED), madeWith(token))).toEqual([]);
  });
});
