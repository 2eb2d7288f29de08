import { env } from "cloudflare:workers";
import { signerFor } from "../../src/kernel/tokens.ts";
import { SKILL } from "../a2a.ts";
import { NAME, ticketIn } from "../catalogue/scene.ts";
import { claim, clientFor, newWorld, skip } from "../harness.ts";
import {
  isBeyondWorker,
  isForEveryRole,
  isForOneWorld,
  isInWorld,
  isOnAttempt,
  onlyReads,
  outlivesToken,
} from "./access.ts";
import * as is from "./verdicts.ts";
import { ALLOWED, ELSEWHERE, holderOf } from "./verdicts.ts";

// Each wrong caller is made on a scene, and is `{ token, verdict(operation) }`. It may also have
// `attempt`, which it names in each call, and `holds`, its own attempt, which it puts in routes.

const unique = () => crypto.randomUUID().slice(0, 8);
const always = (token, verdict) => ({ token, verdict: () => verdict });
const keyOf = async ({ admin }, terms) => (await admin.keys.create(terms)).key;

/** A member with every right that ann has, and an attempt of its own. */
export async function colleague({ world, admin }, role = "lead") {
  const member = await world.agent(unique(), role);
  const { id } = await admin.tasks.create({ title: "Own", assignee: member.id, lease: "1d" });
  return { member, attempt: await claim(member, { task: id }) };
}

/** The claims of the scene's own key, under another header and signature. */
async function forged(scene, forge) {
  const [header, claims, signature] = scene.tenant.key.split(".");
  return always(await forge({ header, claims, signature }), is.INVALID);
}

const base64 = (value) =>
  new TextEncoder()
    .encode(JSON.stringify(value))
    .toBase64({ alphabet: "base64url", omitPadding: true });

const tokenless = {
  "no token": () => always(undefined, is.MISSING),
  "made-up text": () => always("sw_nonsense", is.INVALID),
  "the operator's token but for a letter": () => always(`${env.OPERATOR_TOKEN}x`, is.INVALID),
  "a key's claims under a member's signature": (scene) =>
    forged(scene, ({ header, claims }) => `${header}.${claims}.${scene.ann.token.split(".")[2]}`),
  "a key's claims with the algorithm none": (scene) =>
    forged(scene, (key) => `sw_${base64({ alg: "none" })}.${key.claims}.${key.signature}`),
  "a key's claims signed with another secret": (scene) =>
    forged(scene, async ({ claims }) => {
      const text = new TextDecoder().decode(
        Uint8Array.fromBase64(claims, { alphabet: "base64url" }),
      );
      return (await signerFor("another-secret-of-thirty-two-chars")).sign(text);
    }),
  "a stream's ticket": async ({ admin }) =>
    always((await admin.tickets.create()).ticket, is.INVALID),
  "a sign-in link's ticket": async ({ admin }) => ({
    token: ticketIn(await admin.links.create()),
    verdict: (name) => (name === "links.redeem" ? ALLOWED : is.INVALID),
  }),
  "a used sign-in link's ticket": async ({ admin }) => {
    const token = ticketIn(await admin.links.create());
    await clientFor(token).links.redeem();
    return { token, verdict: (name) => (name === "links.redeem" ? is.REVOKED : is.INVALID) };
  },
  "a trigger's URL": async ({ admin }) => {
    const { url } = await admin.triggers.put({ name: NAME, plan: NAME });
    return always(url.split("/").at(-1), is.INVALID);
  },
};

const ofItsKind = (kind) => (scene) => holderOf(kind, scene.tokens[kind], ALLOWED);

const otherKinds = {
  "the operator": ofItsKind("operator"),
  "the tenant": ofItsKind("tenant"),
  "a coordinator": ofItsKind("member"),
  "a coordinator's attempt": ofItsKind("attempt"),
  "an A2A partner": ofItsKind("partner"),
  "a pool": ofItsKind("pool"),
  "another pool": async ({ admin }) => {
    const { token } = await admin.pools.create({ name: unique(), roles: ["nobody"] });
    return holderOf("pool", token, is.NOT_FOUND);
  },
};

