import { limits } from "../protocol/limits.ts";
import { backoffMs } from "./backoff.ts";
import type { Message } from "./messages.ts";
import type { Sql } from "./sql.ts";
import type { Step } from "./step.ts";

/** A delivery that has not ended by now, or was lost with the object, is made again. */
export const DELIVERY_LEASE_MS = 30_000;

export interface Delivery {
  id: number;
  destination: string;
  cause: string;
  message: string;
  tries: number;
}

/** Records an effect on another object or on R2. It is delivered at least once after the commit. */
export function post(step: Step, destination: string, message: Message, cause: string): void {
  step.sql.run(
    "INSERT INTO outbox (destination, cause, message, due_at) VALUES (?, ?, ?, ?)",
    destination,
    cause,
    JSON.stringify(message),
    step.now,
  );
}

/** Woken whenever a row with this cause is delivered. */
export const deliveryTopic = (cause: string) => `outbox:${cause}`;

/** Whether every row with this cause has arrived. A row that was given up on has not. */
export function isDelivered(sql: Sql, cause: string): boolean {
  return sql.first("SELECT 1 FROM outbox WHERE cause = ? LIMIT 1", cause) === undefined;
}

/** Starts again on the rows with this cause that were given up on. */
export function postAgain(step: Step, cause: string): void {
  const query = "UPDATE outbox SET tries = 0, due_at = ? WHERE cause = ? AND due_at IS NULL";
  step.sql.run(query, step.now, cause);
}

/** Leases the longest-due row that is not bound for one of the busy destinations. */
export function leaseDelivery(step: Step, busy: string[]): Delivery | undefined {
  return step.sql.first<Delivery>(
    `UPDATE outbox SET due_at = ?, tries = tries + 1
     WHERE id = (SELECT id FROM outbox
                 WHERE due_at <= ? AND destination NOT IN (SELECT value FROM json_each(?))
                 ORDER BY due_at, id LIMIT 1)
     RETURNING id, destination, cause, message, tries`,
    step.now + DELIVERY_LEASE_MS,
    step.now,
    JSON.stringify(busy),
  );
}

export function markDelivered(step: Step, delivery: Delivery): void {
  step.sql.run("DELETE FROM outbox WHERE id = ?", delivery.id);
  step.wake(deliveryTopic(delivery.cause));
}

/** Backs off. After the last try the row stays, with its error and no due time. */
export function markUndelivered(step: Step, delivery: Delivery, error: string): void {
  const isLast = delivery.tries >= limits.deliveryTries;
  if (isLast) console.error(`Gave up delivering to ${delivery.destination}: ${error}`);
  const dueAt = isLast ? null : step.now + backoffMs(delivery.tries);
  step.sql.run("UPDATE outbox SET due_at = ?, error = ? WHERE id = ?", dueAt, error, delivery.id);
}

export function nextDeliveryAfter(sql: Sql, after: number): number | null {
  const query = "SELECT min(due_at) AS at FROM outbox WHERE due_at > ?";
  return sql.one<{ at: number | null }>(query, after).at;
}
