import { refuseField } from "../../kernel/refusal.ts";
import type { SqlValue } from "../../kernel/sql.ts";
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
import { originOf, type Policy, type TaskRow, taskRow } from "./rows.ts";
import { addSeat } from "./seats.ts";

const INSERT = `INSERT INTO tasks (id, run, parent, depth, key, folded_key, kind, state,
    queue, role, skill, assignee, needs, runs_as, errand, submission,
    optional, budgeted, may_use_reserve, concurrency_key, priority, lease_ms, max_attempts, backoff_ms,
    deadline, open_dependencies, open_children, origin, retry_of, created_by, created_at,
    policy, advice, title, contract, description, input, seal, unclaimed_at, offered_by, due_at)
  VALUES (${Array(41).fill("?").join(", ")})`;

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

  const values: (SqlValue | undefined)[] = [
    ...[id, run, parent?.id, parent ? parent.depth + 1 : 0, key, foldName(key), kind, state],
    ...[queueOf({ kind, ...address }), address.role, address.skill, address.assignee, needs],
    ...[draft.runsAs === undefined ? parent?.runs_as : draft.runsAs, errand, draft.submission],
    ...[Number(isOptional(draft)), Number(isBudgeted), Number(mayUseReserve)],
    ...[draft.concurrencyKey && foldName(draft.concurrencyKey), draft.priority, toMs(draft.lease)],
    ...[draft.maxAttempts, toMs(draft.backoff), deadline, openEdges, 0],
    ...[cloneOf ? originOf(cloneOf) : draft.origin, cloneOf?.id],
    ...[cloneOf?.created_by ?? world.agency.actor, world.now],
    ...[policy, draft.advice, draft.title, JSON.stringify(contract)],
    ...[draft.description, JSON.stringify(draft.input), storedSeal(seal)],
    ...[offer?.unclaimed_at, offer?.offered_by, offer?.due_at ?? deadline],
  ];
  world.sql.run(INSERT, ...values.map((value) => value ?? null));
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
