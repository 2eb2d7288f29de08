import { toTime } from "../protocol/durations.ts";
import { limits } from "../protocol/limits.ts";
import type { Call } from "./call.ts";
import { refuse } from "./refusal.ts";
import type { Step } from "./step.ts";

interface FirstCall {
  seq: number;
  operation: string;
  fingerprint: string;
  answer: string;
  at: number;
}

/** Woken when a key gets its answer, which a repeat that is waiting must then be given. */
export function keyTopics(caller: string, { idempotency }: Call): string[] {
  return idempotency ? [`idempotency:${caller}:${idempotency.key}`] : [];
}

/** The answer that the call's key first got, if the key is known. */
export function replay(step: Step, caller: string, call: Call): { output: unknown } | undefined {
  if (!call.idempotency) return undefined;
  const { key, fingerprint } = call.idempotency;
  const first = step.sql.first<FirstCall>(
    "SELECT seq, operation, fingerprint, answer, at FROM idempotency WHERE caller = ? AND key = ?",
    caller,
    key,
  );
  if (!first) return undefined;
  if (first.at <= step.now - limits.idempotencyMs) {
    step.sql.run("DELETE FROM idempotency WHERE seq = ?", first.seq);
    return undefined;
  }
  if (fingerprint === undefined) return { output: null };

  const output = JSON.parse(first.answer);
  if (fingerprint === first.fingerprint) return { output };
  const id: string | undefined = output.id ?? output.ref ?? output.attempt?.id;
  const at = toTime(first.at);
  refuse(
    "idempotency_mismatch",
    `This Idempotency-Key was first used at ${at} for another request: ${first.operation}` +
      `${id ? `, which gave ${id}` : ""}. Send that request again unchanged, or use a new key.`,
    { first: { operation: first.operation, at, id } },
  );
}

export function remember(step: Step, caller: string, call: Call, output: unknown): void {
  if (call.idempotency?.fingerprint === undefined) return;
  // Each record clears away two old ones, so expiry needs no alarm.
  if (oldest(step).at <= step.now - limits.idempotencyMs) forgetExpired(step, 2);
  step.sql.run(
    `INSERT INTO idempotency (caller, key, operation, fingerprint, at, answer)
     VALUES (?, ?, ?, ?, ?, ?)`,
    caller,
    call.idempotency.key,
    call.operation,
    call.idempotency.fingerprint,
    step.now,
    JSON.stringify(output),
  );
  for (const topic of keyTopics(caller, call)) step.wake(topic);
}

/** No later than the oldest record. */
const oldest = (step: Step) => step.sql.tracked("oldest answer", () => ({ at: oldestAt(step) }));

function oldestAt({ sql, now }: Step): number {
  return sql.first<{ at: number }>("SELECT at FROM idempotency ORDER BY seq LIMIT 1")?.at ?? now;
}

/** Deletes those of the `count` oldest records that no repeat can be given any more. */
export function forgetExpired(step: Step, count: number): void {
  step.sql.run(
    "DELETE FROM idempotency WHERE seq IN (SELECT seq FROM idempotency ORDER BY seq LIMIT +?) AND at <= ?",
    count,
    step.now - limits.idempotencyMs,
  );
  oldest(step).at = oldestAt(step);
}
