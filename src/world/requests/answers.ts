import { clearTimer } from "../../kernel/timers.ts";
import { toMs } from "../../protocol/durations.ts";
import { defaults, limits } from "../../protocol/limits.ts";
import type { Request } from "../../protocol/records/requests.ts";
import { cut } from "../../protocol/text.ts";
import { jsonBytes } from "../../protocol/values.ts";
import type { World } from "../context.ts";
import { actionOf } from "../effects/grants.ts";
import { emit } from "../log/append.ts";
import { type RequestRow, requestsOf } from "../tasks/requests.ts";
import { resultOf, type TaskRow } from "../tasks/rows.ts";
import { lastHolderOf } from "../tasks/views.ts";

export interface Decision {
  outcome: NonNullable<Request["outcome"]>;
  answer: string;
  by: string | null;
  output?: unknown;
}

/** Every request comes with each claim of its task, so a long answer is cut: its own task keeps the whole. */
export function decide(
  world: World,
  run: string,
  request: RequestRow,
  decision: Decision,
): RequestRow {
  const { outcome, answer, by, output = null } = decision;
  const grantMs = toMs(actionOf(world, request.action ?? "")?.expires ?? defaults.grantExpiry);
  emit(world, "request.settled", request.id, { run, data: { task: request.task, outcome } });
  return world.sql.one<RequestRow>(
    `UPDATE requests SET outcome = ?, answer = ?, output = ?, answered_by = ?, expires_at = ?
     WHERE task = ? AND number = ? RETURNING *`,
    outcome,
    cut(answer, limits.noteChars),
    jsonBytes(output) <= limits.effectBytes ? JSON.stringify(output) : null,
    by,
    outcome === "approved" ? world.now + grantMs : request.expires_at,
    request.task,
    request.number,
  );
}

/** Records how a question or approval ended. Its asker wakes as any parent does, and so only once. */
export function hearAnswer(world: World, errand: TaskRow): void {
  if (errand.errand !== "request" || errand.parent === null) return;
  clearTimer(world, "escalate", errand.id);
  const request = requestsOf(world, errand.parent).find((one) => one.errand === errand.id);
  if (request) decide(world, errand.run, request, decisionOf(world, errand));
}

function decisionOf(world: World, errand: TaskRow): Decision {
  const result = resultOf(world, errand.id);
  if (!result) {
    if (errand.stop_reason === "deadline")
      return { outcome: "expired", answer: "Nobody answered in time.", by: null };
    return {
      outcome: "refused",
      answer: `It ended as ${errand.state}, unanswered: ${errand.stop_detail}`,
      by: null,
    };
  }
  const outcomes = { approve: "approved", reject: "refused" } as const;
  const outcome = result.verdict ? outcomes[result.verdict] : "answered";
  return {
    outcome,
    answer: result.summary,
    output: result.output,
    by: lastHolderOf(world, errand.id),
  };
}
