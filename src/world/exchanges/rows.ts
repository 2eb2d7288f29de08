import type { KeptPart, KeptTask, KeptUpdate, Snapshot } from "../../kernel/exchanges.ts";
import { refuse } from "../../kernel/refusal.ts";
import type { Step } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { A2aArtifact, A2aMessage, A2aState, A2aStatus } from "../../protocol/a2a/wire.ts";
import { limits } from "../../protocol/limits.ts";
import type { Outputs } from "../../protocol/records/skills.ts";
import type { PartnerRow } from "../partners/rows.ts";

// An exchange is the outside of a partner's run: what the partner said, and what it was told.
// The run alone decides how the work stands.

export interface ExchangeRow {
  run: string;
  partner: string;
  context: string;
  skill: string;
  state: A2aState;
  status_at: number;
  question: string | null;
  entries: number;
  outputs: string;
}

export interface Chunk {
  artifact: A2aArtifact<KeptPart>;
  append: boolean;
  lastChunk: boolean;
}

export type Entry =
  | { kind: "message"; body: A2aMessage<KeptPart> }
  | { kind: "status"; body: A2aStatus<KeptPart> }
  | { kind: "artifact"; body: Chunk };

type EntryRow = { number: number; kind: Entry["kind"]; body: string };

/** Woken by each entry. */
export const exchangeTopic = (run: string) => `exchange:${run}`;

export const outputsOf = (row: ExchangeRow): Outputs => JSON.parse(row.outputs);

export const findExchange = (step: Step, run: string) =>
  step.sql.first<ExchangeRow>("SELECT * FROM exchanges WHERE run = ?", run);

export const exchangeRow = (step: Step, run: string) =>
  step.sql.one<ExchangeRow>("SELECT * FROM exchanges WHERE run = ?", run);

/** The same words whether it is absent, another partner's, or no partner's. */
export function ownExchange(step: Step, partner: PartnerRow, id: string): ExchangeRow {
  const row = findExchange(step, id);
  return row?.partner === partner.id ? row : refuse("not_found", `You have no task ${quote(id)}.`);
}

export function addEntry(step: Step, { run, partner }: ExchangeRow, entry: Entry): void {
  const counted = "UPDATE exchanges SET entries = entries + 1 WHERE run = ? RETURNING entries";
  const { entries } = step.sql.one<{ entries: number }>(counted, run);
  step.sql.run(
    "INSERT INTO exchange_entries VALUES (?, ?, ?, ?, ?, ?)",
    ...[run, entries, entry.kind, nameOf(entry) ?? null, entry.kind === "message" ? partner : null],
    JSON.stringify(entry.body),
  );
  step.wake(exchangeTopic(run));
}

function nameOf({ kind, body }: Entry): string | undefined {
  if (kind === "artifact") return body.artifact.artifactId;
  return kind === "message" ? body.messageId : body.message?.messageId;
}

const entryOf = ({ kind, body }: EntryRow): Entry => ({ kind, body: JSON.parse(body) });

export function lastStatus(step: Step, run: string): A2aStatus<KeptPart> {
  const query = `SELECT body FROM exchange_entries WHERE run = ? AND kind = 'status'
    ORDER BY number DESC LIMIT 1`;
  return JSON.parse(step.sql.one<EntryRow>(query, run).body);
}

/** The latest messages from either side, oldest first. */
export function historyOf(step: Step, run: string, count: number = limits.a2aHistory) {
  const rows = step.sql.all<EntryRow>(
    `SELECT * FROM exchange_entries WHERE run = ? AND kind != 'artifact' AND name IS NOT NULL
     ORDER BY number DESC LIMIT ?`,
    run,
    Math.min(count, limits.a2aHistory),
  );
  const messageIn = ({ kind, body }: Entry) =>
    kind === "message" ? body : (kind === "status" && body.message) || [];
  return rows.toReversed().map(entryOf).flatMap(messageIn);
}

/** The partner's own messages after its first, the latest first. */
export function laterMessages(step: Step, run: string, count: number): A2aMessage<KeptPart>[] {
  const query = `SELECT body FROM exchange_entries WHERE run = ? AND number > 1 AND kind = 'message'
    ORDER BY number DESC LIMIT ?`;
  return step.sql.all<EntryRow>(query, run, count).map((row) => JSON.parse(row.body));
}

/** Each artifact as it now stands, whole, in the order in which they first left. */
export function artifactsOf(step: Step, run: string): A2aArtifact<KeptPart>[] {
  const rows = step.sql.all<EntryRow>(
    `SELECT body FROM (SELECT min(number) AS first, max(number) AS last FROM exchange_entries
                       WHERE run = ?1 AND kind = 'artifact' GROUP BY name)
     CROSS JOIN exchange_entries ON run = ?1 AND number = last ORDER BY first`,
    run,
  );
  const whole = (part: KeptPart) =>
    "stored" in part ? { ...part, stored: { ...part.stored, offset: 0 } } : part;
  return rows.map((row) => {
    const { artifact }: Chunk = JSON.parse(row.body);
    return { ...artifact, parts: artifact.parts.map(whole) };
  });
}

export function taskOf(step: Step, row: ExchangeRow, historyLength?: number, hasArtifacts = true) {
  const { run: id, context: contextId } = row;
  const task: KeptTask = { id, contextId, status: lastStatus(step, id) };
  if (hasArtifacts) task.artifacts = artifactsOf(step, id);
  if (historyLength !== 0) task.history = historyOf(step, id, historyLength);
  return task;
}

export function snapshotOf(step: Step, run: string, historyLength?: number): Snapshot {
  const row = exchangeRow(step, run);
  return { task: taskOf(step, row, historyLength), seen: row.entries };
}

/** What a stream or a push is to be sent after an entry, each with its own number. */
export function updatesAfter(step: Step, row: ExchangeRow, seen: number, count: number) {
  const rows = step.sql.all<EntryRow>(
    `SELECT * FROM exchange_entries WHERE run = ? AND number > ? AND kind != 'message'
     ORDER BY number LIMIT ?`,
    ...[row.run, seen, count],
  );
  const ofTask = { taskId: row.run, contextId: row.context };
  return rows.map(({ number, kind, body }): { number: number; update: KeptUpdate } => ({
    number,
    update:
      kind === "status"
        ? { statusUpdate: { ...ofTask, status: JSON.parse(body) } }
        : { artifactUpdate: { ...ofTask, ...JSON.parse(body) } },
  }));
}
