// Two deployments, each with its own data and secrets. The shop hands the bureau a file over A2A.
import { Command, Option } from "commander";
import { createClient } from "sharedworld";
import {
  atEnd,
  EXIT_TROUBLE,
  runExample,
  stopped,
  temporaryFolder,
  verify,
} from "../setup/lifetime.ts";
import { startServer } from "../setup/server.ts";
import { publish, runClerk } from "./bureau.ts";

const PATIENCE_MS = 120_000;
const SALES = "tea,3\ncoffee,5\ntea,4\ncocoa,1\ncoffee,2\n";
const TOTALS = "tea,7\ncoffee,7\ncocoa,1\n";

const { restart } = new Command("npm run example:exchange --")
  .description("Two organisations exchange a task with a file, while one of them restarts.")
  .addOption(
    new Option("--restart <WHO>", "whose server is killed")
      .choices(["bureau", "shop"])
      .default("bureau"),
  )
  .exitOverride(({ exitCode }) => process.exit(exitCode && EXIT_TROUBLE))
  .parse()
  .opts<{ restart: "bureau" | "shop" }>();

async function deploy(name: string) {
  const server = await startServer(temporaryFolder());
  console.log(`The ${name}'s deployment is at ${server.url}.`);
  return {
    ...server,
    client: createClient({ url: server.url, token: server.tenantKey, world: "default" }),
  };
}

async function exchange(signal: AbortSignal): Promise<void> {
  const sides = { bureau: await deploy("bureau"), shop: await deploy("shop") };
  const [bureau, shop] = [sides.bureau.client, sides.shop.client];
  const { url, token } = await publish(bureau);
  await shop.remotes.put({ name: "bureau", role: "accounts", url, credential: token });
  console.log(`The shop has registered ${url} for the role accounts.`);

  const { ref } = await shop.artifacts.put({ path: "shared/sales.csv", body: SALES });
  const { id } = await shop.tasks.create({
    ...{ title: "Sum the sales by product", role: "accounts", input: { sales: ref } },
    contract: { artifacts: ["shared/totals.csv"] },
  });
  const clerk = runClerk(bureau, stopped, async () => {
    console.log(`The bureau's clerk has the file. The ${restart}'s server is SIGKILLed.`);
    await sides[restart].restart();
    console.log("It is running again.");
  });
  atEnd(() => clerk);

  const { state, result, stopDetail } = await shop.runs.wait({ id }, { signal });
  if (!result) throw new Error(`The task ended as ${state}: ${stopDetail}`);
  const totals = await shop.artifacts.text("shared/totals.csv");
  console.log(`The shop's task is ${state}. ${result.summary}\n\n${totals}`);
  verify(totals === TOTALS, "the totals in the shop's world are right.");
  verify((await bureau.runs.list()).items.length === 1, "the bureau had one task.");
}

await runExample(() => exchange(AbortSignal.any([stopped, AbortSignal.timeout(PATIENCE_MS)])));
