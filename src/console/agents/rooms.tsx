import { Badge, Time } from "../parts/basics.tsx";
import { Loaded, More, Page, useShown } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { firstOf, ofTypes, USAGE_MS, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";

export function Rooms() {
  const { client, to } = useWorld();
  const shown = useShown(50);
  const rooms = useQuery(() => firstOf(client.rooms.list, shown), [shown], {
    on: ofTypes("room."),
    everyMs: USAGE_MS,
  });
  return (
    <Page title="Rooms">
      <Loaded query={rooms}>
        {({ items, hasMore }) => (
          <>
            <Table
              rows={items}
              keyOf={({ id }) => id}
              empty="No room has been opened."
              columns={{
                Purpose: ({ id, purpose, outcome }) => (
                  <>
                    <a class="two-lines" href={to(`rooms/${id}`)}>
                      {purpose}
                    </a>
                    <p class="muted two-lines">{outcome?.decision}</p>
                  </>
                ),
                State: ({ state, outcome }) => (
                  <Badge state={outcome?.agreed ? "decided" : state} />
                ),
                Members: ({ members }) => members.join(", "),
                Messages: ({ messages }) => messages,
                Opened: ({ createdAt }) => <Time at={createdAt} />,
              }}
            />
            <More hasMore={hasMore} shown={shown} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
