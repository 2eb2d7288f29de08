// What must hold under every load. Nothing is judged by how long it took.
import assert from "node:assert/strict";
import type { Client } from "../../src/client/index.ts";
import type { WorldEvent } from "../../src/protocol/records/events.ts";
import { BYSTANDER, type Lapse } from "./bystander.ts";
import type { Work } from "./readings.ts";

export function checkCeilings(most: Work, ceilings: Partial<Work>): void {
  for (const [name, ceiling] of Object.entries(ceilings) as [keyof Work, number][])
    assert(most[name] <= ceiling, `One commit had ${most[name]} ${name}, over ${ceiling}.`);
}

export function landedAmong(log: WorldEvent[], own: WorldEvent[]): number {
  const [first = 0, last = 0] = [own[0]?.seq, own.at(-1)?.seq];
  const { length } = log.filter(
    ({ seq, actorName }) => actorName === BYSTANDER && seq > first && seq < last,
  );
  assert(length > 0, `The bystander wrote nothing between the events ${first} and ${last}.`);
  return length;
}

/** A commit's events share a time. The first that comes after a lease has run out must end it. */
export function checkOnTime(log: WorldEvent[], { attempt, expiresAt }: Lapse): void {
  const end = log.find(({ type, subject }) => type === "attempt.ended" && subject === attempt);
  assert(end, `The attempt ${attempt} never ended.`);
  assert(end.at >= expiresAt, `The attempt ${attempt} ended early.`);
  const overtaking = log.find(({ at }) => at >= expiresAt && at < end.at);
  assert(!overtaking, `The event ${overtaking?.seq} came while ${attempt} was overdue.`);
}

export async function checkSound(admin: Client): Promise<void> {
  for (let cursor: string | undefined, hasMore = true; hasMore; ) {
    const page = await admin.worlds.verify({ cursor });
    assert.deepEqual(page.faults, []);
    ({ cursor, hasMore } = page);
  }
}
