import { pageOf } from "../../kernel/pages.ts";
import { toTime } from "../../protocol/durations.ts";
import type { Activity, GraphNode } from "../../protocol/records/overviews.ts";
import { cut } from "../../protocol/text.ts";
import { accountsView } from "../budgets/accounts.ts";
import type { Caller, Rule, World } from "../context.ts";
import { type MemberRow, membersAfter, memberView, nameOf } from "../members/directory.ts";
import { liveAttemptsOf } from "../tasks/attempt-rows.ts";
import { edgesOf } from "../tasks/edges.ts";
import type { TaskRow } from "../tasks/rows.ts";
import { visibleRun } from "../tasks/run-rows.ts";
import { veiled } from "../tasks/veils.ts";
import { shownTask } from "../tasks/views.ts";

const TITLE_CHARS = 200;
const HELD_SHOWN = 10;

type NodeRow = TaskRow & { title: string };

export const listGraph: Rule<"runs.graph"> = (world, caller, { id, ...paging }) => {
  visibleRun(world, caller, id);
  return pageOf("graph", paging, {
    origin: 0,
    rows: (after: number, count) =>
      world.sql.all<NodeRow>(
        `SELECT seq, id, run, parent, key, kind, state, role, assignee, needs, errand, seal, budgeted, title
         FROM tasks INDEXED BY tasks_run WHERE run = ? AND seq > ? ORDER BY seq LIMIT ?`,
        ...[id, after, count],
      ),
    position: (row) => row.seq,
    view: (row) => (row.kind === "group" ? undefined : nodeOf(world, veiled(world, caller, row))),
  });
};

function nodeOf(world: World, row: NodeRow): GraphNode {
  const { id, key, kind, state, parent, role, assignee } = row;
  return {
    ...{ id, key, title: cut(row.title, TITLE_CHARS), kind, state, parent, role },
    dependsOn: edgesOf(world, id).map((edge) => edge.dependency),
    assignee: assignee && nameOf(world, assignee),
    budget: row.budgeted ? accountsView(world, id) : {},
  };
}

export const listActivity: Rule<"agents.activity"> = (world, caller, paging) =>
  pageOf("activity", paging, {
    origin: "",
    rows: (after: string, count) => membersAfter(world, after, count),
    position: (row) => row.folded_name,
    view: (row) => activityOf(world, caller, row),
  });

function activityOf(world: World, caller: Caller, row: MemberRow): Activity {
  const { asleep, due } = world.sql.one<{ asleep: number; due: number | null }>(
    `SELECT EXISTS (SELECT 1 FROM sleeps WHERE member = ?1 AND wake IS NULL) AS asleep,
       (SELECT min(due_at) FROM agent_timers WHERE member = ?1) AS due`,
    row.id,
  );
  const holding = liveAttemptsOf(world, row.id, HELD_SHOWN).map(({ task }) => {
    const { key, title, run } = shownTask(world, caller, task);
    return { task, key, title: cut(title, TITLE_CHARS), run };
  });
  // The count takes in sealed mail, and mail between others.
  const unread = caller.kind === "tenant" ? row.unread : 0;
  return { ...memberView(row), asleep: asleep === 1, nextWake: toTime(due), unread, holding };
}
