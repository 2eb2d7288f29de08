import { unsigned } from "../../kernel/credentials.ts";
import { type Arrival, worldAddress } from "../../kernel/messages.ts";
import { refuse, refuseField, refuseFields } from "../../kernel/refusal.ts";
import { isSealedBy } from "../../kernel/vault.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { toTime } from "../../protocol/durations.ts";
import { foldName } from "../../protocol/names.ts";
import type { Trigger, Triggered } from "../../protocol/records/stored-plans.ts";
import type { Fault } from "../../protocol/refusals.ts";
import type { Rule, World } from "../context.ts";
import { declaredIn } from "../declared.ts";
import { emit, lastSeq } from "../log/append.ts";
import { tenantStandIn } from "../members/callers.ts";
import { redactedValue } from "../sharing/redacting.ts";
import { type Declared, unknownInputs, valueFaults } from "./inputs.ts";
import { filled, valueAt } from "./placeholders.ts";
import { inputsOf, namedPlan } from "./rows.ts";
import { startStored } from "./starting.ts";

interface TriggerRow {
  id: string;
  folded_name: string;
  name: string;
  owner: string;
  deliveries: number;
  created_at: number;
  secret: string;
  terms: string;
}

type Terms = Omit<Parsed<"triggers.put">, "name" | "secret">;

const triggers = declaredIn<TriggerRow>("triggers");
const termsOf = (row: TriggerRow): Terms => JSON.parse(row.terms);

export const putTrigger: Rule<"triggers.put"> = (
  world,
  caller,
  { name, secret, isGiven, vaultKeys, ...terms },
) => {
  const plan = namedPlan(world, terms.plan, terms.version, "plan");
  const faults = [
    ...unknownInputs(inputsOf(plan), Object.keys(terms.inputs)),
    ...fixedFaults(inputsOf(plan), terms.inputs),
  ];
  if (faults.length > 0) refuseFields("unacceptable", faults);
  const stray = Object.keys(terms.when).find((path) => !/^(event|payload(\..+)?)$/.test(path));
  if (stray !== undefined)
    refuseField(
      "unacceptable",
      `when.${stray}`,
      `must be event, or start with payload, as in payload.${stray}`,
    );
  const old = triggers.find(world, name);
  if (!old) triggers.checkRoom(world, "triggersPerWorld");
  // The secret of another scheme may not be of the form that this one needs.
  const keeps =
    old &&
    !isGiven &&
    isSealedBy(vaultKeys, old.secret) &&
    (terms.signature !== "standard" || termsOf(old).signature === "standard");

  const row = world.sql.one<TriggerRow>(
    `INSERT INTO triggers (id, folded_name, name, owner, plan, created_at, secret, terms) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET plan = excluded.plan, secret = excluded.secret, terms = excluded.terms RETURNING *`,
    ...[old?.id ?? world.newId("g"), foldName(name), name, caller.id, plan.folded_name, world.now],
    ...[keeps ? old.secret : secret, JSON.stringify(terms)],
  );
  if (row.terms !== old?.terms) emit(world, "trigger.declared", row.id, { data: { name } });
  const url = unsigned({
    kind: "trigger",
    id: row.id,
    world: worldAddress(world.info.tenant, foldName(world.info.name)),
  });
  return { ...triggerView(row), url, secret: row.secret };
};

/** A value with no placeholder, or with a misspelt one, is the same for every delivery. */
function fixedFaults(declared: Declared, set: Record<string, unknown>): Fault[] {
  return Object.entries(declared).flatMap(([name, input]) => {
    let isOpen = false;
    const value = filled(valueAt(set, [name]), "payload", () => (isOpen = true));
    return isOpen || value === undefined || value === null
      ? []
      : valueFaults(input, value, ["inputs", name]);
  });
}

export const listTriggers: Rule<"triggers.list"> = (world, _, paging) =>
  triggers.page(world, paging, triggerView);

export const deleteTrigger: Rule<"triggers.delete"> = (world, _, { name }) => {
  const row = triggers.named(world, name);
  world.sql.run("DELETE FROM triggers WHERE id = ?", row.id);
  world.sql.run("DELETE FROM arrivals WHERE trigger = ?", row.id);
  emit(world, "trigger.deleted", row.id, { data: { name: row.name } });
  return triggerView(row);
};

function triggerView(row: TriggerRow): Trigger {
  const { id, name, deliveries } = row;
  const { plan, version = null, signature, inputs, when } = termsOf(row);
  return {
    id,
    name,
    plan,
    version,
    signature,
    inputs,
    when,
    deliveries,
    createdAt: toTime(row.created_at),
  };
}

function triggerRow(world: World, id: string): TriggerRow {
  return (
    world.sql.first<TriggerRow>("SELECT * FROM triggers WHERE id = ?", id) ??
    refuse("not_found", "This trigger was deleted.")
  );
}

/** What the service needs to check a delivery's signature. */
export function openTrigger(world: World, id: string) {
  const row = triggerRow(world, id);
  return { signature: termsOf(row).signature, secret: row.secret, tenant: world.info.tenant };
}

/** A delivery that is refused leaves no record, so its sender can try it again. */
export function fireTrigger(
  world: World,
  { trigger, delivery, event, payload }: Arrival,
): Triggered {
  const row = triggerRow(world, trigger);
  const known = world.sql.first<{ run: string }>(
    "SELECT run FROM arrivals WHERE trigger = ? AND delivery = ?",
    trigger,
    delivery,
  );
  if (known) return { outcome: "duplicate", run: known.run };
  const terms = termsOf(row);
  const holds = ([path, values]: [string, unknown]) =>
    [values].flat().includes(valueAt({ event, payload }, path.split(".")));
  if (event === "ping" || !Object.entries(terms.when).every(holds))
    return { outcome: "ignored", run: null };

  const plan = namedPlan(world, terms.plan, terms.version, "plan");
  const inputs = inputsFrom(payload, inputsOf(plan), terms.inputs);
  const clean = redactedValue(world, inputs) as typeof inputs;
  const acting = {
    ...world,
    agency: { actor: row.owner, authority: "tenant", cause: `trigger:${row.id}` },
  };
  const before = lastSeq(world);
  const run = startStored(acting, tenantStandIn(world, row.owner), plan, clean);
  world.sql.run("INSERT INTO arrivals VALUES (?, ?, ?)", trigger, delivery, run);
  // The plan's key may have led to an earlier run.
  if (lastSeq(world) === before) return { outcome: "duplicate", run };
  world.sql.run("UPDATE triggers SET deliveries = deliveries + 1 WHERE id = ?", trigger);
  emit(acting, "trigger.fired", trigger, { run, data: { name: row.name } });
  return { outcome: "started", run };
}

/** An input that the trigger does not set is the payload's field of that name or, if it is called `payload`, all of it. */
function inputsFrom(payload: unknown, declared: Declared, set: object): Record<string, unknown> {
  const given = filled(set, "payload", (path) => valueAt(payload, path));
  const values = Object.entries(declared).map(([name, { type }]) => {
    const mapping = valueAt(set, [name]);
    const usual = name === "payload" ? payload : valueAt(payload, [name]);
    const value = mapping === undefined ? usual : valueAt(given, [name]);
    // The run is started with the tenant's reach, so the sender gives a file's text and cannot name an artifact.
    const isSent =
      mapping === undefined || (typeof mapping === "string" && mapping.startsWith("${"));
    if (type !== "file" || !isSent || value === undefined || value === null) return [name, value];
    return [name, { text: typeof value === "string" ? value : JSON.stringify(value) }];
  });
  return Object.fromEntries(values);
}
