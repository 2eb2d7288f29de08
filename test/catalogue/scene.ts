import { env } from "cloudflare:workers";
import { newPartner, SKILL } from "../a2a.ts";
import { claim, newTenant, newWorld, operator } from "../harness.ts";
import { cardAt, OUTSIDE, routeOutbound } from "../remotes.ts";

/** The name of the scene's one plan, schedule, webhook, pool, partner and so on. */
export const NAME = "planted";
export const PATH = "shared/notes.md";
export const SCRATCH = "scratch/notes.md";
export const EVIDENCE = ["src/a.ts:1"];
export const HOOK = `${OUTSIDE}/hook`;
export const MODEL = { provider: "anthropic", baseUrl: OUTSIDE, model: "small", kinds: ["merge"] };
/** An event that does not happen again, so that nothing is delivered. */
export const NEVER = ["world.created"];

/** Every text of the scene starts so, and no example's input does. */
export const CANARY = "canary-";
/** Starts the texts that are ann's alone, which another member may not read either. */
export const PRIVATE = `${CANARY}private-`;
const open = (what) => CANARY + what;
const own = (what) => PRIVATE + what;

const charter = {
  goal: open("goal"),
  roles: {
    lead: { extends: "coordinator", instructions: own("instructions") },
    ...{ coordinator: {}, worker: {}, verifier: {}, helper: {}, pooled: {} },
    peer: { operations: ["*"] },
    idle: { operations: [] },
  },
  actions: { deploy: { allow: ["lead"] } },
  skills: [{ ...SKILL, role: "helper" }],
};

/** A tenant that was deleted, and whose name is free again. */
async function formerTenant() {
  const { name, key } = await newTenant();
  await operator.tenants.delete({ name, confirm: name, wait: "30s" });
  return { name, key };
}

/** A world of the same name that was deleted, and the tokens that it had given out. */
async function formerWorld(tenant) {
  const { admin, agent } = await newWorld({ skills: [SKILL] }, tenant);
  const member = await agent("ann");
  await admin.tasks.create({ title: "Long ago" });
  const attempt = await claim(member);
  const tokens = {
    member: member.token,
    attempt: attempt.token,
    attemptId: attempt.id,
    tenant: (await admin.keys.create({ world: "main" })).key,
    partner: (await admin.partners.create({ name: NAME })).token,
  };
  await admin.worlds.delete({ confirm: "main", wait: "30s" });
  return tokens;
}

async function declare({ admin, agent }, ann) {
  const tasks = [{ key: "one", title: open("plan"), role: "idle" }];
  await admin.plans.put({ name: NAME, tasks });
  await admin.triggers.put({ name: NAME, plan: NAME });
  await admin.mounts.put({ name: NAME, type: "https", url: `${OUTSIDE}/${open("mount")}/` });
  await admin.remotes.put({ name: NAME, role: "idle", url: OUTSIDE, credential: own("remote") });
  await agent("hosted");
  await admin.hosting.put({ agent: "hosted", ...MODEL, apiKey: own("model") });
  await admin.templates.put({ name: NAME, ...charter });
  await admin.tenantWebhook.put({ url: `${HOOK}/${own("tenant")}`, events: NEVER });
  await ann.webhooks.put({ name: NAME, url: `${HOOK}/${own("webhook")}`, events: NEVER });
  const task = { title: open("schedule") };
  await ann.schedules.create({ name: NAME, agent: "ann", every: "30d", task });
  await ann.topics.subscribe({ name: NAME });
}

async function privateSpace(ann) {
  await ann.memory.set({ key: NAME, value: own("memory") });
  await ann.artifacts.put({ path: SCRATCH, body: own("scratch") });
  await ann.trajectory.append({ steps: [{ content: own("step") }] });
  await ann.checkpoints.create({ summary: own("checkpoint") });
}

async function knowledge(ann) {
  const propose = (what, more) =>
    ann.findings.create({ statement: open(what), evidence: EVIDENCE, ...more });
  await ann.artifacts.put({ path: PATH, body: open("artifact") });
  await ann.state.set({ key: NAME, value: open("entry") });
  const [side, rival] = [await propose("side"), await propose("rival")];
  const dispute = await ann.disputes.create({ finding: side.id, against: rival.id });
  return { propose, side, dispute, finding: await propose("finding") };
}

/** A run of ann's, with the first task in her hands. */
async function work(ann) {
  const tasks = [{ key: "one", title: open("task"), role: "lead", lease: "1d" }];
  const run = await ann.runs.create({ title: open("run"), tasks });
  const { attempt } = await ann.claims.create({ task: run.tasks.one, brief: true });
  const { id, token } = attempt;
  const client = ann.with({ token });
  await client.artifacts.put({ path: "shared/draft.md", body: own("draft") });
  await client.logs.append({ id, lines: [{ content: own("log") }] });
  await client.effects.begin({ id, key: NAME, details: open("effect") });
  return { run, task: run.tasks.one, attempt };
}

/**
 * A tenant whose world `main` has a record of each kind. Most are those of ann, who may call
 * anything that a member may. All that goes out is answered by a mock, and listed in `outbound`.
 */
export async function newScene() {
  const outbound = [];
  routeOutbound((request) => {
    outbound.push(request.url);
    return Response.json(cardAt(OUTSIDE));
  });
  const { name, key: keyOfTenant } = await formerTenant();
  const tenant = await newTenant(name);
  const former = { ...(await formerWorld(tenant)), keyOfTenant };
  const world = await newWorld(charter, tenant);
  const { admin } = world;
  const ann = await world.agent("ann", "lead", { roles: ["lead", "worker"] });
  const cat = await world.agent("cat", "verifier");
  const erasure = await admin.erasures.create({ secret: "a-leaked-secret-0123456789" });
  await admin.erasures.get({ id: erasure.id, wait: "30s" });

  await declare(world, ann);
  await privateSpace(ann);
  const records = { ...(await knowledge(ann)), ...(await work(ann)), erasure };
  const message = await cat.messages.send({ to: "ann", type: "progress", content: own("mail") });
  const room = await ann.rooms.create({ purpose: open("room"), members: ["cat"], lifetime: "1d" });
  await ann.rooms.say({ id: room.id, content: own("words") });
  const partner = await newPartner(world, NAME);
  const exchange = await partner.send(open("request"));
  former.pool = (await admin.pools.create({ name: NAME, roles: ["pooled"] })).token;
  const pool = await admin.pools.rotate({ name: NAME });
  await admin.tasks.create({ title: open("pooled"), role: "pooled" });

  /** Another task of ann's, which only she may claim. */
  const newTask = async (more) =>
    (await ann.tasks.create({ title: open("spare"), assignee: "ann", lease: "1d", ...more })).id;
  return {
    ...{ world, tenant, admin, ann, cat, former, outbound, newTask },
    ...{ ...records, message, room, partner, exchange, pool },
    newAttempt: async (more) => claim(ann, { task: await newTask(more) }),
    tokens: {
      operator: env.OPERATOR_TOKEN,
      tenant: tenant.key,
      member: ann.token,
      attempt: records.attempt.token,
      partner: partner.token,
      pool: pool.token,
      link: ticketIn(await ann.links.create()),
    },
  };
}

export const ticketIn = (link) => link.url.split("#ticket=")[1];
