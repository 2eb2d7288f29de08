import { OUTSIDE } from "../remotes.ts";
import { CANARY, EVIDENCE, HOOK, MODEL, NAME, NEVER, SCRATCH } from "./scene.ts";

// What an operation's schema and the scene's plain records cannot give. An operation that uses its
// record up gets one of its own. `token` names a caller other than the usual one.

const tasks = [{ key: "one", title: "Example", role: "idle" }];
const fresh = () => ({ name: "fresh" });

const ownAttempt = (more) => async (scene) => ({ id: (await scene.newAttempt()).id, ...more });
const ownTask = (more) => async (scene) => ({ id: await scene.newTask(), ...more });
const ownKey = async ({ admin }) => ({ id: (await admin.keys.create()).id });
const ownImport = async ({ admin }, name) => ({ id: (await admin.imports.create({ name })).id });

const ownMember = (name) => async (scene) => ({ agent: (await scene.world.agent(name)).id });

const ownFinding = (what, more) => async (scene) => ({
  id: (await scene.propose(what, more)).id,
});

async function blocked(scene) {
  const { id, task, client, release } = await scene.newAttempt();
  await client.effects.begin({ id, key: "unconfirmed" });
  await release();
  return { id: task.id, happened: false };
}

async function stale(scene) {
  const { task, client, submit } = await scene.newAttempt();
  await scene.admin.state.set({ key: "moving", value: 1 });
  await client.state.get({ key: "moving" });
  await submit();
  await scene.admin.state.set({ key: "moving", value: 2, expectedVersion: 1 });
  return { id: task.id, token: scene.tenant.key };
}

async function failed(scene) {
  const { task, fail } = await scene.newAttempt();
  await fail({ retry: false });
  return { id: task.id };
}

async function question(scene) {
  const { id, client } = await scene.newAttempt();
  const { request } = await client.attempts.ask({ id, question: `${CANARY}why`, assignee: "cat" });
  return { id: request.task, summary: "Example", token: scene.cat.token };
}

async function subAgent(scene) {
  const { id, client } = await scene.newAttempt();
  return { agent: (await client.attempts.spawn({ id, task: tasks[0] })).agent.id };
}

/** An import that has all the lines of a small world's archive. */
async function wholeImport(scene) {
  await scene.admin.worlds.create({ name: "small" });
  const archive = await Array.fromAsync(scene.admin.with({ world: "small" }).worlds.export());
  const { id } = await ownImport(scene, "whole");
  await scene.admin.imports.append({ id, after: 0, lines: archive.map((line) => line.trim()) });
  return { id };
}

