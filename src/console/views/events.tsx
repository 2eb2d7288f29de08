import type { WorldEvent } from "../../client/index.ts";
import { eventTypes } from "../../protocol/records/events.ts";
import { clock } from "../format.ts";
import { Filter, Loaded, More, Page, Search, useShown } from "../parts/page.tsx";
import { Reference } from "../parts/reference.tsx";
import { RunFilter } from "../parts/run-filter.tsx";
import { Table } from "../parts/table.tsx";
import { firstOf, useChoices, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";

const TYPES = Object.keys(eventTypes).toSorted();
const GROUPS = [...new Set(TYPES.map((type) => `${type.split(".")[0]}.*`))];

export function Events() {
  const { client, to } = useWorld();
  const { given, href } = useChoices();
  const { type, run, subject, seq } = given;
  const shown = useShown(100);
  const filter = { types: type ? [type] : undefined, run, subject };
  const before = Number(seq) + 1 || undefined;
  const query = { ...filter, before };
  const events = useQuery(
    () => firstOf((paging) => client.events.latest({ ...query, ...paging }), shown),
    [query, shown],
  );
  const filters = (
    <>
      <Filter name="type" label="Type" options={[...GROUPS, ...TYPES]} />
      <RunFilter />
      <Search name="subject" label="Subject id or path" />
    </>
  );
  const about = before && (
    <a href={href({ seq: undefined })}>Up to event {seq}. Show the latest.</a>
  );
  return (
    <Page title="Events" actions={filters} about={about}>
      <Loaded query={events}>
        {({ items, hasMore }) => (
          <>
            <Table
              rows={items}
              keyOf={(event) => event.seq}
              isCurrent={(event) => String(event.seq) === seq}
              empty="No event fits."
              columns={{
                Event: ({ seq, type }) => (
                  <span class="nowrap">
                    <span class="muted seq">{seq}</span> <code>{type}</code>
                  </span>
                ),
                Time: ({ at }) => (
                  <time dateTime={at} title={new Date(at).toLocaleString()}>
                    {clock(at)}
                  </time>
                ),
                By: (event) => (
                  <span title={`${event.authority}, ${event.cause}`}>
                    {event.actorName ??
                      (event.authority === "tenant" ? `tenant ${event.actor}` : event.actor)}
                  </span>
                ),
                Subject: (event) => (
                  <Reference to={referenceOf(event)}>
                    {String(event.data.key ?? event.data.name ?? event.subject)}
                  </Reference>
                ),
                Details: (event) =>
                  detailsOf(event) ? <span class="muted">{detailsOf(event)}</span> : "–",
                Run: (event) =>
                  event.run ? (
                    <a href={to(`runs/${event.run}`, { at: event.seq })}>{event.run}</a>
                  ) : (
                    "–"
                  ),
              }}
            />
            <More hasMore={hasMore} shown={shown} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function referenceOf({ type, subject }: WorldEvent): string {
  const [kind] = type.split(".");
  if (kind === "task" || kind === "run" || kind === "room") return `task://${subject}`;
  return kind === "finding" || kind === "artifact" || kind === "message"
    ? `${kind}://${subject}`
    : subject;
}

export function detailsOf({ data }: WorldEvent): string {
  const shown = Object.entries(data).filter(([name, value]) => name !== "key" && value !== null);
  return shown.map(([name, value]) => `${name}: ${value}`).join(" · ");
}
