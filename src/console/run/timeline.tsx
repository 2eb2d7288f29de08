import { useMemo } from "preact/hooks";
import type { GraphNode, WorldEvent } from "../../client/index.ts";
import { duration, words } from "../format.ts";
import { Badge, Empty, toneOf, useNow } from "../parts/basics.tsx";
import { More, Section, useShown } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { useChoices } from "../query.ts";
import { criticalPath } from "./critical-path.ts";
import { type Span, spansIn } from "./history.ts";

const TICKS = [0, 0.25, 0.5, 0.75, 1];
/** Past this many, bars are left out of the tab order; the list reaches their tasks. */
const MOST_STOPS = 100;
/** A bar that is less of the axis than this has no room for its title. */
const TITLED_SHARE = 0.03;
const timeOf = (event: WorldEvent) => Date.parse(event.at);

/** An agent that holds several tasks at once has a lane for each. */
function lanesOf(spans: Span[]): Span[][] {
  const lanes: Span[][] = [];
  for (const span of spans) {
    const free = lanes.find((lane) => (lane.at(-1)?.to?.seq ?? Infinity) < span.from.seq);
    if (free) free.push(span);
    else lanes.push([span]);
  }
  return lanes;
}

export function Timeline({
  all,
  events,
  isNow,
}: {
  all: GraphNode[];
  events: WorldEvent[];
  isNow: boolean;
}) {
  const { given, href } = useChoices();
  const now = useNow(1000);
  const shown = useShown(25);
  const spans = useMemo(() => spansIn(events), [events]);
  const path = useMemo(() => criticalPath(all, spans), [all, spans]);
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last || spans.length === 0) return <Empty title="No task has been claimed yet." />;

  const start = timeOf(first);
  const end = Math.max(isNow && spans.some(({ to }) => !to) ? now : 0, timeOf(last), start + 1);
  const heldMs = ({ from, to }: Span) => (to ? timeOf(to) : end) - timeOf(from);
  const share = (ms: number) => `${(100 * ms) / (end - start)}%`;
  const titles = new Map(all.map(({ id, title }) => [id, title]));
  const critical = new Set(path);
  const bar = (span: Span) => {
    const label = `${titles.get(span.task)}: ${words(span.outcome)}, ${duration(heldMs(span))}`;
    return (
      <a
        key={span.attempt}
        class={`bar tone-${toneOf(span.outcome)}${critical.has(span) ? " critical" : ""}`}
        style={{ left: share(timeOf(span.from) - start), width: share(heldMs(span)) }}
        href={href({ task: span.task })}
        title={label}
        aria-label={critical.has(span) ? `${label}, on the critical path` : label}
        aria-current={given.task === span.task || undefined}
        tabIndex={spans.length > MOST_STOPS ? -1 : undefined}
      >
        {heldMs(span) > TITLED_SHARE * (end - start) && (
          <span class="bar-title">
            <span class="clipped">{titles.get(span.task)}</span>
          </span>
        )}
      </a>
    );
  };
  return (
    <>
      <div class="card timeline">
        <span />
        <div class="axis muted">
          {TICKS.map((tick) => (
            <span key={tick}>{tick === 0 ? 0 : duration(Math.round(tick * (end - start)))}</span>
          ))}
        </div>
        {[...Map.groupBy(spans, ({ agent }) => agent)].map(([agent, held]) => [
          <span key={agent} class="clipped" title={agent}>
            {agent}
          </span>,
          <div key={`${agent} lanes`}>
            {lanesOf(held).map((lane) => (
              <div key={lane[0]?.attempt} class="lane">
                {lane.map(bar)}
              </div>
            ))}
          </div>,
        ])}
      </div>
      <Section
        title="Critical path"
        actions={<span class="muted">The solid bars. Each had to wait for the one before.</span>}
      >
        <Table
          rows={path
            .slice(0, shown)
            .map((span, index) => ({ span, after: path[index - 1]?.to ?? first }))}
          keyOf={({ span }) => span.attempt}
          empty=""
          columns={{
            Task: ({ span }) => <a href={href({ task: span.task })}>{titles.get(span.task)}</a>,
            Agent: ({ span }) => span.agent,
            Waited: ({ span, after }) => duration(timeOf(span.from) - timeOf(after)),
            Held: ({ span }) => duration(heldMs(span)),
            Outcome: ({ span }) => <Badge state={span.outcome} />,
          }}
        />
        <More hasMore={path.length > shown} shown={shown} />
      </Section>
    </>
  );
}
