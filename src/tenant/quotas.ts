import { storedBytesOf, WHOLE } from "../kernel/ledger.ts";
import { type Gauge, gaugesOf } from "../kernel/quotas.ts";
import { overLimit, refuse, refuseFields } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import { limits } from "../protocol/limits.ts";
import type { WorldQuotas } from "../protocol/records/quotas.ts";
import type { Fault } from "../protocol/refusals.ts";
import { jsonBytes } from "../protocol/values.ts";
import type { Rule } from "./context.ts";
import { quotasOf, storeTerms } from "./stored-quotas.ts";
import { announce } from "./tenancy.ts";
import { namedWorld } from "./worlds.ts";

export function quotasView(step: Step, id?: string) {
  const { tenant, world } = quotasOf(step, id);
  return { tenant, world };
}

export const setTenantQuotas: Rule<"tenants.setQuotas"> = (step, _, { name: _name, ...quotas }) => {
  if (storeTerms(step, "tenant", quotas)) {
    storeTerms(step, "spent", spentNow(step));
    announce(step, "tenants.setQuotas");
  }
  return quotasView(step);
};

export const setQuotas: Rule<"quotas.set"> = (step, _, quotas) => {
  checkWithinTenant(step, quotas);
  if (storeTerms(step, "worlds", quotas)) announce(step, "quotas.set");
  return quotasView(step);
};

export const setWorldQuotas: Rule<"worlds.setQuotas"> = (step, _, { name, ...quotas }) => {
  const { id } = namedWorld(step, name, "name");
  checkWithinTenant(step, quotas);
  if (storeTerms(step, id, quotas)) announce(step, "worlds.setQuotas", id);
  return quotasView(step, id);
};

function checkWithinTenant(step: Step, quotas: WorldQuotas): void {
  if (jsonBytes(quotas) > limits.quotasBytes) {
    const detail = `The quotas are over ${limits.quotasBytes} bytes. Use agent, and name fewer.`;
    refuse("too_large", detail, overLimit("quotasBytes"));
  }
  const { tenant } = quotasOf(step);
  const { agent = {}, agents = {}, ...own } = quotas;
  const faults = [
    ...excesses(own, tenant, ""),
    ...excesses(agent, tenant, "agent."),
    ...Object.entries(agents).flatMap(([name, one]) => excesses(one, tenant, `agents.${name}.`)),
  ];
  if (faults.length > 0) refuseFields("unacceptable", faults);
}

function excesses(quota: object, bounds: object, at: string): Fault[] {
  return Object.entries(quota).flatMap(([field, value]) => {
    if (!Object.hasOwn(bounds, field)) return [];
    const bound = Reflect.get(bounds, field);
    if (typeof value === "object") return excesses(value, bound, `${at}${field}.`);
    const message = `is over the tenant's own quota of ${bound}`;
    return value > bound ? { field: at + field, message } : [];
  });
}

function spentNow(step: Step): Gauge[] {
  const gauges = gaugesOf(step, WHOLE, quotasOf(step).tenant, () => storedBytesOf(step, WHOLE));
  return gauges.filter(({ used, maximum }) => used >= maximum);
}

/** Tells the worlds when a quota has been used up or freed. They see for themselves when one resets. */
export function reviewQuotas(step: Step): void {
  const marksOf = (gauges: Gauge[]) =>
    gauges
      .filter(({ resetsAt }) => resetsAt === null || resetsAt > step.now)
      .map(({ quota }) => quota)
      .join();
  const spent = spentNow(step);
  if (marksOf(spent) === marksOf(quotasOf(step).spent)) return;
  storeTerms(step, "spent", spent);
  announce(step, "spent");
}
