import { useContext } from "preact/hooks";
import { isFinal, type Run } from "../../client/index.ts";
import { counted, duration, number, spend, sumOf, words } from "../format.ts";
import { NeedsContext, useMay } from "../needs/finding.ts";
import { Action } from "../parts/action.tsx";
import { Badge, Empty, Progress, Stat, Time, Verbatim } from "../parts/basics.tsx";
import { Field } from "../parts/form.tsx";
import { Loaded, More, Page, useShown } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { firstOf, ofTypes, USAGE_MS, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";

const DAY_MS = 86_400_000;

export function Runs() {
  const { client, to } = useWorld();
  const may = useMay();
  const shown = useShown(50);
  const freshness = { on: ofTypes("run.", "task."), everyMs: USAGE_MS };
  const runs = useQuery(() => firstOf(client.runs.list, shown), [shown], freshness);
  const actions = (
    <>
      <Action
        label="Stop the world"
        calls="worlds.stop"
        kind="danger"
        ask="Stop the world?"
        run={({ reason }) => client.worlds.stop({ reason })}
      >
        <p>No work starts, and every live attempt is told to stop. Resuming undoes it.</p>
        <Field name="reason" label="Reason" />
      </Action>
      {may("runs.create") && (
        <a class="button primary" href={to("start")}>
          Start a run
        </a>
      )}
    </>
  );
  return (
    <Page title="Runs" actions={actions}>
      <Loaded query={runs}>
        {({ items, hasMore }) =>
          items.length === 0 ? (
            <GettingStarted />
          ) : (
            <>
              <Day runs={items} hasMore={hasMore} />
              <RunTable runs={items} />
              <More hasMore={hasMore} shown={shown} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

/** The last day at a glance, as far as the runs that are listed go. */
function Day({ runs, hasMore }: { runs: Run[]; hasMore: boolean }) {
  const { to } = useWorld();
  const needs = useContext(NeedsContext).data;
  const day = runs.filter(({ endedAt }) => !endedAt || Date.parse(endedAt) > Date.now() - DAY_MS);
  const isCut = hasMore && day.at(-1) === runs.at(-1);
  const span = isCut ? `latest ${runs.length}` : "24 h";
  const count = (isCounted: (run: Run) => boolean) => number(day.filter(isCounted).length);
  return (
    <div class="stats">
      <Stat label="Needs you" href={to("needs")}>
        {needs ? number(needs.count) : "–"}
      </Stat>
      <Stat label={hasMore ? `Under way, latest ${runs.length}` : "Under way"}>
        {count(({ state }) => !isFinal(state))}
      </Stat>
      <Stat label={`Completed, ${span}`}>{count(({ state }) => state === "completed")}</Stat>
      <Stat label={`Fell short, ${span}`}>
        {count(({ state }) => isFinal(state) && state !== "completed")}
      </Stat>
      <Stat label={`Spent, ${span}`}>{spend(sumOf(day.map((run) => run.usage)))}</Stat>
    </div>
  );
}

export const standingOf = (run: Pick<Run, "state" | "paused" | "stopping">) =>
  (run.stopping && "stopping") || (run.paused && "paused") || run.state;

function RunTable({ runs }: { runs: Run[] }) {
  const { to } = useWorld();
  return (
    <Table
      rows={runs}
      keyOf={(run) => run.id}
      empty=""
      columns={{
        Run: (run) => (
          <>
            <a href={to(`runs/${run.id}`)}>{run.title}</a>
            <p class="muted two-lines">
              {isFinal(run.state) ? outcomeOf(run) : <Stuck run={run} />}
            </p>
          </>
        ),
        State: (run) => (
          <div class="row">
            <Badge state={standingOf(run)} />
            {run.stale && <Badge state="stale" />}
          </div>
        ),
        Progress: ({ counts }) => (
          <div class="row nowrap">
            <Progress counts={counts} />
            <span class="muted">
              {number(counts.completed)}/{number(counts.total)}
            </span>
          </div>
        ),
        Spent: (run) => spend(run.usage),
        Started: (run) => <Time at={run.createdAt} />,
        Took: (run) =>
          run.endedAt ? duration(Date.parse(run.endedAt) - Date.parse(run.createdAt)) : "–",
      }}
    />
  );
}

/** A run that fell short is best explained by the first task that failed, if one did. */
export function outcomeOf({ state, result, gaps, stopReason, stopDetail }: Run): string {
  if (state === "completed") return result?.summary ?? "";
  const failure = gaps.find((gap) => gap.state === "failed" && gap.detail);
  if (failure && stopReason === "children_incomplete")
    return `The task “${failure.key}” failed: ${failure.detail}`;
  return stopDetail ?? result?.summary ?? words(stopReason ?? "");
}

/** Why a run does not move, or else how much of it does. */
export function Stuck({ run: { id, counts, paused } }: { run: Run }) {
  const { client, to } = useWorld();
  const needs = useContext(NeedsContext).data;
  const isMoving = counts.running > 0 && counts.blocked === 0;
  const load = async () => (isMoving || paused ? null : client.tasks.why({ id }));
  const { data } = useQuery(load, [id, isMoving, paused], {
    on: ({ run, type }) => run === id || /^(world|agent)\./.test(type),
  });
  if (paused) return "No more of its tasks start until it is resumed.";
  const asked = needs?.asked.find((task) => task.run === id);
  if (asked) return <a href={to("needs")}>It needs you. {asked.title}</a>;
  if (isMoving) return `${counted(counts.running, "task is", "tasks are")} being worked on.`;
  const [cause] = data?.causes ?? [];
  if (!cause) return null;
  if (cause.task.id === id) return cause.detail;
  return (
    <>
      It waits for <a href={to(`runs/${id}`, { task: cause.task.id })}>{cause.task.key}</a>.{" "}
      {cause.detail}
    </>
  );
}

function GettingStarted() {
  const { name } = useWorld();
  // A world's name has no quote in it.
  const world = name === "default" ? "" : ` --world '${name}'`;
  return (
    <Empty title="Nothing has run in this world yet.">
      <p>Give it a task, and let any program do it. It shows here as it happens.</p>
      <Verbatim
        value={`npx sharedworld tasks create${world} --title "Say hello"\nnpx sharedworld work${world} -- echo Hello`}
      />
      <p>Or hand in a plan that you have written, and connect your coding agent:</p>
      <Verbatim value={`npx sharedworld run${world} PLAN.yaml\nnpx sharedworld init${world}`} />
    </Empty>
  );
}
