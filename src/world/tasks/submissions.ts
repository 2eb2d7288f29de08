import type { Step } from "../../kernel/step.ts";
import type { Result } from "../../protocol/records/results.ts";
import type { Subject } from "../../protocol/records/tasks.ts";
import { movedTask, type SubmissionRow } from "../bundles.ts";

export type Gate = "check" | "review" | "approval" | "merge" | "arbitration" | "unsealing";

export interface Pin {
  path: string;
  version: number;
}

/** A result that has passed the mechanical checks. It is a claim until the world accepts it. */
export interface Claim {
  /** A run's has none unless one of its tasks gave it one. */
  result: Result | null;
  /** The drafts that acceptance makes current, one for each path. */
  deliverables: Pin[];
  /** Other drafts of the task that its evidence cites. */
  cited: Pin[];
  /** The versions that its judges are shown. */
  judged: Pin[];
}

export interface Submission {
  round: number;
  attempt: string | null;
  gate: Gate;
  disputed: Gate | null;
  claim: Claim;
}

export function submissionOf(step: Step, task: string, round: number): Submission {
  const query = "SELECT * FROM submissions WHERE task = ? AND round = ?";
  const row =
    step.sql.first<SubmissionRow>(query, task, round) ??
    movedTask(step, task)?.submissions.find((one) => one.round === round);
  if (!row) throw new Error(`${task} has no submission ${round}.`);
  return { ...row, claim: JSON.parse(row.claim) } as Submission;
}

/** What a judge may know of a result: the work and its evidence, and nothing that its author said of it. */
export function workIn({
  result,
  judged,
}: Claim): Pick<Subject, "commit" | "output" | "evidence" | "summary"> {
  const { commit = null, output = null, evidence = [], summary = null } = result ?? {};
  const isAllThereIs = judged.length === 0 && commit === null && output === null;
  return {
    commit,
    output,
    evidence: evidence.map(({ ref, checked }) => ({ ref, checked })),
    summary: isAllThereIs ? summary : null,
  };
}
