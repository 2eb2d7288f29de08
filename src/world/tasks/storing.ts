import { refuseField } from "../../kernel/refusal.ts";
import { toMs } from "../../protocol/durations.ts";
import { foldName } from "../../protocol/names.ts";
import { reservePaths } from "../artifacts/task-paths.ts";
import { openAccounts } from "../budgets/accounts.ts";
import type { World } from "../context.ts";
import { sealOf, stillSealed, storedSeal } from "../seals.ts";
import { emitOn } from "./announcing.ts";
import { recount } from "./counts.ts";
import { type Draft, deadlineOf } from "./drafts.ts";
import { type Edge, storeEdges } from "./edges.ts";
import { lineageOf } from "./lineage.ts";
import { callForTakers, offerOf, queueOf } from "./queues.ts";
import { originOf, type Policy, type TaskRow, type Texts, taskRow } from "./rows.ts";
import { addSeat } from "./seats.ts";

type NewRow = TaskRow & Texts & { folded_key: string; due_at: number | null };

/** What nothing has yet happened to. */
const UNTOUCHED = {
  ...{ open_children: 0, children: 0, paused: 0, queued: 0, rejections: 0, steps: 0 },
  ...{ same_errors: 0, attempts: 0, failures: 0, lost_leases: 0, attempt: null, held: null },
  ...{ not_before: null, block_reason: null, block_detail: null, error_print: null },
  ...{ stop_state: null, stop_reason: null, stop_detail: null, stop_by: null, stop_at: null },
  ...{ replaced_by: null, ended_at: null, gaps: null, result: null, bundle: null },
};

/** The seq of the next task, and so of its run if it is a root. Only `storeTask` adds tasks. */
export function nextTask({ sql }: World): { seq: number } {
  const query = "SELECT coalesce(max(seq), 0) + 1 AS seq FROM tasks";
  return sql.tracked("next task", () => sql.one(query));
}

/** Stores a task below `parent`, or as the root of a run. The caller counts it into its parent. */
export function storeTask(
  world: World,
  draft: Draft,
  id: string,
  parent: TaskRow | undefined,
  edges: Edge[],
): void {
  const { kind, address, contract = {}, at, cloneOf } = draft;
  if (!parent && (draft.onFailure === "replan" || draft.onFailure === "failParent")) {
    refuseField("unacceptable", `${at}onFailure`, "needs a parent; put the task in a plan");
  }
  if (!parent && draft.blind) {
    refuseField(
      "unacceptable",
      `${at}blind`,
      "needs siblings; put the tasks in a plan, or give a parent",
    );
  }
  const seal = [...(parent ? sealOf(parent) : []), ...(draft.blind ? [id] : [])];
  if (kind === "room" && stillSealed(world, seal).length > 0)
    refuseField("sealed", `${at}room`, "cannot be within blind work; put it after the seats");
  const run = parent?.run ?? id;
  const key = draft.key ?? id;
  const deadline = draft.deadline === undefined ? null : deadlineOf(world, draft.deadline, at);
  const openEdges = edges.filter((edge) => edge.open).length;
  const state =
    kind === "group" || openEdges > 0 || edges.some((edge) => edge.unmet) ? "waiting" : "ready";
  const isBudgeted = draft.budget !== undefined || parent?.budgeted === 1;
  const mayUseReserve = Boolean(draft.isRecovery || draft.errand || cloneOf);
  const policy = JSON.stringify(policyIn(draft));
  const [needs, errand] = [draft.needs ?? null, draft.errand ?? null];
  const offer = state === "ready" ? offerOf(world, { needs, errand, policy, deadline }) : undefined;

  const { seq } = nextTask(world);
  world.sql.insert("tasks", {
    seq,
    id,
    run,
    parent: parent?.id ?? null,
    depth: parent ? parent.depth + 1 : 0,
    key,
    folded_key: foldName(key),
    kind,
    state,
    queue: queueOf({ kind, ...address }),
    role: address.role,
    skill: address.skill,
    assignee: address.assignee,
    needs,
    runs_as: draft.runsAs === undefined ? (parent?.runs_as ?? null) : draft.runsAs,
    errand,
    seal: storedSeal(seal),
    optional: Number(isOptional(draft)),
    budgeted: Number(isBudgeted),
    may_use_reserve: Number(mayUseReserve),
    concurrency_key: draft.concurrencyKey === undefined ? null : foldName(draft.concurrencyKey),
    priority: draft.priority,
    lease_ms: toMs(draft.lease),
    max_attempts: draft.maxAttempts,
    backoff_ms: toMs(draft.backoff),
    deadline,
    open_dependencies: openEdges,
    unclaimed_at: offer?.unclaimed_at ?? null,
    offered_by: offer?.offered_by ?? null,
    due_at: offer?.due_at ?? deadline,
    submission: draft.submission ?? null,
    origin: cloneOf ? originOf(cloneOf) : (draft.origin ?? null),
    retry_of: cloneOf?.id ?? null,
    created_by: cloneOf?.created_by ?? world.agency.actor,
    created_at: world.now,
    policy,
    advice: draft.advice ?? null,
    title: draft.title,
    contract: JSON.stringify(contract),
    description: draft.description ?? null,
    input: JSON.stringify(draft.input) ?? null,
    ...UNTOUCHED,
  } satisfies NewRow);
  nextTask(world).seq = seq + 1;
  storeEdges(world, id, edges);
  reservePaths(world, id, contract.artifacts ?? []);
  if (draft.budget || draft.reserve) {
    openAccounts(world, id, draft, parent ? lineageOf(world, parent).map((one) => one.id) : [], at);
  }
  if (kind === "group") return;
  const task = taskRow(world, id);
  recount(world, task, null, state);
  if (draft.blind) addSeat(world, task, draft);
  emitOn(world, task, "task.created", { kind, parent: task.parent, state });
  if (state === "ready") callForTakers(world, task);
}

export function isOptional({ optional, onFailure }: Draft): boolean {
  return optional ?? onFailure === "skip";
}

function policyIn(draft: Draft): Policy {
  const { onFailure, replacement, guards, preempt, concurrencyKey, budget, reserve } = draft;
  const { blind, strict, dispute, paths, repository, room } = draft;
  return {
    onFailure,
    replacement,
    guards,
    preempt,
    concurrencyKey,
    paths,
    repository,
    budget,
    reserve,
    blind,
    strict,
    nature: draft.nature,
    quorum: draft.quorum,
    topology: draft.topology,
    dispute,
    room,
  };
}
