import { Webhook } from "standardwebhooks";

/** No such name can exist, and nothing here is due to call it unless a test makes it. */
const OUTSIDE = "https://outside.invalid";
/** An event that does not come by itself. */
const ON_DEMAND = ["topic.unsubscribed"];

const SECRET = `whsec_${btoa("a-signing-secret-only-for-tests")}`;
const CREDENTIAL = "a-credential-that-is-only-for-tests";

const plan = {
  inputs: { pr: "integer" },
  // biome-ignore lint/suspicious/noTemplateCurlyInString: It is a plan's placeholder.
  tasks: [{ key: "read", title: "Review ${inputs.pr}", role: "worker" }],
};

/** All that joins the world to its tenant and to the outside. Gives the addresses and tokens. */
export async function connect(server, { admin }) {
  await admin.plans.put({ name: "review", ...plan });
  await admin.plans.put({ name: "review", ...plan, title: "Review a change" });
  const start = { plan: "review", inputs: { pr: 1 } };
  await admin.schedules.create({ name: "monthly", every: "30d", ...start });
  await admin.schedules.run({ name: "monthly" });
  await admin.schedules.create({ name: "new-year", at: "200d", agent: "sleeper" });
  await admin.schedules.create({
    name: "paused",
    cron: "0 9 * * MON",
    timeZone: "Asia/Tokyo",
    ...start,
  });
  await admin.schedules.pause({ name: "paused" });

  const trigger = await admin.triggers.put({ name: "changes", plan: "review", secret: SECRET });
  await admin.webhooks.put({
    name: "ops",
    url: `${OUTSIDE}/ops`,
    events: ON_DEMAND,
    secret: SECRET,
  });
  await failDelivery(admin);
  const credentials = { headers: { authorization: `Bearer ${CREDENTIAL}` } };
  await admin.mounts.put({ name: "handbook", type: "https", url: `${OUTSIDE}/book/`, credentials });
  // No task of this kind is made, and the remote agent's world has no tasks at all.
  const model = { provider: "anthropic", baseUrl: OUTSIDE, model: "none", kinds: ["merge"] };
  await admin.hosting.put({ agent: "hosted", ...model, apiKey: CREDENTIAL });
  await server.client.remotes.put({
    name: "far",
    role: "outside",
    url: OUTSIDE,
    credential: CREDENTIAL,
  });

  const partner = await admin.partners.create({ name: "acme", budget: { tokens: 5000 } });
  const notes = {
    secret: SECRET,
    credential: CREDENTIAL,
    trigger: new URL(trigger.url).pathname,
    partner: { path: new URL(partner.url).pathname, token: partner.token },
    ...(await tenancy(server, admin)),
  };
  notes.triggered = (await deliver(server, notes, "first")).run;
  notes.exchange = (await sendAsPartner(server, notes, "first")).id;
  return notes;
}

/** Leaves a row in the outbox, which is not tried again until it is resent. */
async function failDelivery(admin) {
  await admin.webhooks.put({ name: "gone", url: `${OUTSIDE}/gone`, events: ["plan.deleted"] });
  await admin.plans.put({ name: "unwanted", ...plan });
  await admin.plans.delete({ name: "unwanted" });
  await admin.events.list({ types: ["webhook.disabled"], wait: "60s" });
}

async function tenancy({ operatorToken }, admin) {
  await admin.with({ token: operatorToken }).tenants.setQuotas({ name: "local", worlds: 100 });
  await admin.quotas.set({ perDay: { runs: 1000 } });
  await admin.worlds.setQuotas({ name: admin.world, perMonth: { tasks: 5000 } });
  await admin.origins.set({ origins: [OUTSIDE] });
  await admin.tenantWebhook.put({ url: `${OUTSIDE}/tenant`, events: ON_DEMAND, secret: SECRET });
  const readOnly = await admin.keys.create({ label: "reader", world: admin.world, readOnly: true });
  const revoked = await admin.keys.create({ label: "revoked" });
  await admin.keys.revoke({ id: revoked.id });
  await admin.keys.get({ id: revoked.id, wait: "60s" });
  await admin.worlds.create({ name: "deleted" });
  await admin.with({ world: "deleted" }).worlds.delete({ confirm: "deleted", wait: "60s" });

  const pool = await admin.pools.create({ name: "fleet", roles: ["pooled"] });
  await admin.templates.put({
    name: "customer",
    goal: "Serve one customer.",
    plans: { review: plan },
  });
  await admin.worlds.create({ name: "customer", template: "customer" });
  for (const title of ["Taken by the pool", "Left for the pool"])
    await admin.with({ world: "customer" }).tasks.create({ title, role: "pooled" });
  const claim = { name: "fleet", slot: "one", lease: "1d", wait: "60s" };
  await admin.with({ token: pool.token }).pools.claim(claim);
  return { pool: pool.token, keys: { readOnly: readOnly.key, revoked: revoked.key } };
}

/** Posts to the trigger, signed at the time that the server takes it to be. */
export async function deliver({ url, now }, { trigger, secret }, id) {
  const body = JSON.stringify({ pr: 7 });
  const at = new Date(now());
  const headers = {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(at / 1000)),
    "webhook-signature": new Webhook(secret).sign(id, at, body),
  };
  return bodyOf(await fetch(url + trigger, { method: "POST", headers, body }));
}

export async function sendAsPartner({ url }, { partner }, messageId) {
  const headers = {
    authorization: `Bearer ${partner.token}`,
    "a2a-version": "1.0",
    "content-type": "application/json",
  };
  const parts = [{ text: "hello" }, { raw: btoa("a file"), filename: "a.txt" }];
  const message = { messageId, role: "ROLE_USER", parts };
  const params = { message, configuration: { returnImmediately: true } };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendMessage", params });
  return (await bodyOf(await fetch(url + partner.path, { method: "POST", headers, body }))).result
    .task;
}

async function bodyOf(reply) {
  if (!reply.ok) throw new Error(`${reply.status}: ${await reply.text()}`);
  return reply.json();
}
