// What Cloudflare would bill for the first workload, counted on a server of its own: the meter is slow.
import { createClient } from "sharedworld";
import { atEnd, keepingSignals } from "../../examples/setup/lifetime.ts";
import { startMetered } from "../../scripts/cost/service.js";
import { startWorkers } from "./ours.ts";
import { throughputOf } from "./workloads.ts";

export interface Used {
  /** Requests, rows and bytes, with a share of the alarms and of the search index. */
  perTask: Record<string, number>;
  emptyWorldBytes: number;
}

export async function meter(tasks: number): Promise<Used> {
  const { url, operatorToken, takeCounts, stop } = await keepingSignals(startMetered);
  atEnd(stop);
  const operator = createClient({ url, token: operatorToken });
  const { key } = await operator.tenants.create({ name: "bench" });
  const admin = operator.with({ token: key });
  await admin.worlds.create({ name: admin.world });
  const { planned } = await startWorkers(admin);

  const empty = await admin.worlds.size();
  await takeCounts();
  await throughputOf(planned, tasks);
  // The index stays some way behind until someone searches.
  await admin.records.search({ query: "work" });
  const counts = { requests: 0, ...(await takeCounts()) };
  const bytes = (await admin.worlds.size()).bytes - empty.bytes;
  const shares = Object.entries({ ...counts, bytes }).map(([unit, total]) => [unit, total / tasks]);
  return { perTask: Object.fromEntries(shares), emptyWorldBytes: empty.bytes };
}
