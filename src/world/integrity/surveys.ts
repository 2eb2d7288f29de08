import type { SqlValue } from "../../kernel/sql.ts";
import type { WorldFault } from "../../protocol/records/integrity.ts";
import type { World } from "../context.ts";
import { type Inspection, isCorruption } from "./inspection.ts";

/** Rows whose keys are read at once. */
const CHUNK = 100;

/** What must hold for each row of a table, which its SQL calls `it`. */
export interface Invariant {
  check: WorldFault["check"];
  /** A condition. Null counts as not broken. */
  brokenIf: string;
  detail: string;
}

export interface Survey<Row = never> {
  table: string;
  /** The columns of its primary key. */
  key: string[];
  /** SQL for about how many other rows a look at one takes. */
  cost?: string;
  /** The columns that `subject` and `inspect` need. */
  columns: string;
  subject(row: Row): string;
  invariants: Invariant[];
  /** For what SQL cannot say. */
  inspect?(world: World, row: Row, inspection: Inspection): void;
}

/** Null stands before the first row. */
export type Key = SqlValue[] | null;

/** Looks at the rows after `from` until the page is full. Gives the last one's key, unless the table has ended. */
export function survey(world: World, one: Survey, from: Key, inspection: Inspection) {
  const key = `(${one.key})`;
  const bound = `(${one.key.map(() => "?")})`;
  for (let after = from; ; ) {
    const next = world.sql.all<{ key: string; cost: number }>(
      `SELECT json_array${key} AS key, ${one.cost ?? "1"} AS cost FROM ${one.table} AS it
       ${after ? `WHERE ${key} > ${bound}` : ""} ORDER BY ${one.key} LIMIT ${CHUNK}`,
      ...(after ?? []),
    );
    for (const { key: json, cost } of next) {
      if (inspection.isFull) return { after };
      after = JSON.parse(json) as SqlValue[];
      inspection.records++;
      inspection.rowsLeft -= Math.max(cost, 1);
      inspectRow(world, one, after, inspection);
    }
    if (next.length < CHUNK) return undefined;
  }
}

function inspectRow(world: World, one: Survey, key: SqlValue[], inspection: Inspection): void {
  const read = <Row>(columns: string) =>
    world.sql.one<Row>(
      `SELECT ${columns} FROM ${one.table} AS it WHERE (${one.key}) = (${key.map(() => "?")})`,
      ...key,
    );
  const row = read<never>(one.columns);
  const subject = one.subject(row);
  try {
    const conditions = one.invariants.map(({ brokenIf }) => brokenIf);
    const { json } = read<{ json: string }>(`json_array(${conditions}) AS json`);
    const broken: (number | null)[] = JSON.parse(json);
    for (const [index, { check, detail }] of one.invariants.entries())
      if (broken[index]) inspection.fault(check, subject, detail);
    one.inspect?.(world, row, inspection);
  } catch (error) {
    if (isCorruption(error)) throw error;
    inspection.fault("records", subject, "It is damaged, or a record that it names is missing.");
  }
}

export const timerFor = (kind: string, subject: string) =>
  `EXISTS (SELECT 1 FROM timers WHERE kind = '${kind}' AND subject = ${subject})`;
