import type { ModelMessage } from "ai";
import type { MemberCredential } from "../../kernel/credentials.ts";
import { refuse } from "../../kernel/refusal.ts";
import type { Step } from "../../kernel/step.ts";
import { clearTimer, setTimer } from "../../kernel/timers.ts";
import type { Trace } from "../../protocol/traces.ts";
import type { RemoteTool } from "./remote.ts";
import type { ToolCall } from "./replies.ts";

/** The timer of the next turn, and the topic that it wakes. */
export const TURN = "turn";

/** A turn that was lost with the object is taken again after this long. */
const RECOVERY_MS = 15_000;

/** A hosted agent's work on one attempt. */
export interface Shift {
  attempt: string;
  task: string;
  leaseMs: number;
  trace?: Trace | undefined;
  /** The step of the trajectory at which the conversation starts; null until it has. */
  from: number | null;
  /** The conversation's size. */
  tokens: number;
  /** Whose replies it holds, once it has any. */
  model?: string;
  usage: { steps: number; tokens: number; inputTokens: number; outputTokens: number };
  /** The last reply's calls that have no result yet. `isSent` is set before a remote one goes out. */
  calls: (ToolCall & { key: string; isSent?: boolean })[];
  remoteTools: RemoteTool[];
  /** Replies in a row with no call. */
  silences: number;
  /** Model calls in a row that failed, and when to make the next. */
  failures: number;
  retryAt: number;
}

export interface LoopState {
  credential: MemberCredential;
  summonses: number;
  claims: number;
  broken: number;
  shift: Shift | null;
}

/** Summonses may overtake each other, so the newer credential is kept. */
export function takeSummons(step: Step, credential: MemberCredential): void {
  if (step.sql.first("SELECT 1 FROM agent WHERE erased")) return;
  step.sql.run(
    `INSERT INTO hosted (only, credential) VALUES (1, ?1) ON CONFLICT DO UPDATE SET
       credential = iif(credential ->> 'generation' > ?2, credential, ?1), summonses = summonses + 1, broken = 0`,
    ...[JSON.stringify(credential), credential.generation],
  );
  setTimer(step, TURN, "", step.now);
}

export function beginTurn(step: Step): void {
  setTimer(step, TURN, "", step.now + RECOVERY_MS);
  step.wake(TURN);
}

function stillHosted<Row>(row: Row | undefined): Row {
  return row ?? refuse("token_revoked", "This token's member is retired.");
}

/** The turn counts as broken until it has ended. */
export function openTurn(step: Step): LoopState {
  type Row = Omit<LoopState, "credential" | "shift"> & { credential: string; shift: string | null };
  const row = stillHosted(step.sql.first<Row>("UPDATE hosted SET broken = broken + 1 RETURNING *"));
  return { ...row, credential: JSON.parse(row.credential), shift: JSON.parse(row.shift ?? "null") };
}

/** With no time for the next turn, there is none until a summons, unless one has come meanwhile. */
export function closeTurn(
  step: Step,
  opened: LoopState,
  next: number | null,
  isWhole: boolean,
): void {
  const query = "UPDATE hosted SET broken = iif(?, 0, broken) RETURNING summonses";
  const row = step.sql.first<{ summonses: number }>(query, Number(isWhole));
  const at = row && row.summonses !== opened.summonses ? step.now : next;
  if (!row || at === null) clearTimer(step, TURN, "");
  else setTimer(step, TURN, "", at);
}

export function saveShift(step: Step, shift: Shift | null): void {
  const query = "UPDATE hosted SET shift = ? RETURNING 1";
  stillHosted(step.sql.first(query, shift && JSON.stringify(shift)));
}

export function countClaim(step: Step): void {
  step.sql.run("UPDATE hosted SET claims = claims + 1");
}

export function conversationOf(step: Step, { from, attempt }: Shift): ModelMessage[] {
  const query = `SELECT type, content FROM steps WHERE seq >= ? AND attempt = ?
    AND type IN ('user', 'assistant', 'tool') ORDER BY seq`;
  return step.sql
    .all<{ type: ModelMessage["role"]; content: string }>(query, from, attempt)
    .map(({ type, content }) => ({ role: type, content: JSON.parse(content) }));
}

export function endTurns(step: Step): void {
  step.sql.run("DELETE FROM hosted");
  clearTimer(step, TURN, "");
}
