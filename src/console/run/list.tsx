import { useMemo } from "preact/hooks";
import type { GraphNode } from "../../client/index.ts";
import { taskKind, taskState } from "../../protocol/records/tasks.ts";
import { counted } from "../format.ts";
import { Badge } from "../parts/basics.tsx";
import { Filter, More, Search, useShown } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { useChoices } from "../query.ts";
import { groupsOf } from "./layout.ts";
import type { ShownNode } from "./nodes.ts";

export function TaskList({ all, shown }: { all: GraphNode[]; shown: ShownNode[] }) {
  const { given, href } = useChoices();
  const { state, kind, group, find = "" } = given;
  const most = useShown(100);
  const inGroup = useMemo(
    () => group && new Set(groupsOf(all).find(({ id }) => id === group)?.tasks),
    [all, group],
  );
  const fitting = shown.filter(
    (node) =>
      node.state === (state ?? node.state) &&
      node.kind === (kind ?? node.kind) &&
      (!inGroup || inGroup.has(node.id)) &&
      `${node.key} ${node.title}`.toLowerCase().includes(find.toLowerCase()),
  );
  return (
    <div class="stack">
      <div class="row">
        <Search name="find" label="Find a task" />
        <Filter name="state" label="State" options={taskState.options} />
        <Filter
          name="kind"
          label="Kind"
          options={taskKind.options.filter((one) => one !== "group")}
        />
        <span class="muted">{counted(fitting.length, "task")}</span>
        {group && <a href={href({ group: undefined })}>Only {group}. Show all.</a>}
      </div>
      <Table
        rows={fitting.slice(0, most)}
        keyOf={({ id }) => id}
        isCurrent={({ id }) => id === given.task}
        empty="No task fits."
        columns={{
          Task: ({ id, title }) => <a href={href({ task: id })}>{title}</a>,
          State: ({ standing }) => <Badge state={standing} />,
          Key: ({ key }) => <code>{key}</code>,
          Kind: ({ kind }) => kind,
          For: ({ assignee, role }) => assignee ?? role ?? "anyone",
        }}
      />
      <More hasMore={fitting.length > most} shown={most} />
    </div>
  );
}
