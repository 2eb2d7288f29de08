import { toMs, toTime } from "../protocol/durations.ts";
import type { Quota } from "../protocol/records/quotas.ts";
import { dayOf, monthOf, totalIn } from "./ledger.ts";
import { refuse } from "./refusal.ts";
import type { Step } from "./step.ts";

export type Measure = "runs" | "tasks" | "attempts" | "reported" | "storedBytes";

/** One number of a quota, and how much of it is used. */
export interface Gauge {
  /** Such as `perMonth.runs`. */
  quota: string;
  measure: Measure;
  maximum: number;
  used: number;
  /** Null where time alone frees nothing. */
  resetsAt: number | null;
}

/** When to look again at a quota that only a change can free. */
const UNTIMED_RETRY_MS = toMs("1h");

export function gaugesOf(step: Step, account: string, quota: Quota, storedBytes: () => number) {
  if (quota.storedBytes === undefined && !quota.perDay && !quota.perMonth) return [];
  const now = new Date(step.now);
  const [year, month] = [now.getUTCFullYear(), now.getUTCMonth()];
  const periods = [
    ["perMonth", monthOf(step.now), Date.UTC(year, month + 1)],
    ["perDay", dayOf(step.now), Date.UTC(year, month, now.getUTCDate() + 1)],
  ] as const;
  const gauges: Gauge[] = [];
  if (quota.storedBytes !== undefined) {
    const [measure, maximum] = ["storedBytes", quota.storedBytes] as const;
    gauges.push({ quota: measure, measure, maximum, used: storedBytes(), resetsAt: null });
  }
  for (const [per, period, resetsAt] of periods) {
    const most = quota[per];
    if (!most) continue;
    const total = totalIn(step, account, period);
    const add = (name: string, measure: Measure, maximum: number | undefined, used = 0) => {
      if (maximum !== undefined)
        gauges.push({ quota: `${per}.${name}`, measure, maximum, used, resetsAt });
    };
    for (const count of ["runs", "tasks", "attempts"] as const)
      add(count, count, most[count], total[count]);
    const units = new Map(Object.entries(total.reported));
    for (const [unit, maximum] of Object.entries(most.reported ?? {}))
      add(`reported.${unit}`, "reported", maximum, units.get(unit));
  }
  return gauges;
}

export function refuseOverQuota(
  step: Step,
  of: "tenant" | "world" | "agent",
  { quota, maximum, used, resetsAt }: Omit<Gauge, "measure">,
): never {
  const setter = of === "tenant" ? "the operator" : "the tenant";
  const waiting = resetsAt === null ? "Have" : `Wait until ${toTime(resetsAt)}, or have`;
  const retryAfter = Math.ceil((resetsAt === null ? UNTIMED_RETRY_MS : resetsAt - step.now) / 1000);
  refuse(
    "quota_exceeded",
    `The ${of}'s quota ${quota} is ${maximum}, and ${used} is used, which leaves too little for this. ${waiting} ${setter} raise it.`,
    { of, quota, maximum, used, resetsAt: toTime(resetsAt), retryAfter },
  );
}
