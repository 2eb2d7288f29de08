// A SaaS backend: a world for each customer, one fleet of workers for all, and results by webhook.
import { Command } from "commander";
import { type Client, createClient, type Handler } from "sharedworld";
import { wholeNumber } from "../setup/command.ts";
import {
  abandon,
  atEnd,
  EXIT_TROUBLE,
  runExample,
  stopped,
  temporaryFolder,
  verify,
} from "../setup/lifetime.ts";
import { startServer } from "../setup/server.ts";
import { keyFromEnvironment } from "../setup/world.ts";
import { customer, provision } from "./provision.ts";
import { receiveEndings } from "./receiver.ts";

const flags = new Command("npm run example:saas --")
  .description("Serve many customers' worlds with one pool of workers.")
  .option("--customers <N>", "worlds to provision", wholeNumber, 1000)
  .option("--active <N>", "those that place an order", wholeNumber, 50)
  .option("--backlog <N>", "tasks of the one that floods the pool", wholeNumber, 2000)
  .option("--workers <N>", "the pool's slots; a review takes a second", wholeNumber, 8)
  .option("--port <N>", "where the webhook is received (default: any)", wholeNumber)
  .option("--url <URL>", "use this server, with the tenant key in SHAREDWORLD_TOKEN")
  .exitOverride(({ exitCode }) => process.exit(exitCode && EXIT_TROUBLE))
  .parse()
  .opts<{
    customers: number;
    active: number;
    backlog: number;
    workers: number;
    port?: number;
    url?: string;
  }>();

const since = (start: number) => `${((performance.now() - start) / 1000).toFixed(2)} s`;
const served = new Map<string, number>();

const handler: Handler = ({ task, client }) => {
  served.set(client.world, (served.get(client.world) ?? 0) + 1);
  return task.kind === "review"
    ? { summary: "It reads well.", verdict: "approve" }
    : `Done: ${task.title}`;
};

function startFleet(client: Client): void {
  const options = { pool: "fleet", concurrency: flags.workers, signal: stopped };
  const working = client.work({ ...options, kinds: ["work", "review"] }, handler).catch(abandon);
  atEnd(() => working);
}

async function serve(client: Client): Promise<void> {
  const endingOf = await receiveEndings(client, flags.port ?? 0);
  let start = performance.now();
  await provision(client, flags.customers);
  console.log(`${flags.customers} worlds follow the template (${since(start)}).`);
  startFleet(client);

  /** Places an order in a customer's world, and resolves once its webhook says that it has completed there. */
  async function order(number: number, request: (order: string) => Parameters<Client["run"]>[0]) {
    const [world, id] = [customer(number), crypto.randomUUID()];
    await client.with({ world }).runs.create(request(id));
    const ended = endingOf(id).then((ending) => {
      if (ending.world !== world || ending.state !== "completed")
        throw new Error(`An order of ${world} ended as ${ending.state}.`);
    });
    return { ended };
  }
  const shards = (count: number) => (order: string) => ({
    metadata: { order },
    tasks: Array.from({ length: count }, (_, key) => ({
      key,
      title: `Product ${key}`,
      role: "writer",
    })),
  });

  start = performance.now();
  const describe = (order: string) => ({ plan: "describe", inputs: { order, product: "tea" } });
  const orders = await Promise.all(
    Array.from({ length: flags.active }, (_, index) => order(index + 1, describe)),
  );
  await Promise.all(orders.map(({ ended }) => ended));
  console.log(
    `${flags.active} orders were written and reviewed, each told by signed webhook (${since(start)}).`,
  );

  const floodStart = performance.now();
  const flood = await order(1, shards(flags.backlog));
  const before = served.get(customer(1)) ?? 0;
  start = performance.now();
  await (await order(2, shards(1))).ended;
  const meanwhile = (served.get(customer(1)) ?? 0) - before;
  console.log(
    `One task behind ${flags.backlog} took ${since(start)}, while ${meanwhile} of those were done.`,
  );
  await flood.ended;
  console.log(`The backlog took ${since(floodStart)}.`);
  verify(meanwhile < flags.backlog / 2, "the one task did not wait for the backlog.");
  verify(served.size === flags.active, `the pool worked in ${flags.active} worlds, and no others.`);
}

await runExample(async () => {
  if (
    flags.active < 2 ||
    flags.active > flags.customers ||
    flags.workers < 2 ||
    flags.backlog < 20 * flags.workers
  )
    throw new Error(
      "It takes 2 or more workers, 20 tasks of backlog for each, and from 2 to --customers active.",
    );
  const { url, tenantKey } = flags.url
    ? { url: flags.url, tenantKey: keyFromEnvironment() }
    : await startServer(temporaryFolder());
  const interrupted = new Promise<never>((_, reject) =>
    stopped.addEventListener("abort", () => reject(stopped.reason)),
  );
  await Promise.race([serve(createClient({ url, token: tenantKey })), interrupted]);
});
