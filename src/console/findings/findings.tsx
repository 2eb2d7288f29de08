import type { Finding } from "../../client/index.ts";
import { findingKind, findingStatus } from "../../protocol/records/findings.ts";
import { counted, percent } from "../format.ts";
import { Badge, Time } from "../parts/basics.tsx";
import { Filter, Loaded, More, Page, Tabs, useShown } from "../parts/page.tsx";
import { RunFilter } from "../parts/run-filter.tsx";
import { Table } from "../parts/table.tsx";
import { firstOf, ofTypes, useChoices, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";

export const aboutFindings = { on: ofTypes("finding.", "dispute.") };

export function FindingTabs({ current }: { current: "findings" | "disputes" }) {
  const { to } = useWorld();
  return (
    <Tabs
      label="Findings or disputes"
      tabs={[
        ["Findings", to("findings"), current === "findings"],
        ["Disputes", to("disputes"), current === "disputes"],
      ]}
    />
  );
}

export function Marks({ of }: { of: Pick<Finding, "status" | "severity"> & Partial<Finding> }) {
  return (
    <span class="row">
      <Badge state={of.status} />
      {of.severity && <Badge state={of.severity} />}
      {of.stale && <Badge state="stale" />}
      {of.sealed && <Badge state="sealed" />}
    </span>
  );
}

export function Findings() {
  const { client, to } = useWorld();
  const { given } = useChoices();
  const shown = useShown(50);
  const filter = {
    status: findingStatus.options.find((one) => one === given.status),
    kind: findingKind.options.find((one) => one === given.kind),
    stale: given.freshness ? given.freshness === "stale" : undefined,
    run: given.run,
  };
  const load = () => firstOf((paging) => client.findings.list({ ...filter, ...paging }), shown);
  const findings = useQuery(load, [filter, shown], aboutFindings);
  const filters = (
    <>
      <Filter name="status" label="Status" options={findingStatus.options} />
      <Filter name="kind" label="Kind" options={findingKind.options} />
      <Filter name="freshness" label="Freshness" options={["fresh", "stale"]} />
      <RunFilter />
    </>
  );
  return (
    <Page title="Findings" actions={filters}>
      <FindingTabs current="findings" />
      <Loaded query={findings}>
        {({ items, hasMore }) => (
          <>
            <Table
              rows={items}
              keyOf={({ id }) => id}
              empty="There are no such findings."
              columns={{
                Finding: ({ id, statement }) => (
                  <a class="two-lines" href={to(`findings/${id}`)}>
                    {statement}
                  </a>
                ),
                Status: (finding) => <Marks of={finding} />,
                Evidence: ({ evidence }) =>
                  evidence.length > 0 ? counted(evidence.length, "reference") : "none",
                Confidence: ({ confidence }) => percent(confidence),
                By: ({ author }) => author.name,
                Made: ({ createdAt }) => <Time at={createdAt} />,
              }}
            />
            <More hasMore={hasMore} shown={shown} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
