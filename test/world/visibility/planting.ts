import { claim, clientFor, finish, newWorld, planOf } from "../../harness.ts";
import { cardAt, OUTSIDE, routeOutbound } from "../../remotes.ts";

const LONG_TEXT = 300;
const NAME = "planted";
const SCRATCH = "scratch/notes.md";
const evidence = ["src/a.ts:1"];

/** A marker is `mk-SECRET-WHAT`, and a reader is to see all of a secret or none of it. */
export const markersIn = (text) => text.match(/mk-[a-z]+-[a-z]+/g) ?? [];

const planted = new Set();
const marking = (secret) => (what) => {
  planted.add(`mk-${secret}-${what}`);
  return `mk-${secret}-${what}`;
};
const long = (marker) => `${"Filler. ".repeat(LONG_TEXT / 4)}${marker}`;

const mail = (sender, to, content) => sender.messages.send({ to, type: "progress", content });

/** A seat that is still at work, after a failure, a handoff and a question, with tasks below it. */
async function workingSeat({ world, ann, amy, person, tasks }) {
  const [mark, task] = [marking("working"), { task: tasks.working }];
  const first = await claim(amy, task);
  await first.heartbeat({ progress: mark("progress") });
  await first.fail({ reason: mark("failure") });
  const second = await claim(amy, task);
  await second.client.attempts.handoff({ id: second.id, remaining: mark("handoff") });

  const third = await claim(ann, task);
  const below = (fields) => third.client.tasks.create({ parent: tasks.working, ...fields });
  const failed = await below({
    key: mark("key"),
    title: mark("title"),
    description: mark("description"),
    input: mark("input"),
    contract: { criteria: [mark("criterion")] },
    concurrencyKey: mark("lock"),
    optional: true,
  });
  await (await claim(ann, { task: failed.id })).fail({ reason: mark("stop"), retry: false });
  const question = marking("asked")("question");
  const { request } = await third.client.attempts.ask({ id: third.id, question });
  await person.tasks.answer({ id: request.task, summary: marking("asked")("answer") });

  const { id, token, client, put } = await claim(ann, task);
  const paused = await client.tasks.create({
    parent: tasks.working,
    key: mark("paused"),
    title: "Paused",
  });
  const middle = await claim(ann, { task: paused.id });
  await middle.client.attempts.delegate({ id: middle.id, tasks: [{ key: "x", title: "x" }] });
  await world.admin.tasks.pause({ id: paused.id });
  await put(`shared/${mark("path")}.md`, mark("draft"));
  await client.effects.begin({ id, key: mark("effect") });
  await client.effects.confirm({ id, key: mark("effect"), result: mark("outcome") });
  await client.state.set({ key: "entry", scope: "task", value: mark("entry") });
  await client.findings.create({ statement: mark("finding"), evidence });
  await client.findings.create({ statement: long(mark("longfinding")), evidence });
  await ann.findings.create({ statement: mark("aside"), subject: "Safe?", answer: mark("answer") });
  await client.logs.append({ id, lines: [{ content: mark("log") }] });
  await mail(client, "bob", mark("mail"));
  await mail(ann, "role:worker", long(mark("longmail")));
  return token;
}

/** A seat that has completed, and has written over what was there. */
async function completedSeat({ world, cat, tasks }) {
  const mark = marking("completed");
  await world.admin.artifacts.put({ path: "shared/notes.md", body: "Before." });
  const { put, submit } = await claim(cat, { task: tasks.completed });
  await put("shared/notes.md", mark("version"));
  await put(`shared/${mark("path")}.md`, mark("artifact"));
  await submit({
    summary: `${mark("summary")} ${long(mark("longsummary"))}`,
    output: mark("output"),
    risks: [mark("risk")],
    evidence: [`https://example.test/${mark("evidence")}`],
  });
}

