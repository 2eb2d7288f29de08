import { dayOf, enter, WHOLE } from "../../kernel/ledger.ts";
import { type Gauge, gaugesOf, type Measure, refuseOverQuota } from "../../kernel/quotas.ts";
import { Buckets, type Rate } from "../../kernel/rates.ts";
import type { Step } from "../../kernel/step.ts";
import { sameName } from "../../protocol/names.ts";
import type { Quota, WorldQuotas } from "../../protocol/records/quotas.ts";
import type { Amounts } from "../../protocol/records/usage.ts";
import type { Rule, World } from "../context.ts";
import { infoOf } from "../members/charter.ts";
import { memberById } from "../members/directory.ts";
import { countEvents, noteUse, storedBytes } from "./metering.ts";

/** How much of each measure a call needs to be left. */
type Needs = Partial<Record<Measure, number>>;

const SOME_OF_EACH: Needs = { attempts: 1, reported: 1, storedBytes: 1 };

export const getQuotas: Rule<"worlds.quotas"> = ({ info }) => {
  const { tenant, world } = info.tenancy.quotas;
  return { tenant, world };
};

/** Work is refused only at the door, so what was let in can finish. */
export function checkQuotasForWork(world: World, work: { runs: number; tasks: number }): void {
  check(world, { ...SOME_OF_EACH, ...work });
}

export function checkQuotasForBytes(world: World): void {
  check(world, { storedBytes: 1 });
}

/** A world is held to its tenant's quotas by itself too, since what the others used comes late. */
function check(world: World, needs: Needs): void {
  const { tenant, world: own, spent } = world.info.tenancy.quotas;
  if (hasPeriods(own) || hasPeriods(tenant)) countEvents(world);
  const gauges = (quota: Quota) => gaugesOf(world, WHOLE, quota, () => storedBytes(world));
  checkGauges(world, "world", gauges(own), needs);
  const stillSpent = spent.filter(({ resetsAt }) => resetsAt === null || resetsAt > world.now);
  checkGauges(world, "tenant", [...stillSpent, ...gauges(tenant)], needs);
}

function checkGauges(world: World, of: Rate["of"], gauges: Gauge[], needs: Needs): void {
  for (const gauge of gauges) {
    const needed = needs[gauge.measure] ?? 0;
    if (needed > 0 && gauge.used + needed > gauge.maximum) refuseOverQuota(world, of, gauge);
  }
}

const hasPeriods = ({ perDay, perMonth }: Quota) => Boolean(perDay ?? perMonth);

function quotaOfMember(step: Step, { agent, agents }: WorldQuotas, id: string): Quota {
  const member = agent || agents ? memberById(step, id) : undefined;
  if (!member) return {};
  const [, own] = Object.entries(agents ?? {}).find(([name]) => sameName(name, member.name)) ?? [];
  return { ...agent, ...own };
}

/** Only a member that has a quota has an account, so no other's calls write a row for one. */
function enterFor(world: World, member: string, amounts: Partial<Amounts>): void {
  if (hasPeriods(quotaOfMember(world, world.info.tenancy.quotas.world, member)))
    enter(world, member, dayOf(world.now), amounts);
}

export function checkQuotasForClaim(world: World, member: string): void {
  const quota = quotaOfMember(world, world.info.tenancy.quotas.world, member);
  const gauges = gaugesOf(world, member, quota, () => 0);
  checkGauges(world, "agent", gauges, SOME_OF_EACH);
}

/** A pool makes its slots as it needs them, so a quota on one would only hold work up. */
export function countClaim(world: World, member: string): void {
  if (world.agency.cause === "call:pools.claim") return;
  checkQuotasForClaim(world, member);
  enterFor(world, member, { attempts: 1 });
}

export function countReported(world: World, member: string, reported: Amounts["reported"]): void {
  if (Object.keys(reported).length === 0) return;
  enter(world, WHOLE, dayOf(world.now), { reported });
  enterFor(world, member, { reported });
  noteUse(world);
}

/** Shared by the worlds of an isolate, so that a world which sleeps and wakes is not given more. */
const buckets = new Buckets();

export function pace(step: Step, caller: { id: string }): void {
  const { tenant, id, tenancy } = infoOf(step);
  const { quotas } = tenancy;
  const key = `${tenant}/${id}`;
  const quotasFor = [
    ["agent", `${key}/${caller.id}`, quotaOfMember(step, quotas.world, caller.id)],
    ["world", key, quotas.world],
    ["tenant", `${key}/tenant`, quotas.tenant],
  ] as const;
  const rates = quotasFor.flatMap(([of, key, { requestsPerMinute: perMinute }]) =>
    perMinute === undefined ? [] : { of, key, perMinute },
  );
  buckets.take(rates, step.now);
}

/** How long it is until the world has half of a minute's requests to spare. */
export function msUntilRested({ info, now }: World): number {
  const perMinute = info.tenancy.quotas.world.requestsPerMinute;
  if (perMinute === undefined) return 0;
  const rate = { of: "world", key: `${info.tenant}/${info.id}`, perMinute } as const;
  return Math.ceil(buckets.msUntil(perMinute / 2, rate, now));
}

export function tenantRate(sql: Step["sql"]): number | null {
  const query = "SELECT tenancy ->> '$.quotas.tenant.requestsPerMinute' AS rate FROM world";
  return sql.kept("world", "rate", () => sql.one<{ rate: number | null }>(query).rate);
}
