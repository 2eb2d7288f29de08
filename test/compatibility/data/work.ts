/** Claims a task, and gives a client within the attempt. */
export async function take(member, task, more = {}) {
  const { attempt } = await member.claims.create({ task, lease: "1d", ...more });
  const { id, token } = attempt;
  const within = member.with({ token });
  const call = (verb, input) => within.attempts[verb]({ id, ...input });
  return { id, token, within, call };
}

/** Runs that ended in each way. */
export async function finishWork({ lead, ada, bob, vera }, era) {
  const path = `shared/${era}/report.md`;
  const { tasks } = await lead.runs.create({
    ...{ title: `The ${era} audit`, key: era, series: `${era}-audits`, metadata: { era } },
    ...{ budget: { tokens: 10_000 }, resultFrom: "sum" },
    tasks: [
      {
        ...{ key: "audit", title: "Audit the ledger", description: "Every line.", role: "worker" },
        ...{ input: { year: 2026 }, budget: { tokens: 5000 } },
        contract: { artifacts: [path], review: { role: "verifier" } },
      },
      { key: "sum", title: "Sum up", role: "worker", dependsOn: ["audit"] },
    ],
  });
  for (const verdict of ["reject", "approve"]) {
    const audit = await take(ada, tasks.audit, { brief: true });
    await audit.within.artifacts.put({ path, body: `# Ledger\nA draft to ${verdict}.\n` });
    await audit.within.logs.append({ id: audit.id, lines: [{ content: "Read the ledger." }] });
    const evidence = [`artifact://${path}#L2`];
    await audit.call("submit", { summary: "It adds up.", evidence, usage: { tokens: 900 } });
    const review = await take(vera, undefined, { kinds: ["review"] });
    await review.call("submit", { summary: `I ${verdict}.`, verdict });
  }
  const sum = await take(bob, tasks.sum);
  await sum.within.tasks.dependencies({ id: tasks.sum });
  await sum.call("submit", { summary: "All is well.", output: { total: 41 } });

  const doomed = await lead.runs.create({
    tasks: [
      { key: "break", title: "Break", role: "worker" },
      { key: "after", title: "Be skipped", role: "worker", dependsOn: ["break"] },
    ],
  });
  await (await take(bob, doomed.tasks.break)).call("fail", { reason: "No disk.", retry: false });
  const unwanted = await lead.tasks.create({ title: "Be cancelled", role: "worker" });
  await lead.tasks.cancel({ id: unwanted.id, reason: "Not needed." });
}

/** Tasks in each unfinished state. Gives what a later release needs to finish some. */
export async function leaveWorkUndone(cast) {
  const { lead, ada, bob } = cast;
  const task = async (title, more) =>
    (await lead.tasks.create({ title, role: "worker", ...more })).id;

  const run = await lead.runs.create({
    title: "Ship",
    topology: "adaptive",
    budget: { tokens: 10_000 },
    tasks: [
      {
        ...{ key: "build", title: "Build", role: "worker", paths: ["src/"] },
        contract: { artifacts: ["shared/build.txt"] },
      },
      { key: "ship", title: "Ship", role: "worker", dependsOn: ["build"] },
    ],
  });
  const build = await take(ada, run.tasks.build, { brief: true });
  await build.within.artifacts.put({ path: "shared/build.txt", body: "Build 41.\n" });
  await build.call("heartbeat", { progress: "Half way.", usage: { tokens: 100 } });

  const asking = await take(bob, await task("Ask"));
  const asked = await asking.call("ask", { question: "Which currency?", assignee: "pat" });
  await (await take(bob, await task("Refund"))).call("request", { action: "refund" });
  await (await take(bob, await task("Hand on"))).call("handoff", {
    assignee: "ada",
    remaining: "All.",
  });
  const judged = await task("Await review", { contract: { review: { role: "verifier" } } });
  await (await take(bob, judged)).call("submit", { summary: "Please look." });
  await lead.tasks.pause({ id: await task("Be paused") });

  const unsure = await take(bob, await task("Post twice"));
  await unsure.within.effects.begin({ id: unsure.id, key: "first" });
  await unsure.within.effects.confirm({ id: unsure.id, key: "first", result: { post: 1 } });
  await unsure.within.effects.begin({ id: unsure.id, key: "second" });
  await unsure.call("release", {});

  const parent = await take(lead, await task("Delegate", { role: "coordinator" }));
  await parent.call("spawn", { name: "helper", task: { key: "part", title: "Do a part" } });

  await sealWork(cast);
  return { run, attempt: { id: build.id, token: build.token }, question: asked.request.task };
}

async function sealWork({ lead, sitter }) {
  const seat = (key) => ({ key, title: "Estimate", role: "worker", blind: true });
  const { tasks } = await lead.runs.create({ tasks: [seat("first"), seat("second")] });
  const { within, call } = await take(sitter, tasks.first);
  await within.findings.create({ statement: "It takes three days." });
  await within.messages.send({ to: "ada", type: "progress", content: "Held until the unsealing." });
  await call("submit", { summary: "Three days." });
}
