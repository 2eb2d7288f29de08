import type { Call } from "../kernel/call.ts";
import { refuse } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import type { OperationName } from "../protocol/catalogue.ts";
import type { Caller } from "./context.ts";

// A partner's words may turn whoever works for it, so a caller in a partner's run is confined to
// that run. A run and its retries count as one, under the id of the first.

/** All that a confined caller may call. List an operation only once its rule keeps within the run. */
const OPEN = new Set<OperationName>([
  ...(["me.get", "tools.list", "tools.call", "brief.get", "claims.create"] as const),
  ...(["runs.get", "runs.list", "runs.topology", "runs.report"] as const),
  ...(["tasks.get", "tasks.list", "tasks.dependencies", "tasks.children"] as const),
  ...(["tasks.attempts", "tasks.why", "tasks.reads", "tasks.create", "tasks.link"] as const),
  ...(["tasks.answer", "tasks.cancel", "tasks.retry", "tasks.pause", "tasks.resume"] as const),
  ...(["tasks.reassign", "tasks.unblock", "tasks.reaffirm", "agents.cancel"] as const),
  ...(["attempts.heartbeat", "attempts.submit", "attempts.fail", "attempts.release"] as const),
  ...(["attempts.delegate", "attempts.spawn", "attempts.handoff"] as const),
  ...(["attempts.ask", "attempts.request", "logs.append", "logs.list"] as const),
  ...(["effects.begin", "effects.confirm", "effects.list"] as const),
  ...(["artifacts.put", "artifacts.get", "artifacts.list", "artifacts.versions"] as const),
  ...(["state.set", "state.get", "state.delete", "state.commit"] as const),
  ...(["state.list", "state.history", "mounts.list", "exchanges.get"] as const),
  ...(["findings.create", "findings.get", "findings.list", "findings.publish"] as const),
  ...(["findings.cite", "findings.verify", "findings.accept", "findings.reject"] as const),
  ...(["disputes.create", "disputes.get", "disputes.list", "disputes.settle"] as const),
  ...(["messages.send", "messages.get", "messages.inbox", "messages.ack"] as const),
  ...(["rooms.create", "rooms.get", "rooms.list", "rooms.say", "rooms.messages"] as const),
  ...(["rooms.close", "rooms.add", "rooms.remove"] as const),
  ...(["records.search", "records.provenance", "events.list", "tickets.create"] as const),
  ...(["trajectory.append", "checkpoints.create", "checkpoints.list", "calls.batch"] as const),
]);

/** What one is confined to that works for several partners at once. No record is its own. */
export const NO_RUN = "none";

export function isOpenTo({ confinedTo }: Caller, operation: OperationName): boolean {
  return confinedTo === undefined || OPEN.has(operation);
}

/** Refuses a confined caller something that would reach beyond its run. */
export function checkUnconfined({ confinedTo }: Caller, what: string, instead?: string): void {
  if (confinedTo === undefined) return;
  const detail = `This work is for an outside partner and stays within its run, so you may not ${what}.`;
  refuse("not_permitted", instead ? `${detail} ${instead}` : detail, { confined: true });
}

export function checkOpenTo(caller: Caller, { operation, rule }: Call): void {
  if (!isOpenTo(caller, operation)) checkUnconfined(caller, `call ${operation}`);
  if (rule === "pass.issue" && operation.startsWith("artifacts."))
    checkUnconfined(caller, "use scratch/, which outlives it", "Use shared/.");
  if (operation === "claims.create" && caller.attempt) checkUnconfined(caller, "claim other work");
}

/** In a query, the partner's run that has the task whose id is `task`, if a partner's has. */
export const partnerRunQuery = (task: string) =>
  `SELECT coalesce(root.origin, root.id) AS run FROM tasks AS own
   CROSS JOIN tasks AS root ON root.id = own.run
   CROSS JOIN runs ON runs.seq = root.seq AND partner IS NOT NULL WHERE own.id = ${task}`;

/** The partner's run that a task or a run is part of, if it is a partner's. */
export function partnerRunOf(step: Step, id: string): string | undefined {
  return step.sql.first<{ run: string }>(partnerRunQuery("?"), id)?.run;
}

export function partnerRunOfScope(step: Step, scope: string): string | undefined {
  const id = /^(?:run|task|about):(.+)/.exec(scope)?.[1];
  return id === undefined ? undefined : partnerRunOf(step, id);
}

/** Whether the words of one task may stand in a text that is kept on another. */
export function mayNameTo(step: Step, named: string, told: string): boolean {
  const run = partnerRunOf(step, told);
  return run === undefined || run === partnerRunOf(step, named);
}

/** A member by its own token, as confined by the attempts that it holds in partners' runs. */
export function confinedByWork<Who extends Caller>(step: Step, caller: Who): Who {
  if (caller.kind === "tenant" || caller.attempt || caller.confinedTo) return caller;
  const held = step.sql.all<{ run: string | null }>(
    `SELECT DISTINCT (${partnerRunQuery("attempts.task")}) AS run
     FROM attempts WHERE executor = ? AND attempts.ended_at IS NULL`,
    caller.id,
  );
  const [run, other] = held.flatMap((one) => one.run ?? []);
  return run === undefined ? caller : { ...caller, confinedTo: other ? NO_RUN : run };
}
