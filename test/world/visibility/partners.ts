import { newPartner } from "../../a2a.ts";
import { claim, clientFor, newWorld, planOf } from "../../harness.ts";
import { claimWithBrief, everythingIn, privateSpace } from "./planting.ts";

const LONG_TEXT = 300;
const evidence = ["src/a.ts:1"];
const long = (marker) => `${"Filler. ".repeat(LONG_TEXT / 4)}${marker}`;

/** Publishes a plan as a skill, and has a partner ask for it. */
export async function partnerRun(world, name, plan) {
  const { admin } = world;
  const id = `skill-${crypto.randomUUID()}`;
  await admin.plans.put({ name: id, ...plan });
  await admin.worlds.update({ skills: [{ id, name: "Skill", description: "Does it.", plan: id }] });
  world.partners ??= {};
  world.partners[name] ??= await newPartner(world, name);
  const sent = await world.partners[name].send(`mk-${name}-message`, {
    metadata: { "sharedworld.hops": 2 },
  });
  const { items } = await admin.tasks.list({ run: sent.id });
  return { id: sent.id, tasks: Object.fromEntries(items.map((task) => [task.key, task.id])) };
}

const planWith = (mark) =>
  planOf(
    { first: { title: mark("title"), input: mark("input") }, second: ["first"] },
    { title: mark("run"), metadata: { note: mark("metadata") } },
  );

/** One of each kind of record, as a worker writes them that knows nothing of partners. */
async function work({ world, ann, bob }, { tasks }, mark, common) {
  await (await claim(ann, { task: tasks.first })).fail({ reason: mark("failure") });
  await world.pass("1m");
  const first = await claim(ann, { task: tasks.first });
  const { id, client } = first;
  await first.put(common, mark("common"));
  await first.put(`shared/${mark("path")}.md`, mark("artifact"));
  await client.state.set({ key: "entry", value: mark("entry"), kind: "goal" });
  await client.state.set({ key: mark("key"), value: 1, scope: "run" });
  await client.findings.create({ statement: long(mark("longfinding")), evidence });
  await client.findings.create({ statement: mark("finding"), evidence, scope: "run" });
  await client.effects.begin({ id, key: mark("effect"), repeatable: true });
  await client.logs.append({ id, lines: [{ content: mark("log") }] });
  const mail = { to: "ann", type: "progress", task: tasks.first, urgent: true };
  await bob.messages.send({ ...mail, content: long(mark("longmail")) });
  await first.submit({ summary: long(mark("longsummary")), output: mark("output") });

  const second = await claimWithBrief(ann, { task: tasks.second, lease: "1h" });
  const within = clientFor(second.token);
  await within.checkpoints.create({ summary: mark("checkpoint") });
  await within.findings.create({ kind: "hypothesis", statement: mark("hypothesis") });
  const room = await within.rooms.create({ purpose: mark("purpose"), members: ["ann"] });
  await within.rooms.say({ id: room.id, content: mark("words") });
  return second;
}

/** What the worker may see by who it is, and what the world has marked for partners. */
async function surround({ world: { admin }, ann }, marking) {
  for (const [scope, mark] of [
    ["role:worker", marking("role")],
    ["shareable", marking("shared")],
  ]) {
    await ann.state.set({ key: "entry", scope, value: mark("entry"), kind: "constraint" });
    await ann.findings.create({ statement: long(mark("longfinding")), scope, evidence });
    await ann.artifacts.put({ path: `shared/${mark("path")}.md`, body: mark("artifact"), scope });
    const mount = { type: "https", url: "https://files.test/", shareable: scope === "shareable" };
    await admin.mounts.put({ name: mark("mount"), ...mount });
  }
  const mark = marking("home");
  await ann.topics.subscribe({ name: mark("topic") });
  for (const to of ["ann", "*", "role:worker"])
    await admin.messages.send({ to, type: "progress", content: mark("mail") });
  for (const answer of [mark("yes"), mark("no")])
    await ann.findings.create({ statement: answer, subject: "Paid?", answer });
  await admin.plans.put({ name: "planted", tasks: [{ key: "a", title: mark("plan") }] });
  await privateSpace(ann);
}

/** One worker serves the world and two partners, with a marker in all that it writes for each. */
export async function plantForPartners() {
  const markers = new Set();
  const marking = (secret) => (what) => {
    markers.add(`mk-${secret}-${what}`);
    return `mk-${secret}-${what}`;
  };
  const [home, acme, zeta] = ["home", "acme", "zeta"].map(marking);
  const world = await newWorld({ goal: home("goal"), sharing: { longText: LONG_TEXT } });
  for (const mark of [acme, zeta]) mark("message");
  const cast = { world, ann: await world.agent("ann"), bob: await world.agent("bob") };

  const forAcme = await work(
    cast,
    await partnerRun(world, "acme", planWith(acme)),
    acme,
    "shared/out.md",
  );
  const forZeta = await work(
    cast,
    await partnerRun(world, "zeta", planWith(zeta)),
    zeta,
    "shared/out.md",
  );
  const forHome = await work(
    cast,
    await world.admin.runs.create(planWith(home)),
    home,
    "shared/home.md",
  );
  await surround(cast, marking);
  // Its event is of the world's own run, whose metadata must not come with it.
  const statement = marking("shared")("finding");
  await clientFor(forHome.token).findings.create({ statement, scope: "shareable", evidence });
  const { agent } = await cast.ann.attempts.spawn({
    id: forAcme.claimed.attempt.id,
    task: { key: "sub", title: "Help" },
  });
  await world.settle();
  await world.admin.state.set({ key: "last", scope: "shareable", value: 1 });

  const known = {
    ...(await everythingIn(world)),
    queries: ["home", "acme", "zeta", "role", "shared", "mk"],
  };
  const readers = {
    "an attempt for acme": { ...forAcme, sees: ["acme", "shared"] },
    "an attempt for zeta": { ...forZeta, sees: ["zeta", "shared"] },
    "a sub-agent's own token": {
      token: agent.token,
      sees: [
        "shared",
        ...[
          "title",
          "input",
          "run",
          "metadata",
          "failure",
          "effect",
          "longsummary",
          "output",
          "purpose",
          "path",
        ].map((what) => `acme-${what}`),
      ],
    },
  };
  return { world, readers, known, markers: [...markers] };
}
