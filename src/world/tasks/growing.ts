import { overLimit, refuse, refuseField, refuseFields } from "../../kernel/refusal.ts";
import { quote, suggest } from "../../kernel/suggestions.ts";
import { limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import type { Fault } from "../../protocol/refusals.ts";
import { asWorld, type World } from "../context.ts";
import { sealOf } from "../seals.ts";
import { unmet } from "./cascades.ts";
import { findCycle, refuseCycle } from "./cycles.ts";
import type { Draft } from "./drafts.ts";
import {
  checkAcyclic,
  checkReachable,
  countEdgesIn,
  distinctEdges,
  type Edge,
  edgeTo,
  taskByIdOrKey,
  taskByKey,
} from "./edges.ts";
import { shortOfQuorum } from "./quorums.ts";
import { type TaskRow, taskRow } from "./rows.ts";
import { changeRun, namedRun } from "./run-rows.ts";
import { settleUnlessHeld } from "./states.ts";
import { stop } from "./stopping.ts";
import { isOptional, storeTask } from "./storing.ts";

export interface Added {
  id: string;
  draft: Draft;
  edges: Edge[];
}

const edgesField = (draft: Draft | undefined) => `${draft?.entryAt ?? draft?.at}dependsOn`;

/** Adds tasks below a parent, all or none. They may depend on each other, and on the run's tasks. */
export function addTasks(world: World, parent: TaskRow, drafts: Draft[]): Added[] {
  if (drafts.length === 0) return [];
  countIn(world, parent, drafts.length);
  const added = link(world, parent, drafts);
  countEdgesIn(
    world,
    parent.run,
    added.reduce((sum, { edges }) => sum + edges.length, 0),
  );

  const byId = new Map(added.map((one) => [one.id, one]));
  const cycle = findCycle(added, ({ edges }) =>
    edges.flatMap((edge) => byId.get(edge.dependency) ?? []),
  );
  if (cycle)
    refuseCycle(
      edgesField(cycle[0]?.draft),
      cycle.map(({ id, draft }) => draft.key ?? id),
    );
  for (const { id, draft, edges } of added) storeTask(world, draft, id, parent, edges);
  const outward = added.filter(
    ({ draft, edges }) =>
      draft.blind || edges.some((edge) => edge.open && !byId.has(edge.dependency)),
  );
  checkAcyclic(
    world,
    outward.map((one) => one.id),
    edgesField(outward[0]?.draft),
  );

  // A task with children has merging to do, which is what a reserve is for.
  world.sql.run(
    `UPDATE tasks SET open_children = open_children + ?1, children = children + ?1, may_use_reserve = 1
     WHERE id = ?2`,
    added.length,
    parent.id,
  );
  settleUnlessHeld(world, parent.id);
  for (const { id, draft, edges } of added) {
    const lost = edges.find((edge) => edge.unmet)?.unmet;
    const decision = lost
      ? unmet(world, lost)
      : draft.quorum && shortOfQuorum(world, taskRow(world, id));
    if (decision) stop(world, id, decision);
  }
  return added;
}

/** Adds a task that the world makes to serve another: a review, say. It counts toward no limit. */
export function addErrand(
  world: World,
  parent: TaskRow,
  draft: Draft,
  priority = parent.priority,
): string {
  const id = world.newId("t");
  const key = taskByKey(world, parent.run, draft.key ?? id) ? `${draft.key}-${id}` : draft.key;
  storeTask(asWorld(world), { ...draft, key, runsAs: null, priority }, id, parent, []);
  world.sql.run("UPDATE tasks SET open_children = open_children + 1 WHERE id = ?", parent.id);
  return id;
}

/** Recovery work, which the world itself adds, is let past the limits: it is bounded by what failed. */
function countIn(world: World, parent: TaskRow, count: number): void {
  const total = namedRun(world, parent.run).task_count + count;
  changeRun(world, parent.run, { task_count: total });
  if (world.agency.actor === "world") return;
  const {
    depth = limits.taskDepth,
    fanOut = limits.childrenPerTask,
    tasks = limits.tasksPerRun,
  } = world.info.charter.limits ?? {};
  if (total > tasks) {
    const facts = { ...overLimit("tasksPerRun"), maximum: tasks };
    refuse("limit_reached", `A run may have ${tasks} tasks. Do the rest in another run.`, facts);
  }
  if (parent.depth >= depth) {
    const facts = { ...overLimit("taskDepth"), maximum: depth };
    refuse(
      "limit_reached",
      `Tasks may be ${depth} levels deep. Do this work without delegating it.`,
      facts,
    );
  }
  if (parent.kind !== "group" && parent.children + count > fanOut) {
    const facts = { ...overLimit("childrenPerTask"), maximum: fanOut };
    refuse("limit_reached", `A task may have ${fanOut} children. Give each one more to do.`, facts);
  }
}

/** Gives each task an id and its edges. */
function link(world: World, parent: TaskRow, drafts: Draft[]): Added[] {
  const added = drafts.map((draft): Added => ({ id: world.newId("t"), draft, edges: [] }));
  const byKey = keyed(world, taskRow(world, parent.run), added);
  const faults = new Map<string, Fault>();
  for (const one of added) {
    const edges = one.draft.dependsOn.flatMap(({ task: name, optional: stated }): Edge[] => {
      const optional = stated ?? (one.draft.quorum === undefined ? undefined : true);
      const sibling = byKey.get(foldName(name));
      if (sibling) {
        const isSpared = isOptional(sibling.draft) || sibling.draft.onFailure === "continue";
        return [{ dependency: sibling.id, optional: optional ?? isSpared, open: true }];
      }
      const older = taskByIdOrKey(world, parent.run, name);
      // A clone in a new run keeps its edges to what the old run completed.
      if (older && (older.run === parent.run || one.draft.cloneOf)) {
        checkReachable(world, older, sealOf(parent), edgesField(one.draft));
        return [edgeTo(world, older, optional)];
      }
      // Each suggestion is a pass over every key, so only those that will be shown are made.
      const field = edgesField(one.draft);
      if (faults.size < limits.problemItems && !faults.has(field + name))
        faults.set(field + name, unknownTask(drafts, field, name, older));
      return [];
    });
    one.edges = distinctEdges(edges);
    const { quorum = 0, at } = one.draft;
    if (one.edges.length < quorum && quorum <= edges.length)
      refuseField("unacceptable", `${at}quorum`, "counts a dependency that is named twice");
  }
  if (faults.size > 0) refuseFields("unacceptable", [...faults.values()]);
  return added;
}

function keyed(world: World, root: TaskRow, added: Added[]): Map<string, Added> {
  const byKey = new Map<string, Added>();
  const faults: Fault[] = [];
  for (const one of added) {
    const { key, at } = one.draft;
    if (key === undefined) continue;
    const older = root.children > 0 ? taskByKey(world, root.id, key) : undefined;
    if (older) {
      refuseField(
        "key_taken",
        `${at}key`,
        `is taken by the task ${older.id} of this run; choose another`,
        { task: older.id },
      );
    }
    const twin = byKey.get(foldName(key))?.draft;
    if (twin)
      faults.push({
        field: `${at}key`,
        message: `is the same key as ${quote(twin.key ?? "")} at ${twin.at}key; rename one`,
      });
    else byKey.set(foldName(key), one);
  }
  if (faults.length > 0) refuseFields("unacceptable", faults);
  return byKey;
}

export function unknownTask(
  drafts: { key?: string | undefined }[],
  field: string,
  name: string,
  elsewhere?: TaskRow,
): Fault {
  const keys = drafts.flatMap((draft) => draft.key ?? []);
  if (elsewhere) {
    return {
      field,
      message: `names ${quote(name)}, which is a task of another run; dependencies stay within a run`,
    };
  }
  const fix = name.includes(",")
    ? "; write several as a list, like [a, b]."
    : suggest(name, keys, "add it, or remove the name");
  return { field, message: `names ${quote(name)}, which is no task of this run${fix}` };
}
