import { expect } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { queryIn, ringDue, skip } from "../harness.ts";

/** A charter under which a task can stay ready from one day to the next. */
export const PATIENT = { guards: { unclaimedFor: "5d" } };

/** Moves the clock to the start of next month, so that no test meets the end of a period by chance. */
export function startOfMonth(): string {
  const now = new Date(Date.now());
  const start = Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1);
  skip(`${start - now.getTime()}ms`);
  return new Date(start).toISOString().slice(0, 7);
}

export async function delivered(stub) {
  await expect.poll(() => queryIn(stub, "SELECT 1 FROM outbox"), { interval: 5 }).toEqual([]);
}

/** Lets the time pass after which the tenant collects its worlds' usage. */
export async function collect(tenant, worlds) {
  for (const stub of worlds) await delivered(stub);
  skip(`${limits.usageLagMs}ms`);
  await ringDue(tenant.stub);
  await delivered(tenant.stub);
}

/** Has a world fail whatever it is asked, until the function that this gives is called. */
export async function breakDown(stub, table = "world") {
  // A changed row is what tells the object to read afresh.
  const rename = async (from, to) => {
    await queryIn(stub, `ALTER TABLE ${from} RENAME TO ${to}`);
    await queryIn(stub, "UPDATE migrations SET applied = applied");
  };
  await rename(table, "broken");
  return () => rename("broken", table);
}