/** A task that is not blind, in a run of its own, for a role with secrets. */
async function audit({ world, eve }) {
  const tasks = [{ key: "audit", title: "Audit", role: "auditor" }];
  await world.admin.plans.put({ name: NAME, inputs: { file: "file" }, tasks });
  const inputs = { file: { text: marking("run")("input") } };
  const run = await world.admin.runs.create({ plan: NAME, inputs });
  const id = run.tasks.audit;
  const { id: attempt, token, client, put } = await claim(eve, { task: id });
  for (const scope of ["run", "task", "role"]) {
    const mark = marking(scope);
    await client.state.set({ key: "entry", scope, value: mark("past") });
    await client.state.set({ key: "entry", scope, value: mark("entry"), expectedVersion: 1 });
    await client.state.set({ key: mark("key"), scope, value: 1, kind: "goal" });
    const finding = await client.findings.create({ statement: mark("finding"), scope, evidence });
    await world.admin.findings.accept({ id: finding.id, reason: mark("judgement") });
    await client.findings.create({ statement: long(mark("longfinding")), scope, evidence });
    const named = { role: "role:auditor", run: `run:${run.id}`, task: `task:${id}` }[scope];
    const path = `shared/${mark("path")}.md`;
    await world.admin.artifacts.put({ path, body: mark("artifact"), scope: named });
    await client.artifacts.text(path);
  }
  const [ofTask, ofRole] = [marking("task"), marking("role")];
  await client.findings.create({ kind: "hypothesis", statement: ofTask("hypothesis") });
  await put("shared/notes-audit.md", ofTask("draft"));
  for (const answer of [ofRole("yes"), ofRole("no")])
    await client.findings.create({ statement: answer, subject: "Paid?", answer, scope: "role" });
  await world.admin.artifacts.put({
    path: `system/vault/${ofRole("file")}.md`,
    body: ofRole("vault"),
  });
  await eve.topics.subscribe({ name: "audits" });
  await mail(world.admin, "topic:audits", marking("private")("topic"));
  await client.logs.append({ id: attempt, lines: [{ content: marking("log")("line") }] });
  await mail(world.admin, "role:auditor", ofRole("mail"));
  await mail(world.admin, "eve", long(marking("private")("longmail")));
  await mail(world.admin, "eve", marking("private")("mail"));
  return token;
}

/** What not even the tenant may read. */
export async function privateSpace(agent) {
  const mark = marking("own");
  await agent.memory.set({ key: "entry", value: mark("memory") });
  await agent.memory.set({ key: mark("key"), value: 1 });
  await agent.artifacts.put({ path: SCRATCH, body: mark("scratch") });
  await agent.artifacts.put({ path: `scratch/${mark("path")}.md`, body: "x" });
  await agent.trajectory.append({ steps: [{ content: mark("step") }] });
  await agent.checkpoints.create({ summary: mark("checkpoint"), state: mark("state") });
}

/** Records with no secret, for the walk to ask for. The member is never woken, so nothing is sent. */
async function declare({ admin }) {
  await admin.schedules.create({ name: NAME, agent: "eve", every: "1d" });
  await admin.webhooks.put({ name: NAME, url: "https://receiver.test/never", agent: "dan" });
}

/** Its role may claim nothing, so it leaves the planted tasks alone. */
async function remoteAgent({ admin }) {
  routeOutbound(() => Response.json(cardAt(OUTSIDE)));
  await admin.remotes.put({
    name: NAME,
    role: "idle",
    url: OUTSIDE,
    credential: "mk-nobody-credential",
  });
}

/** Every id, path, key and word that a reader could ask by, taken from the tables themselves. */
export async function everythingIn(world) {
  const tables = await world.dump();
  const column = (table, name = "id") => [...new Set(tables[table].map((row) => row[name]))];
  const [tasks, findings, messages] = ["tasks", "findings", "messages"].map((one) => column(one));
  const entries = (await world.admin.state.list()).items;
  return {
    ...{ tasks, findings, messages, runs: column("runs"), disputes: column("disputes") },
    tenantKeys: (await world.admin.keys.list()).items.map((key) => key.id),
    agents: column("members"),
    attempts: column("attempts"),
    names: [NAME],
    rooms: column("rooms"),
    paths: [...column("artifacts", "path"), SCRATCH],
    keys: column("entries", "key"),
    scopes: column("entries", "scope"),
    queries: [...new Set([...planted].map((marker) => marker.split("-")[1]))],
    refs: [
      ...tasks,
      ...findings,
      ...messages.map((id) => `message://${id}`),
      ...entries.map((entry) => entry.ref),
      ...tables.artifact_versions.map(({ path, version }) => `artifact://${path}@${version}`),
    ],
    lastSubject: tables.events.at(-1).subject,
  };
}

