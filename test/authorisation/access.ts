import { catalogue } from "../../src/protocol/catalogue.ts";

// Who may call what, written out from the docs and not read from the code that decides it. An
// operation that is in no list counts as closed, so to open one takes a line here.

/** A test of names against a list such as `tasks.get keys.*`. */
export function anyOf(text) {
  const listed = new Set(text.trim().split(/\s+/));
  return (name) => listed.has(name) || listed.has(name.replace(/\.\w+$/, ".*"));
}

export const isBelowWorld = (name) => catalogue[name].path.startsWith("/v1/worlds/{world}");

/** Below a world's route, and the tenant's business all the same. */
const isAboutWorld = anyOf("worlds.delete worlds.deletion templates.follow templates.unfollow");

export const isInWorld = (name) => isBelowWorld(name) && !isAboutWorld(name);

const isAdministration = anyOf(`
  worlds.update worlds.quotas worlds.usage worlds.size worlds.measures runs.measures brief.given
  agents.create agents.update agents.issueToken agents.rotate agents.revoke agents.retire
  triggers.* mounts.put mounts.delete hosting.* remotes.* partners.* exchanges.list erasures.*
  exports.* worlds.verify`);

const isPersonal = anyOf(`
  me.* memory.* trajectory.* checkpoints.* claims.* attempts.* tools.* tasks.answer findings.verify
  messages.inbox messages.ack effects.begin effects.confirm logs.append artifacts.delete`);

const isOperators = anyOf("tenants.*");
const isForMembers = (name) => isInWorld(name) && !isAdministration(name);

const AT_MOST = {
  operator: isOperators,
  tenant: (name) => !isOperators(name) && !isPersonal(name),
  member: isForMembers,
  attempt: (name) => isForMembers(name) && !anyOf("claims.* tasks.answer links.*")(name),
  partner: anyOf("partners.me"),
  pool: anyOf("pools.claim"),
  link: anyOf("links.redeem"),
};

/** A declaration can narrow which kinds of token an operation takes, and cannot widen that. */
export const takes = (name, kind) => AT_MOST[kind](name) && catalogue[name].callers.includes(kind);

export const isForEveryRole = anyOf(`
  me.* memory.* trajectory.* checkpoints.* tools.* links.* tickets.create calls.batch brief.get
  attempts.heartbeat attempts.submit attempts.fail attempts.release effects.begin effects.confirm
  logs.append messages.get messages.inbox messages.ack
  rooms.get rooms.list rooms.say rooms.messages rooms.close rooms.add rooms.remove`);

export const isBeyondWorker = anyOf(`
  runs.create tasks.pause tasks.resume tasks.reassign tasks.unblock tasks.reaffirm worlds.stop
  worlds.resume findings.verify findings.accept disputes.settle agents.activity webhooks.*
  plans.put plans.expand plans.delete`);

export const onlyReads = (name) =>
  catalogue[name].method === "GET" ||
  anyOf("calls.batch links.create tickets.create plans.expand")(name);

export const isForOneWorld = (name) => isInWorld(name) && name !== "exports.create";

export const outlivesToken = anyOf(
  "webhooks.put tenantWebhook.put triggers.put mounts.put hosting.put remotes.put",
);

const needsOwnRequest = (name) =>
  catalogue[name].alone || anyOf("artifacts.put artifacts.get links.redeem partners.me")(name);

export const travelsInFrames = (name) => isInWorld(name) && !needsOwnRequest(name);

export const isOnAttempt = (name) =>
  catalogue[name].method === "POST" && catalogue[name].path.includes("/attempts/{id}/");
