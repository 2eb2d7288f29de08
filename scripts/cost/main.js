// Prints what the commonest calls cost, as the table in docs/deploying.md.
import { once } from "node:events";
import { createServer } from "node:http";
import { createClient } from "../../dist/client.js";
import { dollarsPerMillion, PRICES, UNITS } from "./prices.js";
import { startMetered } from "./service.js";

/** By default enough for the search index to catch up, so that its share is counted. */
const TIMES = Number(process.argv[2] ?? 200);
const REPORT = "A line of a report.\n".repeat(100);

if (!Number.isInteger(TIMES) || TIMES < 1 || TIMES > 2000) {
  console.error("Give how often each call is to be made, from 1 to 2000: npm run cost -- 200");
  process.exit(2);
}

const { url, operatorToken, takeCounts, stop } = await startMetered();
const receiver = createServer((_, reply) => reply.end()).listen(0, "127.0.0.1");
await once(receiver, "listening");

const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

/** Prints the mean of what `work` uses, and gives what it gave each time. */
async function measure(name, work, times = TIMES) {
  await takeCounts();
  const results = [];
  for (let n = 0; n < times; n++) results.push(await work(n));
  const total = await takeCounts();
  const means = Object.fromEntries(UNITS.map((unit) => [unit, (total[unit] ?? 0) / times]));
  const cells = UNITS.map((unit) => Number(means[unit].toFixed(means[unit] < 10 ? 1 : 0)));
  printRow([name, ...cells, `$${dollarsPerMillion(means).toFixed(2)}`]);
  return results;
}

async function measureCalls(admin) {
  const { token } = await admin.agents.create({ name: "worker", role: "worker" });
  const agent = admin.with({ token });
  const path = (n) => `shared/${n}.md`;
  await measure("Claim, with nothing ready", () => agent.claims.create({}));
  await measure("Create a task", () => admin.tasks.create({ title: "Write a report" }));
  const claims = await measure("Claim it", () => agent.claims.create({ lease: "1h" }));
  const id = (n) => claims[n].attempt.id;
  await measure("Heartbeat", (n) => agent.attempts.heartbeat({ id: id(n) }));
  await measure("Write a 2 KB artifact", (n) =>
    agent.with({ attempt: id(n) }).artifacts.put({ path: path(n), body: REPORT }),
  );
  await measure("Submit, citing it", (n) =>
    agent.attempts.submit({ id: id(n), summary: "Done.", artifacts: [path(n)] }),
  );
  await measure("Read the task", (n) => admin.tasks.get({ id: claims[n].task.id }));
  await measure("Read the artifact", (n) => admin.artifacts.text(path(n)));
}

async function measureFleet(admin) {
  const pool = await admin.pools.create({ name: "fleet", roles: ["worker"] });
  const hook = `http://127.0.0.1:${receiver.address().port}/`;
  await admin.tenantWebhook.put({ url: hook, events: ["run.ended"] });
  await measure("A whole one-task run, by pool and webhook", async () => {
    await admin.runs.create({ tasks: [{ key: "a", title: "Write a report", role: "worker" }] });
    const fleet = admin.with({ token: pool.token });
    const { attempt } = await fleet.pools.claim({ name: "fleet", slot: "1", wait: "30s" });
    const holder = admin.with({ token: attempt.token });
    await holder.attempts.submit({ id: attempt.id, summary: "Done." });
  });
}

try {
  const operator = createClient({ url, token: operatorToken, transport: "http" });
  const { key } = await operator.tenants.create({ name: "cost" });
  const admin = operator.with({ token: key });
  printRow(["Call", ...UNITS.map((unit) => PRICES[unit].heading), "A million"]);
  printRow(["---", ...UNITS.map(() => "---:"), "---:"]);
  await measure("Create a world", (n) => admin.worlds.create({ name: `w${n}` }), 2);
  await measureCalls(admin.with({ world: "w0" }));
  await measureFleet(admin.with({ world: "w1" }));
} finally {
  receiver.close();
  await stop();
}
