// What Cloudflare would bill for the first workload, counted on a server of its own: the meter is slow.
import { createClient } from "sharedworld";
import { atEnd } from "../../examples/setup/lifetime.ts";
import { startMetered } from "../../scripts/cost/service.js";
import { startWorkers } from "./ours.ts";
import { throughputOf } from "./workloads.ts";

/** Requests and rows for each task, with its share of alarms and of the search index. */
export async function usedPerTask(tasks: number): Promise<Record<string, number>> {
  const { url, operatorToken, takeCounts, stop } = await startMetered();
  atEnd(stop);
  const operator = createClient({ url, token: operatorToken });
  const { key } = await operator.tenants.create({ name: "bench" });
  const admin = operator.with({ token: key });
  await admin.worlds.create({ name: admin.world });
  const { planned } = await startWorkers(admin);

  await takeCounts();
  await throughputOf(planned, tasks);
  // The index stays some way behind until someone searches.
  await admin.records.search({ query: "work" });
  const counts = Object.entries(await takeCounts());
  return Object.fromEntries(counts.map(([unit, amount]) => [unit, amount / tasks]));
}