export async function claimWithBrief(agent, request) {
  const brief = { query: "mk", tokens: 8000, unverified: true };
  const claimed = await agent.claims.create({ ...request, brief });
  return { token: claimed.attempt.token, claimed };
}

/** A world with a marker in each kind of sealed or restricted record, and who is to see which. */
export async function plant() {
  const ofRole = marking("role");
  const open = { read: ["shared/", "system/texts/"] };
  const auditor = { instructions: ofRole("instructions"), must: [ofRole("duty")] };
  const world = await newWorld({
    roles: { worker: open, verifier: open, coordinator: open, auditor, idle: { operations: [] } },
    sharing: { longText: LONG_TEXT },
  });
  const [ann, amy, bob, cat, dan] = await Promise.all(
    ["ann", "amy", "bob", "cat", "dan"].map((name) => world.agent(name)),
  );
  const eve = await world.agent("eve", "auditor");
  const judge = await world.agent("judge", "verifier");
  const lead = await world.agent("lead", "coordinator");
  const person = await world.agent("pat", "worker", { kind: "person" });
  const seat = { blind: true, backoff: "0s", lease: "1h" };
  const { tasks } = await lead.runs.create(
    planOf({
      working: seat,
      completed: seat,
      submitted: { ...seat, contract: { review: true } },
      rival: seat,
      merge: ["working", "completed", "submitted", "rival"],
    }),
  );

  const working = await workingSeat({ world, ann, amy, person, tasks });
  await completedSeat({ world, cat, tasks });
  await finish(dan, { task: tasks.submitted }, { output: marking("submitted")("output") });
  const auditing = await audit({ world, eve });
  await privateSpace(eve);
  await declare(world);
  const room = await eve.rooms.create({ purpose: "Think aloud", members: ["eve"] });
  await eve.rooms.say({ id: room.id, content: marking("room")("words") });

  const rival = await claimWithBrief(bob, { task: tasks.rival });
  const { agent } = await bob.attempts.spawn({
    id: rival.claimed.attempt.id,
    task: { key: "sub", title: "Help" },
  });
  const review = await claimWithBrief(judge, { kinds: ["review"] });
  const helping = await claimWithBrief(clientFor(agent.token));
  await world.admin.pools.create({ name: NAME, roles: ["nobody"], kind: "checker" });
  await world.admin.templates.put({ name: NAME });
  await world.admin.tenantWebhook.put({
    url: "https://hooks.example.com/",
    events: ["world.created"],
  });
  await world.agent("hosted");
  const model = {
    provider: "anthropic",
    baseUrl: "https://models.example.com/v1",
    model: "small",
    apiKey: "mk-nobody-key",
    kinds: ["merge"],
  };
  await world.admin.hosting.put({ agent: "hosted", ...model });
  await remoteAgent(world);
  await world.settle();
  await world.agent("last");

  const readers = {
    "the tenant": { token: world.tenant.key, sees: [""], but: "own" },
    "a rival": { token: bob.token, sees: [] },
    "a rival's attempt": { ...rival, sees: [] },
    "a rival's sub-agent": { token: agent.token, sees: [] },
    "its attempt": { ...helping, sees: [] },
    "the run's maker": { token: lead.token, sees: [] },
    "a person": { token: person.token, sees: ["asked", "run", "log"] },
    "a reviewer's attempt": { ...review, sees: ["submitted"] },
    "a seat's attempt": { token: working, sees: ["working", "asked"] },
    "a seat's last holder": { token: cat.token, sees: ["completed"] },
    "an auditor's attempt": {
      token: auditing,
      sees: ["run", "task", "role", "private", "own", "log", "room"],
    },
  };
  return { world, readers, known: await everythingIn(world), markers: [...planted] };
}
