import { useLocation } from "preact-iso/router";
import type { Schedule } from "../../client/index.ts";
import { counted } from "../format.ts";
import { Action } from "../parts/action.tsx";
import { Badge, Time } from "../parts/basics.tsx";
import { Loaded, More, Page, useShown } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { firstOf, ofTypes, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";

function timingOf({ cron, timeZone, every }: Schedule) {
  if (!cron) return every ? `every ${every}` : "once";
  return (
    <>
      <code>{cron}</code> {timeZone}
    </>
  );
}

export function Schedules() {
  const { client, to } = useWorld();
  const { schedules } = client;
  const { route } = useLocation();
  const shown = useShown(100);
  const query = useQuery(() => firstOf(schedules.list, shown), [shown], {
    on: ofTypes("schedule.", "alert."),
  });
  const fire = async (name: string) => route(to(`runs/${(await schedules.run({ name })).id}`));
  return (
    <Page title="Schedules">
      <Loaded query={query}>
        {({ items, hasMore }) => (
          <>
            <Table
              rows={items}
              keyOf={({ id }) => id}
              empty="There are no schedules."
              columns={{
                Schedule: ({ name, agent, plan, lastError }) => (
                  <>
                    <strong>{name}</strong>
                    <p class="muted">
                      {agent
                        ? `Wakes ${agent}`
                        : `Starts ${typeof plan === "string" ? plan : "its own plan"}`}
                    </p>
                    {lastError && <p class="notice tone-bad">{lastError}</p>}
                  </>
                ),
                State: ({ state }) => <Badge state={state} />,
                When: timingOf,
                Next: ({ upcoming, state }) => (
                  <Time at={state === "active" ? upcoming[0] : null} />
                ),
                Fired: ({ lastRun, firings }) =>
                  lastRun ? (
                    <a href={to(`runs/${lastRun}`)}>{counted(firings, "time")}</a>
                  ) : (
                    "never"
                  ),
                Actions: ({ name, state }) => (
                  <>
                    <Action label="Run now" calls="schedules.run" run={() => fire(name)} />
                    {state === "active" && (
                      <Action
                        label="Pause"
                        calls="schedules.pause"
                        run={() => schedules.pause({ name })}
                      />
                    )}
                    {state === "paused" && (
                      <Action
                        label="Resume"
                        calls="schedules.resume"
                        run={() => schedules.resume({ name })}
                      />
                    )}
                  </>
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
