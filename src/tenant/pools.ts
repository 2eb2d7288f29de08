import { unsigned } from "../kernel/credentials.ts";
import { post } from "../kernel/outbox.ts";
import { pageOf } from "../kernel/pages.ts";
import { poolAddress } from "../kernel/pools.ts";
import { overLimit, refuse } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import { quote, suggest } from "../kernel/suggestions.ts";
import { toTime } from "../protocol/durations.ts";
import { limits } from "../protocol/limits.ts";
import { foldName } from "../protocol/names.ts";
import type { Pool } from "../protocol/records/pools.ts";
import { type Rule, tenantOf } from "./context.ts";
import { announce, poolsOf } from "./tenancy.ts";

interface PoolRow {
  folded_name: string;
  generation: number;
  record: string;
}

const poolOf = (row: PoolRow): Pool => JSON.parse(row.record);
const findPool = (step: Step, name: string) =>
  step.sql.first<PoolRow>("SELECT * FROM pools WHERE folded_name = ?", foldName(name));

function namedPool(step: Step, name: string): PoolRow {
  const fix = () =>
    suggest(
      name,
      poolsOf(step).map((pool) => pool.name),
      "create it first",
    );
  return findPool(step, name) ?? refuse("not_found", `There is no pool ${quote(name)}${fix()}`);
}

function withToken(step: Step, row: PoolRow) {
  const { folded_name: poolName, generation } = row;
  const pool = poolOf(row);
  return {
    ...pool,
    token: unsigned({
      kind: "pool",
      tenant: tenantOf(step).id,
      pool: pool.id,
      poolName,
      generation,
    }),
  };
}

export const createPool: Rule<"pools.create"> = (step, _, { name, roles, skills, kind }) => {
  const old = findPool(step, name);
  if (!old && poolsOf(step).length >= limits.poolsPerTenant)
    refuse(
      "limit_reached",
      `The tenant has ${limits.poolsPerTenant} pools. Delete one.`,
      overLimit("poolsPerTenant"),
    );
  const first = old
    ? poolOf(old)
    : { id: step.newId("o"), name, kind, createdAt: toTime(step.now) };
  if (first.kind !== kind)
    refuse(
      "wrong_state",
      `The pool's kind is ${first.kind}, which cannot change. Use another name.`,
    );
  const record = JSON.stringify({ ...first, roles, skills });
  if (old?.record === record) return withToken(step, old);
  const query = "INSERT OR REPLACE INTO pools VALUES (?, ?, ?) RETURNING *";
  const row = step.sql.one<PoolRow>(query, foldName(name), old?.generation ?? 1, record);
  if (!old) fence(step, row);
  announce(step, "pools");
  return withToken(step, row);
};

export const getPool: Rule<"pools.get"> = (step, _, { name }) => poolOf(namedPool(step, name));

export const issuePoolToken: Rule<"pools.issueToken"> = (step, _, { name }) =>
  withToken(step, namedPool(step, name));

export const listPools: Rule<"pools.list"> = (step, _, paging) =>
  pageOf("pools", paging, {
    origin: "",
    rows: (after: string, count) =>
      step.sql.all<PoolRow>(
        "SELECT * FROM pools WHERE folded_name > ? ORDER BY folded_name LIMIT ?",
        after,
        count,
      ),
    position: (row) => row.folded_name,
    view: poolOf,
  });

/** Every claim passes the pool's object first, so no world need hear of this. */
export const rotatePool: Rule<"pools.rotate"> = (step, _, { name }) => {
  const query = "UPDATE pools SET generation = generation + 1 WHERE folded_name = ? RETURNING *";
  const row = step.sql.one<PoolRow>(query, namedPool(step, name).folded_name);
  fence(step, row);
  return withToken(step, row);
};

export const deletePool: Rule<"pools.delete"> = (step, _, { name }) => {
  const row = namedPool(step, name);
  step.sql.run("DELETE FROM pools WHERE folded_name = ?", row.folded_name);
  destroyPool(step, poolOf(row).id);
  announce(step, "pools");
  return poolOf(row);
};

export function destroyPool(step: Step, id: string): void {
  post(step, poolAddress(tenantOf(step).id, id), { type: "delete", kind: "pool", id }, id);
}

function fence(step: Step, row: PoolRow): void {
  const { generation } = row;
  const { id } = poolOf(row);
  post(step, poolAddress(tenantOf(step).id, id), { type: "pool.fence", generation }, id);
}
