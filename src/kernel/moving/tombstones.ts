import { limits } from "../../protocol/limits.ts";
import { refuse } from "../refusal.ts";
import type { Sql } from "../sql.ts";
import type { DeleteMessage } from "./stages.ts";
import { hasTable } from "./tables.ts";

// From the start of its deletion an object has a tombstone, and does not exist. The tombstone
// outlasts whatever was on its way to the object, so that nothing brings it back, and then goes too.

export const TOMBSTONE_MS = limits.uploadMs + 10 * 60_000;

export function tombstoneOf(sql: Sql): DeleteMessage | undefined {
  if (!hasTable(sql, "tombstone")) return undefined;
  return JSON.parse(sql.one<{ message: string }>("SELECT message FROM tombstone").message);
}

export function setTombstone(sql: Sql, message: DeleteMessage): void {
  clearTombstone(sql);
  sql.run("CREATE TABLE tombstone (message TEXT NOT NULL) STRICT");
  sql.run("INSERT INTO tombstone VALUES (?)", JSON.stringify(message));
}

/** For a world or a tenant whose name is used again. */
export function clearTombstone(sql: Sql): void {
  sql.run("DROP TABLE IF EXISTS tombstone");
}

export function refuseIfDeleted(sql: Sql): void {
  const tombstone = tombstoneOf(sql);
  if (!tombstone) return;
  const what = tombstone.kind === "tenant" ? "tenant" : "world";
  refuse("not_found", `The ${what} was deleted.`, { deleted: true, deletion: tombstone.record });
}
