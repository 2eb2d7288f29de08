import type { Output } from "../../client/index.ts";
import { note } from "../terminal/output.ts";
import { printTable } from "../terminal/tables.ts";

const AMOUNTS = ["runs", "tasks", "attempts", "events", "storedBytes", "reported"];

export function printStatement({ period, upTo, days, ...total }: Output<"usage.get">): void {
  const rows = days.filter(({ day }) => day !== period).map((one) => ({ ...one, period: one.day }));
  printTable([...rows, { period, ...total }], ["period", ...AMOUNTS]);
  note(`Counted up to ${upTo}.`, "dim");
}

export function printWorldsUsage({ items }: Output<"usage.list">): void {
  printTable(items, ["name", ...AMOUNTS, "deletedAt"]);
}
