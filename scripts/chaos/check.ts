import type { History, Logged, Reading, Stored, Write } from "./history.ts";

/** Each place where the clients' histories and what the server kept cannot both be true. */
export function anomalies({ writes, stored, counters, log, readings }: History): string[] {
  return [
    ...ofWrites(writes, stored),
    ...writes.flatMap(ofRepeats),
    ...Object.entries(counters).flatMap(([key, counts]) => ofCounter(key, counts)),
    ...ofLog(log),
    ...ofAttempts(log),
    ...readings.flatMap((reading) => [...ofReading(reading, log)]),
  ];
}

/** A claim is known only by the attempt that it made. */
const nameOf = ({ kind, mark, receipt }: Stored | Write) =>
  `${kind} ${kind === "claim" ? (receipt ?? mark) : mark}`;

function* ofWrites(writes: Write[], stored: Stored[]): Generator<string> {
  const found = Map.groupBy(stored, nameOf);
  for (const write of writes) {
    const name = nameOf(write);
    const receipts = (found.get(name) ?? []).map(({ receipt }) => receipt);
    found.delete(name);
    if (receipts.length > 1) yield `G2: ${name} was applied ${receipts.length} times: ${receipts}.`;
    if (write.outcome === "refused" && receipts.length > 0)
      yield `G1: ${name} was refused, and is there as ${receipts}.`;
    if (write.outcome !== "acknowledged") continue;
    if (receipts.length === 0) yield `G1: ${name} was acknowledged, and is lost.`;
    else if (!receipts.some((receipt) => receipt === write.receipt))
      yield `G1: ${name} was acknowledged as ${write.receipt}, and is there as ${receipts}.`;
  }
  for (const name of found.keys()) yield `G2: ${name} is there, and no client knows of it.`;
}

function ofRepeats({ kind, mark, receipt, repeats }: Write): string[] {
  return repeats
    .filter((repeat) => repeat.receipt !== receipt)
    .map((repeat) => `G2: ${kind} ${mark} was answered ${receipt}, and then ${repeat.receipt}.`);
}

/** Each write adds one to the count that it read, so a count is its version. */
function ofCounter(key: string, counts: number[]): string[] {
  const index = counts.findIndex((count, at) => count !== at + 1);
  return index < 0 ? [] : [`G8: version ${index + 1} of ${key} counts ${counts[index]}.`];
}

/** A tenant key sees every event, so its log has no gaps. */
function ofLog(log: Logged[]): string[] {
  const index = log.findIndex(({ seq }, at) => seq !== at + 1);
  return index < 0 ? [] : [`G7: the log has event ${log[index]?.seq} in place ${index + 1}.`];
}

function* ofAttempts(log: Logged[]): Generator<string> {
  const holders = new Map<unknown, unknown>();
  const completed = new Set<string>();
  for (const { seq, type, subject: task, data } of log) {
    if (type === "attempt.ended" && holders.get(data.task) === task) holders.delete(data.task);
    if (type === "task.claimed") {
      if (holders.has(task)) yield `G3: ${task} was claimed at event ${seq} while it was held.`;
      holders.set(task, data.attempt);
    }
    if (type === "task.completed") {
      if (completed.has(task)) yield `G3: ${task} had a second result accepted at event ${seq}.`;
      else if (holders.get(task) !== data.attempt)
        yield `G3: ${task} took a result from an attempt that did not hold it, at event ${seq}.`;
      completed.add(task);
    }
  }
}

const contentOf = ({ type, subject, at, data }: Logged) =>
  JSON.stringify([type, subject, at, data]);

/** The log goes on after it is read back, as leases run out, so a reader may be ahead of it. */
function* ofReading({ way, events }: Reading, log: Logged[]): Generator<string> {
  const kept = new Map(log.map((event) => [event.seq, contentOf(event)]));
  const seen = new Set<number>();
  let last = 0;
  for (const event of events) {
    const { seq } = event;
    if (seen.has(seq)) yield `G7: the ${way} reader got event ${seq} again.`;
    else if (seq < last) yield `G7: the ${way} reader got event ${seq} after ${last}.`;
    if (kept.has(seq) && kept.get(seq) !== contentOf(event))
      yield `G7: the ${way} reader got an event ${seq} that is not the log's.`;
    seen.add(seq);
    last = Math.max(last, seq);
  }
  const missed = log.filter(({ seq }) => !seen.has(seq));
  if (missed.length > 0)
    yield `G7: the ${way} reader missed ${missed.length} events, from ${missed[0]?.seq}.`;
}
