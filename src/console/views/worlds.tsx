import { counted, spend, sumOf } from "../format.ts";
import { needsIn } from "../needs/finding.ts";
import { Badge, Empty, Progress, Verbatim } from "../parts/basics.tsx";
import { Loaded, More, Page, Search, useShown } from "../parts/page.tsx";
import { pathsIn } from "../paths.ts";
import { firstOf, useChoices, useQuery } from "../query.ts";
import { clientFor, useSession } from "../session.ts";
import { Frame } from "./frame.tsx";
import { standingOf } from "./runs.tsx";

const RUNS_SHOWN = 4;
/** Reading a world wakes it, so only a few are read, and not often. */
const WORLDS_SHOWN = 12;
const REFRESH_MS = 15_000;

export function Worlds() {
  const { token } = useSession();
  const shown = useShown(WORLDS_SHOWN);
  const sought = useChoices().given.name?.toLowerCase() ?? "";
  const list = async (paging: { cursor?: string | undefined }) => {
    const page = await clientFor(token).worlds.list({ ...paging, limit: 1000 });
    return { ...page, items: page.items.filter(({ name }) => name.toLowerCase().includes(sought)) };
  };
  const worlds = useQuery(() => firstOf(list, shown), [shown, sought], { everyMs: REFRESH_MS });
  return (
    <Frame>
      <Page title="Worlds" actions={<Search name="name" label="Find a world" />}>
        {worlds.data && worlds.error !== undefined && (
          <p class="notice tone-bad">The service cannot be reached, so this may be out of date.</p>
        )}
        <Loaded query={worlds}>
          {({ items, hasMore }) => (
            <>
              {items.length === 0 && (
                <Empty
                  title={sought ? "No world has that in its name." : "There are no worlds yet."}
                >
                  {!sought && <Verbatim value="sharedworld worlds create NAME" />}
                </Empty>
              )}
              <div class="cards">
                {items.map(({ name }) => (
                  <WorldCard key={name} name={name} />
                ))}
              </div>
              <More hasMore={hasMore} shown={shown} />
            </>
          )}
        </Loaded>
      </Page>
    </Frame>
  );
}

function WorldCard({ name }: { name: string }) {
  const client = clientFor(useSession().token, name);
  const to = pathsIn(name);
  const load = () => Promise.all([client.runs.list({ limit: RUNS_SHOWN }), needsIn(client)]);
  const world = useQuery(load, [name], { everyMs: REFRESH_MS });
  const needed = world.data?.[1].count;
  return (
    <section class="card stack">
      <header class="row spread">
        <h2>
          <a href={to()}>{name}</a>
        </h2>
        {!!needed && (
          <a class="badge tone-warn" href={to("needs")}>
            {counted(needed, "thing needs", "things need")} you
          </a>
        )}
      </header>
      <Loaded query={world}>
        {([{ items: runs }]) => (
          <>
            {runs.map((run) => (
              <div key={run.id} class="run-line">
                <a class="clipped" href={to(`runs/${run.id}`)}>
                  {run.title}
                </a>
                <Progress counts={run.counts} />
                <Badge state={standingOf(run)} />
              </div>
            ))}
            <p class="muted">
              {runs.length === 0
                ? "No runs yet."
                : `These spent: ${spend(sumOf(runs.map((run) => run.usage)), "nothing")}`}
            </p>
          </>
        )}
      </Loaded>
    </section>
  );
}
