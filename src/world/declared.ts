import { type Paging, pageOf } from "../kernel/pages.ts";
import { overLimit, refuse } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import { quote, suggest } from "../kernel/suggestions.ts";
import { type LimitName, limits } from "../protocol/limits.ts";
import { foldName } from "../protocol/names.ts";
import { type Caller, hasFinalSay } from "./context.ts";
import { mayAssign } from "./members/roles.ts";

/** What one member declared may be changed by it, and by whoever may give work to anyone. */
export function mayManage(caller: Caller, owner: string): boolean {
  return (
    hasFinalSay(caller) ||
    owner === caller.id ||
    (caller.kind === "member" && mayAssign(caller.role, null))
  );
}

/** A table of records that are declared by name, so that declaring one again makes no second. */
export function declaredIn<Row extends { folded_name: string }>(
  table: "schedules" | "triggers" | "webhooks" | "mounts" | "partners",
) {
  const find = (step: Step, name: string) =>
    step.sql.first<Row>(`SELECT * FROM ${table} WHERE folded_name = ?`, foldName(name));
  const namesAfter = (step: Step, after: string, count: number) =>
    step.sql
      .all<Row>(
        `SELECT folded_name FROM ${table} WHERE folded_name > ? ORDER BY folded_name LIMIT ?`,
        after,
        count,
      )
      .map((row) => row.folded_name);

  return {
    find,

    named(step: Step, name: string, isShown = (_: Row) => true): Row {
      const row = find(step, name);
      if (row && isShown(row)) return row;
      const others = namesAfter(step, "", limits.listItems).filter((other) =>
        isShown(find(step, other) as Row),
      );
      refuse(
        "not_found",
        `There is no ${table.slice(0, -1)} ${quote(name)}${suggest(name, others, `list the ${table}`)}`,
      );
    },

    page: <Item>(step: Step, paging: Paging, view: (row: Row) => Item | undefined) =>
      pageOf(table, paging, {
        origin: "",
        rows: (after: string, count) => namesAfter(step, after, count),
        position: (name) => name,
        view: (name) => view(find(step, name) as Row),
      }),

    /** Refuses one more, if as many as the limit meet the condition already. */
    checkRoom(step: Step, limit: LimitName, condition = "1", ...values: string[]): void {
      const { count } = step.sql.one<{ count: number }>(
        `SELECT count(*) AS count FROM ${table} WHERE ${condition}`,
        ...values,
      );
      if (count >= limits[limit])
        refuse(
          "limit_reached",
          `There are ${count} such ${table} already. Delete some.`,
          overLimit(limit),
        );
    },
  };
}
