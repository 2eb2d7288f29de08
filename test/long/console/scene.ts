import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../e2e/programs.ts";

export async function claim(agent, request) {
  const { attempt, task } = await agent.claims.create({ brief: true, lease: "1h", ...request });
  return { id: attempt.id, task, client: agent.with({ token: attempt.token }) };
}

const PLAN = {
  title: "Release notes for 2.4",
  budget: { tokens: 100_000 },
  tasks: [
    { key: "commits", title: "Read the commits", budget: { tokens: 30_000 } },
    { key: "issues", title: "Read the closed issues", budget: { tokens: 20_000 } },
    {
      key: "bench",
      title: "Run the benchmarks",
      maxAttempts: 5,
      backoff: "1ms",
      guards: { sameErrors: 2 },
    },
    { key: "links", title: "Check the links" },
    { key: "tag", title: "Tag the release" },
    {
      ...{ key: "draft", title: "Draft the notes", dependsOn: ["commits", "issues"] },
      contract: {
        artifacts: ["shared/notes.md"],
        criteria: ["Every breaking change is named"],
        approval: true,
      },
    },
    { key: "publish", title: "Publish", dependsOn: ["draft", "bench", "links", "tag"] },
  ],
};

/** A world with something in every view. `mark` is added to each text that an agent or a user writes. */
export async function buildScene({ admin, agent }, mark = "") {
  const [ada, bob, cy] = await Promise.all(["ada", "bob", "cy"].map((name) => agent(name)));
  const notes = (more) =>
    `# Release 2.4${mark}\n\n- Sign-in is **faster**.\n${more}\n| Test | ms |\n|---|---|\n| login | 41 |\n`;
  await admin.artifacts.put({ path: "shared/notes.md", body: notes("") });
  await admin.artifacts.put({
    path: "shared/logs/ci.log",
    body: `started\nlogin took 41 ms${mark}\nlogin took 950 ms\ndone\n`,
  });
  await admin.artifacts.put({
    path: "shared/console.png",
    body: readFileSync(join(ROOT, "docs/console.png")),
  });
  await admin.state.set({ key: "version", value: "2.4", expectedVersion: 0 });

  const tasks = PLAN.tasks.map((task) => ({ ...task, title: task.title + mark }));
  const run = await admin.runs.create({ ...PLAN, title: PLAN.title + mark, tasks });
  const take = (who, key) => claim(who, { task: run.tasks[key], wait: "10s" });
  const findings = [];
  for (const [who, key, line, answer] of [
    [ada, "commits", 2, "yes"],
    [bob, "issues", 3, "no"],
  ]) {
    const { id, client } = await take(who, key);
    const evidence = [`artifact://shared/logs/ci.log@1#L${line}`];
    await client.artifacts.text("shared/logs/ci.log");
    const statement = `Sign-in is ${answer === "yes" ? "faster" : "slower"} than in 2.3.${mark}`;
    findings.push(
      await client.findings.create({
        statement,
        subject: `Is sign-in faster?${mark}`,
        answer,
        evidence,
        confidence: 0.8,
      }),
    );
    await client.findings.create({
      statement: `The ${key} name no breaking change.${mark}`,
      evidence,
      severity: "low",
    });
    await client.attempts.submit({
      id,
      summary: `Read them all.${mark}`,
      usage: { tokens: 6400 * line },
    });
  }
  await cy.state.get({ key: "version" });
  await cy.findings.create({
    statement: `The version is 2.4.${mark}`,
    evidence: ["state://version@1"],
  });
  await admin.state.set({ key: "version", value: "2.5", expectedVersion: 1 });

  const draft = await take(ada, "draft");
  await draft.client.artifacts.put({
    path: "shared/notes.md",
    body: notes("- The old token format is gone.\n"),
  });
  await draft.client.attempts.submit({
    id: draft.id,
    summary: `Drafted.${mark}`,
    usage: { tokens: 9000 },
  });
  for (const _ of [1, 2])
    await cy.attempts.fail({
      id: (await take(cy, "bench")).id,
      reason: `The disk is full.${mark}`,
    });
  await bob.attempts.ask({
    id: (await take(bob, "links")).id,
    question: `Do archived pages count?${mark}`,
  });
  const details = { tag: `v2.4${mark}` };
  await cy.attempts.request({
    id: (await take(cy, "tag")).id,
    action: "push-tag",
    reason: `The build is green.${mark}`,
    details,
  });

  const done = await admin.tasks.create({ title: `Count the downloads${mark}` });
  await bob.attempts.submit({
    id: (await claim(bob, { task: done.id })).id,
    summary: `There were 1,204.${mark}`,
  });
  const room = await ada.rooms.create({
    purpose: `Name the release${mark}`,
    members: ["bob"],
    lifetime: "1h",
    turnTime: "1h",
  });
  await ada.rooms.say({
    id: room.id,
    content: `I would call it Swift.${mark}`,
    propose: `Swift${mark}`,
  });
  await bob.rooms.say({ id: room.id, content: "That is taken." });
  await admin.plans.put({
    name: "digest",
    inputs: { topic: { type: "string", default: "news" } },
    tasks: [{ key: "write", title: "Write" }],
  });
  await admin.schedules.create({ name: "morning", cron: "0 8 * * *", plan: "digest" });
  await cy.me.sleep({ until: "6h", mail: false, tasks: false });
  // The service's own route, which takes no POST.
  await admin.webhooks.put({
    name: "chat",
    url: new URL("/healthz", (await admin.links.create({})).url).href,
    events: ["plan.*"],
  });
  await admin.plans.put({ name: "other", tasks: [{ key: "write", title: "Write" }] });
  return { run, room, findings, ada };
}

/** Every view of the scene, by a name for its picture. */
export const viewsOf = ({ run: { id, tasks }, room, findings: [finding] }) => ({
  runs: "",
  start: "start",
  needs: "needs",
  graph: `runs/${id}`,
  task: `runs/${id}?task=${tasks.draft}`,
  list: `runs/${id}/list`,
  timeline: `runs/${id}/timeline`,
  budget: `runs/${id}/budget`,
  report: `runs/${id}/report`,
  findings: "findings",
  finding: `findings/${finding.id}`,
  disputes: "disputes",
  trail: `trail?ref=task://${tasks.commits}`,
  markdown: "artifacts?path=shared/notes.md",
  lines: "artifacts?path=shared/logs/ci.log&lines=2-3",
  changes: "artifacts?path=shared/notes.md&version=2&against=1",
  image: "artifacts?path=shared/console.png",
  agents: "agents",
  schedules: "schedules",
  rooms: "rooms",
  room: `rooms/${room.id}`,
  events: "events?show=15",
  tokens: "tokens",
  webhooks: "webhooks",
});
