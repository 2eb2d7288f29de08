import type { Sql } from "../kernel/sql.ts";
import type { Step } from "../kernel/step.ts";
import type { Tenancy } from "../kernel/tenancy.ts";

/** Says whether it was a change. */
export function storeTerms(step: Step, holder: string, terms: object): boolean {
  const query = `INSERT INTO quotas VALUES (?, ?)
    ON CONFLICT DO UPDATE SET terms = excluded.terms WHERE terms != excluded.terms RETURNING 1`;
  return step.sql.first(query, holder, JSON.stringify(terms)) !== undefined;
}

/** Those of the world with this id, or else of one that has none of its own. */
export function quotasOf(step: Step, world = ""): Tenancy["quotas"] {
  const rows = step.sql.all<{ holder: string; terms: string }>(
    "SELECT * FROM quotas WHERE holder IN ('tenant', 'worlds', 'spent', ?)",
    world,
  );
  const terms = new Map(rows.map((row) => [row.holder, JSON.parse(row.terms)]));
  return {
    tenant: terms.get("tenant") ?? {},
    world: { ...terms.get("worlds"), ...terms.get(world) },
    spent: terms.get("spent") ?? [],
  };
}

export function tenantRate(sql: Sql): number | null {
  const query = "SELECT terms ->> 'requestsPerMinute' AS rate FROM quotas WHERE holder = 'tenant'";
  return sql.first<{ rate: number | null }>(query)?.rate ?? null;
}