export const overrides = {
  "tenants.create": () => ({ name: crypto.randomUUID() }),
  "tenants.delete": ({ tenant }) => ({ confirm: tenant.name, wait: "30s" }),
  "keys.rotate": ownKey,
  "keys.revoke": ownKey,
  "tokens.renew": ({ ann }) => ({ previous: ann.token }),
  "worlds.create": fresh,
  "worlds.update": () => ({ rules: ["Example"] }),
  "worlds.setQuotas": () => ({ name: "main" }),
  "worlds.delete": () => ({ confirm: "main", wait: "30s" }),
  "me.transition": () => ({ role: "worker" }),
  "agents.create": () => ({ name: "fresh", role: "worker" }),
  "agents.update": () => ({ skills: ["example"] }),
  "agents.rotate": ownMember("to rotate"),
  "agents.revoke": ownMember("to revoke"),
  "agents.retire": ownMember("to retire"),
  "agents.cancel": subAgent,
  "runs.create": () => ({ tasks }),
  "tasks.link": async (scene) => {
    const { id } = await scene.newAttempt();
    const children = ["one", "two"].map((key) => ({ ...tasks[0], key }));
    const made = await scene.ann.attempts.delegate({ id, tasks: children });
    return { id: made.tasks.two, dependsOn: [made.tasks.one] };
  },
  "tasks.cancel": ownTask(),
  "tasks.pause": ownTask(),
  "tasks.reassign": ownTask({ role: "idle" }),
  "tasks.retry": failed,
  "tasks.reaffirm": stale,
  "tasks.unblock": blocked,
  "tasks.answer": question,
  "claims.create": async (scene) => ({ task: await scene.newTask() }),
  "attempts.submit": ownAttempt(),
  "attempts.fail": ownAttempt(),
  "attempts.release": ownAttempt(),
  "attempts.delegate": ownAttempt({ tasks }),
  "attempts.spawn": ownAttempt({ task: tasks[0] }),
  "attempts.handoff": ownAttempt({ assignee: "cat" }),
  "attempts.ask": ownAttempt({ assignee: "cat" }),
  "attempts.request": ownAttempt({ action: "deploy" }),
  "effects.begin": () => ({ key: "fresh" }),
  "artifacts.delete": () => ({ path: SCRATCH }),
  "artifacts.transfer": () => ({ owner: "cat" }),
  "state.set": () => ({ value: "Example", expectedVersion: 1 }),
  "state.delete": async ({ ann }) => {
    await ann.state.set({ key: "to delete", value: 1 });
    return { key: "to delete" };
  },
  "state.commit": () => ({ entries: [{ key: "fresh", value: "Example" }] }),
  "findings.publish": ownFinding("narrow", { scope: "role" }),
  "findings.verify": ({ cat }) => ({ token: cat.token }),
  "findings.reject": ownFinding("wrong"),
  "disputes.create": async (scene) => ({
    finding: (await scene.propose("doubtful")).id,
    reason: "Example",
    evidence: EVIDENCE,
  }),
  "disputes.settle": ({ side, tenant }) => ({ upholds: side.id, token: tenant.key }),
  "messages.send": () => ({ to: "cat", type: "progress" }),
  "rooms.create": () => ({ members: ["cat"] }),
  "rooms.add": () => ({ member: "hosted" }),
  "rooms.remove": ({ cat }) => ({ member: "cat", token: cat.token }),
  "memory.set": () => ({ value: "Example" }),
  "trajectory.append": () => ({ steps: [{ content: "Example" }] }),
  "logs.append": () => ({ lines: [{ content: "Example" }] }),
  "plans.put": () => ({ tasks }),
  "plans.expand": () => ({ tasks }),
  "plans.delete": async ({ admin }) => ({
    name: (await admin.plans.put({ name: "to delete", tasks })).name,
  }),
  "schedules.create": () => ({ agent: "ann", every: "20d" }),
  "webhooks.put": () => ({ url: HOOK, events: NEVER }),
  "mounts.put": () => ({ url: OUTSIDE }),
  "tools.call": ({ attempt }) => ({
    name: "save_checkpoint",
    arguments: { summary: "Example" },
    token: attempt.token,
  }),
  "hosting.put": () => ({ ...MODEL, apiKey: "an-example-key" }),
  "pools.create": () => ({ name: "fresh", roles: ["verifier"], kind: "checker" }),
  "templates.put": fresh,
  "templates.delete": async ({ admin }) => ({
    name: (await admin.templates.put({ name: "to delete" })).name,
  }),
  "tenantWebhook.put": () => ({ url: HOOK, events: NEVER }),
  "partners.create": fresh,
  "exchanges.get": ({ tenant }) => ({ token: tenant.key }),
  "exchanges.list": () => ({ partner: NAME }),
  "remotes.put": () => ({ role: "idle", url: OUTSIDE }),
  "erasures.create": () => ({ secret: "another-leaked-secret-0123456789" }),
  "calls.batch": () => ({ calls: [{ id: 1, operation: "worlds.get" }] }),
  "exports.read": async ({ admin }) => ({ id: (await admin.exports.create()).id }),
  "exports.end": (_, made) => ({ id: made.get("exports.read").input.id }),
  "imports.create": () => ({ name: "imported" }),
  "imports.append": async (scene) => ({ ...(await ownImport(scene, "empty")), lines: [] }),
  "imports.finish": wholeImport,
  "imports.cancel": (scene) => ownImport(scene, "to cancel"),
};
