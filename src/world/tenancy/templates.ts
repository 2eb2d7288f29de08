import { Refusal, refuseFields } from "../../kernel/refusal.ts";
import type { Following } from "../../kernel/templates.ts";
import { sameName } from "../../protocol/names.ts";
import type { Charter } from "../../protocol/records/worlds.ts";
import type { Caller, World } from "../context.ts";
import { tenantStandIn } from "../members/callers.ts";
import { infoOf, replaceCharter } from "../members/charter.ts";
import { deletePlan, storePlan } from "../plans/storing.ts";
import { orRefusal } from "../rehearsal.ts";
import { redacted } from "../sharing/redacting.ts";

/**
 * Takes a template's charter and plans, all or none. A founding gives `own`, the fields that the
 * world keeps. It must never be refused, so the plans are not tried out again then.
 */
export function follow(
  world: World,
  { seq, edition, keepsOwn, by }: Following,
  own?: string[],
): void {
  const query = "SELECT template_seq AS seq, template_plans AS plans FROM world";
  const last = world.sql.one<{ seq: number; plans: string }>(query);
  if (seq <= last.seq) return;
  const { charter, template } = world.info;
  const overrides = own ?? (keepsOwn ? (template?.overrides ?? []) : []);
  const plans = Object.keys(edition?.plans ?? {});
  world.sql.run(
    "UPDATE world SET template_seq = ?, template = ?, template_plans = ?",
    ...[
      seq,
      edition && JSON.stringify({ name: edition.name, version: edition.version, overrides }),
    ],
    JSON.stringify(plans),
  );
  if (!edition) return;

  const kept = Object.entries(charter).filter(([field]) => overrides.includes(field));
  const next: Charter = { ...edition.charter, ...Object.fromEntries(kept) };
  if (JSON.stringify(next) !== JSON.stringify(charter)) replaceCharter(world, next);
  const changed = { ...world, info: infoOf(world) };
  const caller = tenantStandIn(world, by);
  for (const [name, plan] of Object.entries(edition.plans))
    store(changed, caller, name, plan, own !== undefined);
  // One that a schedule or a trigger starts cannot be deleted, and stays as the world's own.
  const dropped: string[] = JSON.parse(last.plans).filter(
    (old: string) => !plans.some((name) => sameName(name, old)),
  );
  for (const name of dropped) orRefusal(changed, () => deletePlan(changed, caller, { name }));
}

type StoredPlan = NonNullable<Following["edition"]>["plans"][string];

function store(
  world: World,
  caller: Caller,
  name: string,
  plan: StoredPlan,
  isTried: boolean,
): void {
  try {
    storePlan(world, caller, { ...(redacted(world, plan) as StoredPlan), name }, { isTried });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const { errors = [{ field: "", message: `is refused: ${error.message}` }] } = error.problem;
    const within = (field: string) => ["plans", name, field].filter(Boolean).join(".");
    refuseFields(
      "unacceptable",
      errors.map(({ field, message }) => ({ field: within(field), message })),
    );
  }
}
