import { keyId, unsigned } from "../kernel/credentials.ts";
import { deliveryTopic, isDelivered, postAgain } from "../kernel/outbox.ts";
import { pageOf } from "../kernel/pages.ts";
import { overLimit, refuse, refuseField } from "../kernel/refusal.ts";
import { NotYet, type Step } from "../kernel/step.ts";
import { quote } from "../kernel/suggestions.ts";
import { clearTimer, setTimer } from "../kernel/timers.ts";
import type { Parsed } from "../protocol/catalogue.ts";
import { toDuration, toMoment, toMs, toTime } from "../protocol/durations.ts";
import { limits } from "../protocol/limits.ts";
import { foldName } from "../protocol/names.ts";
import type { TenantKey } from "../protocol/records/tenants.ts";
import { type Caller, type Rule, tenantOf } from "./context.ts";
import { announce, liveKeysOf } from "./tenancy.ts";
import { namedWorld } from "./worlds.ts";

interface KeyRow {
  number: number;
  label: string | null;
  world: string | null;
  world_name: string | null;
  read_only: number;
  created_by: string;
  created_at: number;
  expires_at: number | null;
  replaced_by: number | null;
  revokes_at: number | null;
  revoked_at: number | null;
}

type Terms = Pick<KeyRow, "label" | "world" | "world_name" | "read_only" | "expires_at">;

export function issueKey(step: Step, caller: Caller, input: Partial<Parsed<"keys.create">>) {
  const world = input.world === undefined ? undefined : namedWorld(step, input.world, "world");
  checkRoom(step, world?.id ?? null);
  return storeKey(step, caller, {
    label: input.label ?? null,
    world: world?.id ?? null,
    world_name: world?.name ?? null,
    read_only: Number(input.readOnly ?? false),
    expires_at: expiryOf(step, caller, input.expires),
  });
}

export const rotateKey: Rule<"keys.rotate"> = (step, caller, { id, overlap, expires }) => {
  const old = loadKey(step, id);
  if (old.replaced_by !== null)
    refuse("wrong_state", `${id} was rotated before. Rotate ${keyId(old.replaced_by)}.`);
  if (old.revoked_at !== null) refuse("wrong_state", `${id} was revoked. Create a new key.`);
  checkRoom(step, old.world);
  const usual = old.expires_at === null ? Infinity : step.now + old.expires_at - old.created_at;
  const fresh = storeKey(step, caller, {
    ...old,
    expires_at: expiryOf(step, caller, expires, usual),
  });
  const revokesAt = step.now + toMs(overlap);
  step.sql.run(
    "UPDATE keys SET replaced_by = ?, revokes_at = ?, revoked_by = ? WHERE number = ?",
    ...[numberIn(fresh.id), revokesAt, caller.id, old.number],
  );
  setTimer(step, "key", id, revokesAt);
  return fresh;
};

function checkRoom(step: Step, world: string | null): void {
  const limit = world === null ? "liveKeysPerTenant" : "liveKeysPerWorld";
  if (liveKeysOf(step, world).length < limits[limit]) return;
  const detail = `The ${world ? "world" : "tenant"} has ${limits[limit]} live keys. Revoke one first.`;
  refuse("limit_reached", detail, overLimit(limit));
}

/** No key outlives the one that made it. */
function expiryOf(step: Step, caller: Caller, asked: string | undefined, usual = Infinity) {
  const latest = caller.expiresAt ?? Infinity;
  const at = asked === undefined ? Math.min(usual, latest) : toMoment(asked, step.now);
  if (at === Infinity) return null;
  if (at <= step.now || at > step.now + limits.keyLifeMs) {
    const message = `must be in the future, and within ${toDuration(limits.keyLifeMs)}`;
    refuseField("unacceptable", "expires", message);
  }
  if (at > latest)
    refuseField("out_of_scope", "expires", `is after this key's own expiry, ${toTime(latest)}`);
  return at;
}

function storeKey(step: Step, caller: Caller, terms: Terms) {
  const row = step.sql.one<KeyRow>(
    `INSERT INTO keys (label, world, world_name, read_only, expires_at, created_by, created_at)
     VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING *`,
    ...[terms.label, terms.world, terms.world_name, terms.read_only, terms.expires_at],
    ...[caller.id, step.now],
  );
  const { id, name } = tenantOf(step);
  const key = unsigned({
    kind: "tenant",
    tenant: id,
    tenantName: foldName(name),
    key: row.number,
    world: row.world ? { id: row.world, foldedName: foldName(row.world_name ?? "") } : undefined,
    readOnly: row.read_only ? true : undefined,
    expiresAt: row.expires_at ?? undefined,
  });
  return { ...keyView(step, row), key };
}

export const revokeKey: Rule<"keys.revoke"> = (step, caller, { id }) => {
  const key = loadKey(step, id);
  if (key.revoked_at !== null) {
    postAgain(step, id);
    return keyView(step, key);
  }
  step.sql.run("UPDATE keys SET revoked_by = ? WHERE number = ?", caller.id, key.number);
  endKey(step, id);
  return keyView(step, loadKey(step, id));
};

/** A key of one world is no news to the others. */
export function endKey(step: Step, id: string): void {
  const { number, world } = loadKey(step, id);
  clearTimer(step, "key", id);
  step.sql.run("UPDATE keys SET revoked_at = ? WHERE number = ?", step.now, number);
  announce(step, id, world ?? undefined);
}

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

const numberIn = (id: string) => Number(/^k_([1-9]\d*)$/.exec(id)?.[1] ?? 0);

function loadKey(step: Step, id: string): KeyRow {
  return (
    step.sql.first<KeyRow>("SELECT * FROM keys WHERE number = ?", numberIn(id)) ??
    refuse("not_found", `There is no key ${quote(id)}. List the keys for their ids.`)
  );
}

function keyView(step: Step, row: KeyRow): TenantKey {
  const id = keyId(row.number);
  const revocation = () => (isDelivered(step.sql, id) ? "revoked" : "pending");
  const unrevoked = (row.expires_at ?? Infinity) > step.now ? "live" : "expired";
  return {
    id,
    label: row.label,
    world: row.world_name,
    readOnly: row.read_only === 1,
    state: row.revoked_at === null ? unrevoked : revocation(),
    createdBy: row.created_by,
    createdAt: toTime(row.created_at),
    expiresAt: toTime(row.expires_at),
    replacedBy: row.replaced_by === null ? null : keyId(row.replaced_by),
    revokedAt: toTime(row.revoked_at ?? row.revokes_at),
  };
}