const shutOut = (how, kind) => async (scene) => {
  const own = await colleague(scene);
  await scene.admin.agents[how]({ agent: own.member.id });
  // Retiring ends its attempts, and a call within one is told that first. A batch is within none.
  const isWithin = (name) => (kind === "attempt" ? name !== "calls.batch" : isOnAttempt(name));
  const isFenced = (name) => how === "retire" && isWithin(name);
  const verdict = (name) => (isFenced(name) ? is.ENDED : is.REVOKED);
  return holderOf(kind, own[kind].token, verdict, { holds: own.attempt.id });
};

/** A token that was got with a key, and has expired with it. */
const expired = (kind, obtain) => async (scene) => {
  const key = await keyOf(scene, { expires: "2m" });
  const token = await obtain(clientFor(key), key);
  skip("2m");
  return { ...always(token, is.EXPIRED), kind };
};

const ended = {
  "a revoked member": shutOut("revoke", "member"),
  "a revoked member's attempt": shutOut("revoke", "attempt"),
  "a member's token from before a rotation": shutOut("rotate", "member"),
  "a live attempt's token from before a rotation": shutOut("rotate", "attempt"),
  "a retired member": shutOut("retire", "member"),
  "a retired member's attempt": shutOut("retire", "attempt"),
  "a revoked tenant key": async ({ admin }) => {
    const { id, key } = await admin.keys.create();
    await admin.keys.revoke({ id });
    await admin.keys.get({ id, wait: "30s" });
    return holderOf("tenant", key, is.REVOKED);
  },
  "a revoked partner": async ({ admin }) => {
    const { name, token } = await admin.partners.create({ name: unique() });
    await admin.partners.revoke({ name });
    return holderOf("partner", token, is.REVOKED);
  },
  "a pool's token from before a rotation": ({ former }) =>
    holderOf("pool", former.pool, is.REVOKED),
  "an expired key": expired("tenant", (_, key) => key),
  "an expired member's token": expired(
    "member",
    async ({ agents }) => (await agents.issueToken({ agent: "ann" })).token,
  ),
  "an expired partner's token": expired(
    "partner",
    async ({ partners }) => (await partners.create({ name: unique() })).token,
  ),
};

/** One of ann's own attempts, so that nothing but its end stands in its way. */
const over = (kind, end) => async (scene) => {
  const attempt = await scene.newAttempt({ lease: "1m" });
  await end(attempt, scene);
  const [token, named] = kind === "member" ? [scene.ann.token, attempt.id] : [attempt.token];
  return holderOf(kind, token, is.ENDED, { holds: attempt.id, attempt: named });
};

const fenced = {
  "a submitted attempt": over("attempt", ({ submit }) => submit()),
  "a cancelled attempt": over("attempt", ({ task }, { admin }) =>
    admin.tasks.cancel({ id: task.id, grace: "0s" }),
  ),
  "an attempt whose lease ran out": over("attempt", () => skip("1m")),
  "an attempt whose task is in a new one": over("attempt", async ({ task, release }, { ann }) => {
    await release();
    await claim(ann, { task: task.id, lease: "1d" });
  }),
  "a member that names its ended attempt": over("member", ({ fail }) => fail({ retry: false })),
  "a member that names another's attempt": async (scene) => {
    const { member } = await colleague(scene);
    return holderOf("member", member.token, is.NOT_HOLDER, { attempt: scene.attempt.id });
  },
};

const inRole = (role, isClosed) => async (scene) => {
  const { member, attempt } = await colleague(scene);
  await scene.admin.agents.update({ agent: member.id, role });
  const verdict = (name) => (isClosed(name) ? is.NOT_PERMITTED : ALLOWED);
  return holderOf("member", member.token, verdict, { holds: attempt.id });
};

