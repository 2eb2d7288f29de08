import { keyId, unsigned } from "../kernel/credentials.ts";
import { deliveryTopic, isDelivered, postAgain } from "../kernel/outbox.ts";
import { pageOf } from "../kernel/pages.ts";
import { overLimit, refuse } from "../kernel/refusal.ts";
import { NotYet, type Step } from "../kernel/step.ts";
import { quote } from "../kernel/suggestions.ts";
import { toTime } from "../protocol/durations.ts";
import { limits } from "../protocol/limits.ts";
import { foldName } from "../protocol/names.ts";
import type { TenantKey } from "../protocol/records/tenants.ts";
import { type Caller, type Rule, tenantOf } from "./context.ts";
import { announce, keyringOf } from "./tenancy.ts";

interface KeyRow {
  number: number;
  label: string | null;
  created_by: string;
  created_at: number;
  revoked_at: number | null;
}

export function issueKey(step: Step, caller: Caller, input: { label?: string | undefined }) {
  if (keyringOf(step).live.length >= limits.liveKeysPerTenant) {
    const detail = `The tenant has ${limits.liveKeysPerTenant} live keys. Revoke one first.`;
    refuse("limit_reached", detail, overLimit("liveKeysPerTenant"));
  }
  const row = step.sql.one<KeyRow>(
    "INSERT INTO keys (label, created_by, created_at) VALUES (?, ?, ?) RETURNING *",
    input.label ?? null,
    caller.id,
    step.now,
  );
  const { id, name } = tenantOf(step);
  const key = unsigned({ kind: "tenant", tenant: id, tenantName: foldName(name), key: row.number });
  return { ...keyView(step, row), key };
}

export const revokeKey: Rule<"keys.revoke"> = (step, caller, { id }) => {
  const key = loadKey(step, id);
  if (key.revoked_at !== null) {
    postAgain(step, id);
    return keyView(step, key);
  }
  const query = "UPDATE keys SET revoked_by = ?, revoked_at = ? WHERE number = ?";
  step.sql.run(query, caller.id, step.now, key.number);
  announce(step, id);
  return keyView(step, loadKey(step, id));
};

export const getKey: Rule<"keys.get"> = (step, _, { id }) => {
  const key = keyView(step, loadKey(step, id));
  return key.state === "pending" ? new NotYet(key, [deliveryTopic(id)]) : key;
};

export const listKeys: Rule<"keys.list"> = (step, _, paging) =>
  pageOf("keys", paging, {
    origin: 0,
    rows: (after: number, count) =>
      step.sql.all<KeyRow>(
        "SELECT * FROM keys WHERE number > ? ORDER BY number LIMIT ?",
        after,
        count,
      ),
    position: (row) => row.number,
    view: (row) => keyView(step, row),
  });

function loadKey(step: Step, id: string): KeyRow {
  const number = Number(/^k_([1-9]\d*)$/.exec(id)?.[1] ?? 0);
  return (
    step.sql.first<KeyRow>("SELECT * FROM keys WHERE number = ?", number) ??
    refuse("not_found", `There is no key ${quote(id)}. List the keys for their ids.`)
  );
}

function keyView(step: Step, row: KeyRow): TenantKey {
  const id = keyId(row.number);
  const revocation = () => (isDelivered(step.sql, id) ? "revoked" : "pending");
  return {
    id,
    label: row.label,
    state: row.revoked_at === null ? "live" : revocation(),
    createdBy: row.created_by,
    createdAt: toTime(row.created_at),
    revokedAt: toTime(row.revoked_at),
  };
}
