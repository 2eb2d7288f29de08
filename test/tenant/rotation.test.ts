import { env } from "cloudflare:workers";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { HIDDEN_MARK } from "../../src/kernel/pages.ts";
import { secretsOf } from "../../src/kernel/secrets.ts";
import { withOpenCursor, withSealedCursor } from "../../src/service/cursors.ts";
import {
  clientFor,
  codeOf,
  fetchService,
  newTenant,
  newWorld,
  operator,
  queryIn,
} from "../harness.ts";
import { logLines } from "../logs.ts";
import { CREDENTIAL, cardAt, OUTSIDE, routeOutbound } from "../remotes.ts";

const OLD = env.TOKEN_SECRET;
const NEW = "a-later-token-secret-that-is-only-for-tests";
const RECEIVER = "https://hooks.example.com/in";

function configure(present, previous) {
  Object.assign(env, { TOKEN_SECRET: present, PREVIOUS_TOKEN_SECRET: previous });
  onTestFinished(() => void Object.assign(env, { TOKEN_SECRET: OLD, PREVIOUS_TOKEN_SECRET: "" }));
}

/** A world with a secret of each kind, and a receiver that refuses deliveries until told otherwise. */
async function connectedWorld() {
  const world = await newWorld({
    skills: [{ id: "s", name: "S", description: "S", role: "worker" }],
  });
  const { admin } = world;
  const outside = { status: 500, delivered: [] };
  routeOutbound(async (request) => {
    if (request.url.includes("agent-card")) return Response.json(cardAt(OUTSIDE));
    if (request.url !== RECEIVER) return new Response(request.headers.get("x-key"));
    if (outside.status === 200)
      outside.delivered.push([await request.text(), Object.fromEntries(request.headers)]);
    return new Response(null, { status: outside.status });
  });
  const hook = await admin.webhooks.put({ name: "h", url: RECEIVER, events: ["state.changed"] });
  await admin.tenantWebhook.put({ url: RECEIVER, events: ["room.closed"] });
  await admin.state.set({ key: "k", value: 1, expectedVersion: 0 });
  await admin.plans.put({ name: "p", tasks: [{ key: "a", title: "A" }] });
  const trigger = await admin.triggers.put({ name: "t", plan: "p" });
  const credentials = { headers: { "x-key": CREDENTIAL } };
  await admin.mounts.put({
    name: "m",
    type: "https",
    url: "https://files.example.com/",
    credentials,
  });
  await admin.remotes.put({ name: "far", role: "outside", url: OUTSIDE, credential: CREDENTIAL });
  await world.agent("hosted", "idle");
  await admin.hosting.put({
    agent: "hosted",
    provider: "anthropic",
    model: "m",
    apiKey: CREDENTIAL,
  });
  const partner = await admin.partners.create({ name: "acme" });
  await fetchService(`${partner.url}message:send`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${partner.token}`,
      "a2a-version": "1.0",
      "content-type": "application/json",
    },
    body: JSON.stringify({
      message: { messageId: "1", role: "ROLE_USER", parts: [{ text: "Hello" }] },
      configuration: {
        returnImmediately: true,
        taskPushNotificationConfig: { url: OUTSIDE, token: CREDENTIAL },
      },
    }),
  });
  await world.settle();
  return { world, outside, hook, trigger };
}

function fire(url, secret) {
  const [id, now] = [crypto.randomUUID(), new Date(Date.now())];
  const headers = {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now / 1000)),
    "webhook-signature": new Webhook(secret).sign(id, now, "{}"),
  };
  return fetchService(url, { method: "POST", headers, body: "{}" }).then(({ status }) => status);
}

test("everything works through a change of TOKEN_SECRET, and after the old one is dropped", async () => {
  const { world, outside, hook, trigger } = await connectedWorld();
  const agent = await world.agent("a");
  const [oldKey] = (await secretsOf(env)).vault.keys;
  const tablesUnderOldKey = async () =>
    Object.entries(await world.dump()).flatMap(([name, rows]) =>
      JSON.stringify(rows).includes(oldKey) ? name : [],
    );
  const mounted = async (client) => (await client.artifacts.get({ path: "mounts/m/file" })).text();
  const holding = ["hostings", "mounts", "outbox", "pushes", "remotes", "triggers", "webhooks"];
  expect(await tablesUnderOldKey()).toEqual(expect.arrayContaining(holding));

  configure(NEW, OLD);
  expect([await fire(trigger.url, trigger.secret), await mounted(agent)]).toEqual([
    201,
    CREDENTIAL,
  ]);
  const again = await world.admin.webhooks.put({
    name: "h",
    url: RECEIVER,
    events: ["state.changed"],
  });
  expect(again.secret).toBe(hook.secret);
  const renew = async (previous) => (await world.admin.tokens.renew({ previous })).renewed;
  const [key, token, url] = await Promise.all(
    [world.tenant.key, agent.token, trigger.url].map(renew),
  );
  expect(await operator.tenants.reseal({ name: world.tenant.name })).toEqual({ state: "done" });
  expect(await tablesUnderOldKey()).toEqual(["idempotency"]);
  expect(JSON.stringify(await queryIn(world.tenant.stub, "SELECT * FROM tenant"))).not.toContain(
    oldKey,
  );

  configure(NEW, "");
  expect([await codeOf(agent.me.get()), await fire(trigger.url, trigger.secret)]).toEqual([
    "token_invalid",
    404,
  ]);
  expect([await fire(url, trigger.secret), await mounted(clientFor(token))]).toEqual([
    201,
    CREDENTIAL,
  ]);
  outside.status = 200;
  await clientFor(key).webhooks.resend({ name: "h" });
  await expect.poll(() => outside.delivered.length).toBe(1);
  expect(new Webhook(hook.secret).verify(...outside.delivered[0]).type).toBe("state.changed");
  await clientFor(key).partners.revoke({ name: "acme" });
});

test("a sealed cursor opens for as long as the previous secret is set", async () => {
  const session = { env, world: "main", credential: { kind: "tenant", tenant: "n_1" } };
  const page = { cursor: `${HIDDEN_MARK}place` };
  const sealed = await withSealedCursor(session, page);
  configure(NEW, OLD);
  expect(await withOpenCursor(session, sealed)).toEqual(page);
  configure(NEW, "");
  await expect(withOpenCursor(session, sealed)).rejects.toThrow("is not from this list");
});

test("renewing revives no token, and takes none of another tenant", async () => {
  const [world, other] = [await newWorld(), await newTenant()];
  const { token } = await world.agent("a");
  await world.admin.agents.revoke({ agent: "a" });
  configure(NEW, OLD);
  const logged = logLines("warn");
  const { renewed } = await world.admin.tokens.renew({ previous: token });
  expect(logged("request")).toMatchObject([{ tenant: world.tenant.id, signedWith: "previous" }]);
  expect(await codeOf(clientFor(renewed).me.get())).toBe("token_revoked");
  for (const previous of [other.key, env.OPERATOR_TOKEN, ""])
    expect(await codeOf(world.admin.tokens.renew({ previous }))).toBe("unacceptable");
});
