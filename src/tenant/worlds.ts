import { checkCharter, worldView } from "../kernel/charter.ts";
import { type Founding, worldAddress } from "../kernel/messages.ts";
import { deliveryTopic, isDelivered, post } from "../kernel/outbox.ts";
import { pageOf } from "../kernel/pages.ts";
import { refuseOverQuota } from "../kernel/quotas.ts";
import { overLimit, refuse, refuseField } from "../kernel/refusal.ts";
import { NotYet, type Step } from "../kernel/step.ts";
import { quote } from "../kernel/suggestions.ts";
import { toTime } from "../protocol/durations.ts";
import { idPrefix, jurisdictionOf } from "../protocol/jurisdictions.ts";
import { limits } from "../protocol/limits.ts";
import { foldName } from "../protocol/names.ts";
import { type Rule, tenantOf } from "./context.ts";
import { pendingDeletion } from "./deletion-rows.ts";
import { editionOf, namedTemplate } from "./editions.ts";
import { enrol, templateOf } from "./followers.ts";
import { quotasOf } from "./stored-quotas.ts";
import { tenancyOf } from "./tenancy.ts";

interface WorldRow {
  folded_name: string;
  id: string;
  name: string;
  created_at: number;
}

const findWorld = (step: Step, name: string) =>
  step.sql.first<WorldRow>("SELECT * FROM worlds WHERE folded_name = ?", foldName(name));

/** Counts a new world in, unless its name is held or the tenant is full. */
export function takePlace(step: Step, name: string): void {
  const tenant = tenantOf(step);
  const folded = foldName(name);
  const existing = findWorld(step, name);
  if (existing) {
    const message = `is taken by the world ${quote(existing.name)}; choose another`;
    refuseField("name_taken", "name", message, { id: existing.id, name: existing.name });
  }
  const query = "SELECT 1 FROM imports WHERE folded_name = ? AND lost_secrets IS NULL";
  if (step.sql.first(query, folded))
    refuseField(
      "name_taken",
      "name",
      "is held by an import; finish or cancel that, or choose another",
    );
  if (pendingDeletion(step, folded))
    refuseField(
      "name_taken",
      "name",
      "is of a world that is being deleted; wait until that is done",
    );
  if (tenant.world_count >= limits.worldsPerTenant) {
    const detail = `The tenant has ${limits.worldsPerTenant} worlds. Use a second tenant.`;
    refuse("limit_reached", detail, overLimit("worldsPerTenant"));
  }
  const { worlds: maximum = Infinity } = quotasOf(step).tenant;
  const gauge = { quota: "worlds", maximum, used: tenant.world_count, resetsAt: null };
  if (gauge.used >= maximum) refuseOverQuota(step, "tenant", gauge);
  step.sql.run("UPDATE tenant SET world_count = world_count + 1");
}

export const createWorld: Rule<"worlds.create"> = (
  step,
  caller,
  { name, template, ...charter },
) => {
  const tenant = tenantOf(step);
  const folded = foldName(name);
  const existing = findWorld(step, name);
  const followed = template === undefined ? undefined : namedTemplate(step, template, "template");
  if (existing && followed && templateOf(step, folded) === followed.folded_name)
    return worldView({ ...existing, charter, version: 1, createdAt: existing.created_at });
  takePlace(step, name);
  checkCharter({ ...(followed && editionOf(followed).charter), ...charter });

  const id = step.newId(idPrefix("w", jurisdictionOf(tenant.id)));
  step.sql.run("INSERT INTO worlds VALUES (?, ?, ?, ?)", folded, id, name, step.now);
  const founding: Founding = {
    type: "found",
    id,
    tenant: tenant.id,
    name,
    charter,
    tenancy: tenancyOf(step, id),
    following: followed && enrol(step, folded, followed, true),
    by: caller.id,
    at: step.now,
  };
  post(step, worldAddress(tenant.id, folded), founding, id);
  return worldView({ id, name, charter, version: 1, createdAt: step.now });
};

export function namedWorld(step: Step, name: string, field: string): WorldRow {
  return (
    findWorld(step, name) ??
    refuseField("not_found", field, `${quote(name)} is no world of this tenant; list them`)
  );
}

export const awaitWorld: Rule<"world.await"> = (step, _, { id }) =>
  isDelivered(step.sql, id) || new NotYet(false, [deliveryTopic(id)]);

export const listWorlds: Rule<"worlds.list"> = (step, _, paging) =>
  pageOf("worlds", paging, {
    origin: "",
    rows: (after: string, count) =>
      step.sql.all<WorldRow>(
        "SELECT * FROM worlds WHERE folded_name > ? ORDER BY folded_name LIMIT ?",
        after,
        count,
      ),
    position: (row) => row.folded_name,
    view: (row) => ({ id: row.id, name: row.name, createdAt: toTime(row.created_at) }),
  });
