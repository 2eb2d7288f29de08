import type { Activity } from "../../client/index.ts";
import { counted } from "../format.ts";
import { Badge, Time } from "../parts/basics.tsx";
import { Loaded, More, Page, useShown } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { firstOf, ofTypes, useQuery } from "../query.ts";
import { useSession } from "../session.ts";
import { useWorld } from "../world.ts";
import { Coupling } from "./coupling.tsx";

function standingOf({ state, holding, asleep, kind }: Activity): string {
  if (state !== "active") return state;
  if (holding.length > 0) return "working";
  return kind === "person" ? "person" : asleep ? "asleep" : "awake";
}

export function Agents() {
  const { client, to } = useWorld();
  const { member } = useSession();
  const shown = useShown(100);
  const on = ofTypes("agent.", "task.", "token.", "schedule.", "message.");
  const members = useQuery(() => firstOf(client.agents.activity, shown), [shown], { on });
  const nameOf = (id: string) => members.data?.items.find((one) => one.id === id)?.name ?? id;
  return (
    <Page title="Agents">
      <Loaded query={members}>
        {({ items, hasMore }) => (
          <>
            <Table
              rows={items}
              keyOf={({ id }) => id}
              empty="The world has no members."
              columns={{
                Name: ({ name }) => <strong>{name}</strong>,
                State: (one) => <Badge state={standingOf(one)} />,
                Role: ({ role, stage }) => (stage ? `${role}, at ${stage}` : role),
                Parent: ({ parent }) => (parent ? nameOf(parent) : "–"),
                "Working on": ({ holding }) =>
                  holding.length === 0
                    ? "–"
                    : holding.map(({ task, title, run }) => (
                        <a key={task} class="two-lines" href={to(`runs/${run}`, { task })}>
                          {title}
                        </a>
                      )),
                "Next wake": ({ nextWake }) => (nextWake ? <Time at={nextWake} /> : "–"),
                Mail: ({ unread }) => (unread > 0 ? counted(unread, "unread", "unread") : "–"),
              }}
            />
            <More hasMore={hasMore} shown={shown} />
            {!member && items.length > 1 && <Coupling />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
