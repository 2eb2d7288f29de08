import { useContext, useEffect, useMemo } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { type GraphNode, isFinal, type Run, type WorldEvent } from "../../client/index.ts";
import { ReportView } from "../findings/report.tsx";
import { duration, number, spend } from "../format.ts";
import { NeedsContext } from "../needs/finding.ts";
import { Badge, Empty, Progress, Time } from "../parts/basics.tsx";
import { Loaded, Page, Tabs } from "../parts/page.tsx";
import { type Loading, USAGE_MS, useChoices, useQuery } from "../query.ts";
import { outcomeOf, Stuck, standingOf } from "../views/runs.tsx";
import { useWorld } from "../world.ts";
import { BudgetTree } from "./budget.tsx";
import { TaskGraph } from "./graph.tsx";
import { rejectionsIn, statesAfter, useHistory } from "./history.ts";
import { TaskList } from "./list.tsx";
import { useNodes } from "./nodes.ts";
import { TaskPanel } from "./panel.tsx";
import { Slider } from "./slider.tsx";
import { Steering } from "./steering.tsx";
import { Timeline } from "./timeline.tsx";

const TABS = {
  "": "Graph",
  list: "List",
  timeline: "Timeline",
  budget: "Budget",
  report: "Report",
};

export function RunView({ id, tab }: { id: string; tab: string }) {
  const { client, to } = useWorld();
  const { task, at } = useChoices().given;
  const load = () => Promise.all([client.runs.get({ id }), client.tasks.get({ id })]);
  const query = useQuery(load, [id], { on: (event) => event.run === id, everyMs: USAGE_MS });
  const [nodes, history] = [useNodes(id), useHistory(id)];
  const [run, root] = query.data ?? [];
  const whole: Loading<[GraphNode[], WorldEvent[]]> = {
    data: nodes.data && history.data && [nodes.data, history.data.events],
    error: nodes.error ?? history.error,
  };
  const tabs = Object.entries(TABS).map(([path, label]): [string, string, boolean] => [
    label,
    to(`runs/${id}${path && `/${path}`}`, { task, at }),
    path === tab,
  ]);
  return (
    <Page
      title={run?.title ?? "Run"}
      about={run && <Standing run={run} />}
      actions={root && <Steering task={root} />}
    >
      <Loaded query={query}>
        {([run]) => (
          <>
            <p class="prose outcome">{isFinal(run.state) ? outcomeOf(run) : <Stuck run={run} />}</p>
            <Tabs label="Views of the run" tabs={tabs} />
            <div class={task ? "with-panel" : undefined}>
              <div class="stack">
                {tab === "budget" && <BudgetTree run={run} />}
                {tab === "report" && <ReportView run={id} />}
                {tab !== "budget" && tab !== "report" && (
                  <Loaded query={whole}>
                    {([all, events]) => <Tasks run={id} tab={tab} all={all} events={events} />}
                  </Loaded>
                )}
              </div>
              {task && <TaskPanel key={task} id={task} />}
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Standing({ run }: { run: Run }) {
  const { to } = useWorld();
  const { counts, createdAt, endedAt, usage, retryOf } = run;
  return (
    <>
      <Badge state={standingOf(run)} />
      {run.stale && <Badge state="stale" />}
      <Progress counts={counts} />
      <span>
        {number(counts.completed)} of {number(counts.total)} completed · started{" "}
        <Time at={createdAt} />
        {endedAt && ` · took ${duration(Date.parse(endedAt) - Date.parse(createdAt))}`}
        {Object.keys(usage).length > 0 && ` · ${spend(usage)}`}
        {retryOf && (
          <>
            {" "}
            · <a href={to(`tasks/${retryOf}`)}>retries an earlier run</a>
          </>
        )}
      </span>
    </>
  );
}

/** The run's tasks as they stood at the event that the slider is on. */
function Tasks({
  run,
  tab,
  all,
  events,
}: {
  run: string;
  tab: string;
  all: GraphNode[];
  events: WorldEvent[];
}) {
  const at = Number(useChoices().given.at) || Infinity;
  const past = useMemo(
    () => events.filter(({ seq }, index) => seq <= at || index === 0),
    [events, at],
  );
  const isNow = past.length === events.length;
  const asked = useContext(NeedsContext).data?.asked;
  const shown = useMemo(() => {
    const [states, rejections] = [statesAfter(past), rejectionsIn(past)];
    const yours = new Set(isNow ? asked?.map(({ id }) => id) : []);
    return all.flatMap((node) => {
      const state = states.get(node.id) ?? (isNow ? node.state : undefined);
      if (!state) return [];
      const isYours = state === "ready" && yours.has(node.id);
      const standing = rejections.has(node.id) ? "rejected" : isYours ? "needs_you" : state;
      return { ...node, state, standing };
    });
  }, [all, past, isNow, asked]);
  if (all.length === 0) return <Empty title="This run has no tasks." />;
  return (
    <>
      <Slider events={events} count={past.length} />
      {tab === "list" && <TaskList all={all} shown={shown} />}
      {tab === "timeline" && <Timeline all={all} events={past} isNow={isNow} />}
      {tab !== "list" && tab !== "timeline" && <TaskGraph run={run} all={all} shown={shown} />}
    </>
  );
}

/** A task's own address leads to it within its run. */
export function ToTask({ id }: { id: string }) {
  const { client, to } = useWorld();
  const { route } = useLocation();
  const query = useQuery(() => client.tasks.get({ id }), [id], { on: () => false });
  const task = query.data;
  useEffect(() => {
    if (task)
      route(to(`runs/${task.run}`, { task: task.kind === "group" ? undefined : task.id }), true);
  }, [task, route, to]);
  return (
    <Page title="Task">
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}
