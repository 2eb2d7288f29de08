import { dollarsPerMillion } from "../../scripts/cost/prices.js";
import type { Used } from "./bill.ts";
import type { System } from "./workloads.ts";

export interface Measured extends System {
  /** Tasks a second, and milliseconds a hand-off, for each round. */
  rates: number[];
  handoffs: number[];
}

const rounded = (value: number) => Number(value.toPrecision(3));

function median(values: number[]): number | null {
  const sorted = values.toSorted((one, other) => one - other);
  const [low, high] = [sorted[(values.length - 1) >> 1], sorted[values.length >> 1]];
  return low === undefined || high === undefined ? null : rounded((low + high) / 2);
}

/** The first that was measured is sharedworld. Both ratios are above 1 where it is the faster. */
export function summaryOf(measured: Measured[], { perTask, emptyWorldBytes }: Used) {
  const systems = measured.map(({ name, isPeer, rates, handoffs }) => ({
    name,
    isPeer,
    tasksPerSecond: median(rates),
    handoffMs: median(handoffs),
  }));
  const [ours] = systems;
  const peers = systems.filter(({ isPeer }) => isPeer);
  const bestRate = Math.max(...peers.flatMap((peer) => peer.tasksPerSecond ?? []));
  const bestHandoff = Math.min(...peers.flatMap((peer) => peer.handoffMs ?? []));
  const used = Object.entries(perTask).map(([unit, amount]) => [unit, rounded(amount)] as const);
  return {
    throughputVsFastestPeer: rounded(Number(ours?.tasksPerSecond) / bestRate),
    handoffVsFastestPeer: rounded(bestHandoff / Number(ours?.handoffMs)),
    rowsPerLifecycle: rounded(Number(perTask.rowsWritten)),
    dollarsPerMillion: rounded(dollarsPerMillion(perTask)),
    perTask: Object.fromEntries(used),
    emptyWorldBytes,
    systems,
  };
}

function cell(values: number[]): string {
  if (values.length === 0) return "";
  return `${median(values)} (${rounded(Math.min(...values))} to ${rounded(Math.max(...values))})`;
}

export function printReport(measured: Measured[], summary: ReturnType<typeof summaryOf>): void {
  console.log("| System | Tasks a second | Hand-off, ms |\n| --- | ---: | ---: |");
  for (const { name, rates, handoffs } of measured)
    console.log(`| ${name} | ${cell(rates)} | ${cell(handoffs)} |`);
  const { perTask } = summary;
  console.log(`
Against the fastest peer, where above 1 is faster: throughput ${summary.throughputVsFastestPeer}, \
hand-off ${summary.handoffVsFastestPeer}.

For each task: ${summary.rowsPerLifecycle} rows written, ${perTask.rowsRead} rows read, \
${perTask.requests} HTTP requests and ${perTask.objectRequests} billed requests to objects.
That is $${summary.dollarsPerMillion} a million, time awake and storage aside.
Each adds ${perTask.bytes} bytes to the ${summary.emptyWorldBytes} of an empty world.`);
}
