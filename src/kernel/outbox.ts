import { limits } from "../protocol/limits.ts";
import { backoffMs } from "./backoff.ts";
import type { Message } from "./messages.ts";
import type { Sql } from "./sql.ts";
import type { Step } from "./step.ts";

/** A delivery that has not ended by now, or was lost with the object, is made again. */
export const DELIVERY_LEASE_MS = 30_000;

/** Webhooks, pushes and remote agents' cancels go outside. All else stays inside the service. */
export const LANES = ["inside", "outside"] as const;
export type Lane = (typeof LANES)[number];
export const LANE = "iif(message ->> 'type' IN ('webhook', 'push', 'cancel'), 'outside', 'inside')";

export interface Delivery {
  id: number;
  lane: Lane;
  destination: string;
  cause: string;
  message: string;
  tries: number;
}

/** Records an effect on another object, on R2 or outside. It is delivered at least once after the commit. */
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

/** Leases the longest-due row in one of the lanes that is not bound for one of the busy destinations. */
export function leaseDelivery(step: Step, lanes: Lane[], busy: string[]): Delivery | undefined {
  return step.sql.first<Delivery>(
    `UPDATE outbox SET due_at = ?, tries = tries + 1
     WHERE id = (SELECT id FROM outbox
                 WHERE due_at <= ? AND destination NOT IN (SELECT value FROM json_each(?))
                   AND ${LANE} IN (SELECT value FROM json_each(?))
                 ORDER BY due_at, id LIMIT 1)
     RETURNING id, ${LANE} AS lane, destination, cause, message, tries`,
    step.now + DELIVERY_LEASE_MS,
    step.now,
    JSON.stringify(busy),
    JSON.stringify(lanes),
  );
}

/** A row that was deleted while in flight may have left its id to another, even of the same cause. */
const SAME_ROW = "id = ? AND cause = ? AND destination = ? AND message = ?";
const marksOf = ({ id, cause, destination, message }: Delivery) => [
  id,
  cause,
  destination,
  message,
];

export function markDelivered(step: Step, delivery: Delivery): Outcome {
  step.sql.run(`DELETE FROM outbox WHERE ${SAME_ROW}`, ...marksOf(delivery));
  step.wake(deliveryTopic(delivery.cause));
  return "delivered";
}

/** A failure of which more is known than its words. */
export class Undelivered extends Error {
  /** The destination will never take anything again. */
  isGone = false;
  /** Set if the whole destination is to be left alone: for this long, or else for the row's back-off. */
  restMs: number | undefined;
}

/** No failure, and so no try: the row is to be delivered again after a while. */
export class NotNow extends Error {
  readonly afterMs: number;

  constructor(afterMs: number) {
    super("Not now.");
    this.afterMs = afterMs;
  }
}

export type Outcome = "delivered" | "retrying" | "failed" | "gone";

/** Backs off. After the last try the row stays, with its error and no due time. */
export function markUndelivered(step: Step, delivery: Delivery, failure: unknown): Outcome {
  const { cause, destination, tries } = delivery;
  if (failure instanceof NotNow) {
    const query = `UPDATE outbox SET due_at = ?, tries = 0 WHERE ${SAME_ROW}`;
    step.sql.run(query, step.now + failure.afterMs, ...marksOf(delivery));
    return "retrying";
  }
  const error = (failure instanceof Error ? failure.message : String(failure)).slice(0, 500);
  const { isGone = false, restMs } = failure instanceof Undelivered ? failure : {};
  const isLast = isGone || tries >= limits.deliveryTries;
  const dueAt = step.now + Math.max(backoffMs(tries), restMs ?? 0);
  step.sql.run(
    `UPDATE outbox SET due_at = ?, rest_until = ?, error = ? WHERE ${SAME_ROW}`,
    isLast ? null : dueAt,
    restMs ? step.now + restMs : null,
    error,
    ...marksOf(delivery),
  );
  if (isLast) return isGone ? "gone" : "failed";
  if (restMs !== undefined) {
    const query =
      "UPDATE outbox SET due_at = ?1 WHERE cause = ?2 AND destination = ?3 AND due_at < ?1";
    step.sql.run(query, dueAt, cause, destination);
  }
  return "retrying";
}

/** Holds newer rows with this cause back for as long as their destination has asked to be left alone. */
export function keepRest(step: Step, cause: string): void {
  const { until } = step.sql.one<{ until: number | null }>(
    "SELECT max(rest_until) AS until FROM outbox WHERE cause = ?",
    cause,
  );
  step.sql.run("UPDATE outbox SET due_at = ?1 WHERE cause = ?2 AND due_at < ?1", until, cause);
}

export function nextDeliveryAfter(sql: Sql, after: number): number | null {
  const query = "SELECT min(due_at) AS at FROM outbox WHERE due_at > ?";
  return sql.one<{ at: number | null }>(query, after).at;
}