/** A coordinator that runs a narrow sub-agent's task is that sub-agent within the attempt. */
async function asSubAgent(scene) {
  const { member, attempt } = await colleague(scene);
  const spawning = { task: { key: "sub", title: "Own", lease: "1d" }, operations: ["worlds.get"] };
  const { task } = await attempt.client.attempts.spawn({ id: attempt.id, ...spawning });
  const { id, token } = await claim(member, { task: task.id });
  const verdict = (name) =>
    isForEveryRole(name) || name === "worlds.get" ? ALLOWED : is.NOT_PERMITTED;
  return holderOf("attempt", token, verdict, { holds: id });
}

const scoped = (terms, isWithin) => async (scene) =>
  holderOf("tenant", await keyOf(scene, terms), (name) =>
    isWithin(name) ? ALLOWED : is.OUT_OF_SCOPE,
  );

const narrowed = {
  "a member whose role lists nothing": inRole("idle", (name) => !isForEveryRole(name)),
  "a worker": inRole("worker", isBeyondWorker),
  "a narrowed sub-agent's attempt": asSubAgent,
  "a read-only key": scoped({ readOnly: true }, onlyReads),
  "a key of one world": scoped({ world: "main" }, isForOneWorld),
  "a key that will expire": scoped({ expires: "1d" }, (name) => !outlivesToken(name)),
};

/** The tokens of a world that the given key makes. */
async function tokensOf(admin) {
  const member = await admin.agents.create({ name: "ann", role: "coordinator" });
  await admin.tasks.create({ title: "Own", assignee: "ann", lease: "1d" });
  const attempt = await claim(admin.with({ token: member.token }));
  const partner = await admin.partners.create({ name: NAME });
  const { key } = await admin.keys.create({ world: admin.world });
  return { member: member.token, attempt: attempt.token, partner: partner.token, tenant: key };
}

/** A key of one world is refused the tenant's business before the world is looked at. */
const ofOneWorld = (kind, token, verdict) =>
  holderOf(kind, token, (name) =>
    kind === "tenant" && !isForOneWorld(name) ? is.OUT_OF_SCOPE : verdict,
  );

const ofSibling =
  (kind) =>
  async ({ admin }) => {
    const { name } = await admin.worlds.create({ name: unique(), skills: [SKILL] });
    const tokens = await tokensOf(admin.with({ world: name }));
    return { ...ofOneWorld(kind, tokens[kind], is.NOT_FOUND), livesElsewhere: true };
  };

const ofFormer =
  (kind) =>
  ({ former }) => ({
    ...ofOneWorld(kind, former[kind], is.REVOKED),
    holds: former.attemptId,
  });

/** Its world, pool, partner and member have the names of the victim's. */
const ofStranger = (kind) => async () => {
  const { admin, tenant } = await newWorld({ skills: [SKILL] });
  const pool = await admin.pools.create({ name: NAME, roles: ["pooled"] });
  const tokens = { ...(await tokensOf(admin)), tenant: tenant.key, pool: pool.token };
  return holderOf(kind, tokens[kind], ELSEWHERE, { isStranger: true, livesElsewhere: true });
};

const eachKind = (whose, make, kinds = ["tenant", "member", "attempt", "partner"]) =>
  Object.fromEntries(kinds.map((kind) => [`the ${kind} token of ${whose}`, make(kind)]));

const outsiders = {
  ...eachKind("another world", ofSibling),
  ...eachKind("a deleted world of the same name", ofFormer),
  ...eachKind("another tenant", ofStranger, ["tenant", "member", "attempt", "partner", "pool"]),
  "the key of a deleted tenant of the same name": ({ former }) =>
    holderOf(
      "tenant",
      former.keyOfTenant,
      (name) => (isInWorld(name) ? is.NOT_FOUND : is.REVOKED),
      {
        isStranger: true,
      },
    ),
};

export const WRONG_CALLERS = Object.entries({
  ...tokenless,
  ...otherKinds,
  ...ended,
  ...fenced,
  ...narrowed,
  ...outsiders,
});
