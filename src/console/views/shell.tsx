import { useContext, useEffect, useMemo, useRef, useState } from "preact/hooks";
import { isRefusal } from "../../client/index.ts";
import { type Connection, Live } from "../live.ts";
import { NeedsContext, useMay, useNeeds } from "../needs/finding.ts";
import { Action } from "../parts/action.tsx";
import { Page, Problem } from "../parts/page.tsx";
import { pathsIn } from "../paths.ts";
import { ofTypes, useQuery } from "../query.ts";
import { reveal } from "../reveal.ts";
import { clientFor, useSession } from "../session.ts";
import { useWorld, WorldContext } from "../world.ts";
import { Frame } from "./frame.tsx";
import { SECTIONS, sectionOf, viewAt } from "./routes.tsx";

export function WorldShell({ name, view }: { name: string; view: string[] }) {
  const { token } = useSession();
  const world = useMemo(() => {
    const client = clientFor(token, name);
    return { name, client, live: new Live(client), to: pathsIn(name) };
  }, [token, name]);
  return (
    <WorldContext.Provider value={world}>
      <Inside view={view} />
    </WorldContext.Provider>
  );
}

/** A held request keeps its world awake and billed, so a tab that is not being looked at holds none. */
function useConnection() {
  const { live } = useWorld();
  const [connection, setConnection] = useState<Connection>("connecting");
  const [refusal, setRefusal] = useState<unknown>();
  useEffect(() => {
    let following = new AbortController();
    const restart = () => {
      following.abort();
      following = new AbortController();
      if (!document.hidden) live.follow(following.signal, setConnection).catch(setRefusal);
    };
    const mounted = new AbortController();
    for (const type of ["visibilitychange", "offline", "online"])
      addEventListener(type, restart, { signal: mounted.signal });
    restart();
    return () => {
      mounted.abort();
      following.abort();
    };
  }, [live]);
  return { connection: refusal ? "lost" : connection, refusal };
}

const STANDINGS = {
  connecting: ["idle", "Connecting"],
  live: ["good", "Live"],
  lost: ["bad", "Disconnected"],
};

function Inside({ view }: { view: string[] }) {
  const { name, to } = useWorld();
  const { signOut } = useSession();
  const { connection, refusal } = useConnection();
  const needs = useNeeds();
  useEffect(() => {
    if (isRefusal(refusal) && refusal.status === 401) signOut(refusal.message);
  }, [refusal, signOut]);
  if (isRefusal(refusal, "not_found")) {
    return (
      <Frame>
        <Page title={name}>
          <Problem error={refusal} />
        </Page>
      </Frame>
    );
  }

  const [tone, standing] = STANDINGS[connection];
  const place = (
    <>
      <a class="world-name" href={to()}>
        {name}
      </a>
      <span class={`badge tone-${tone}`} role="status">
        {standing}
      </span>
    </>
  );
  return (
    <NeedsContext.Provider value={needs}>
      <Frame place={place} nav={<Sections current={sectionOf(view)} />}>
        {refusal !== undefined && <Problem error={refusal} />}
        {connection === "lost" && refusal === undefined && (
          <p class="notice tone-bad">
            The service cannot be reached, so this may be out of date. It will catch up by itself.
          </p>
        )}
        <Stopped />
        {viewAt(view)}
      </Frame>
    </NeedsContext.Provider>
  );
}

function Sections({ current }: { current: string | undefined }) {
  const { to } = useWorld();
  const may = useMay();
  const count = useContext(NeedsContext).data?.count;
  const sections = SECTIONS.filter(({ reads }) => !reads || may(reads));
  // On a phone they are a strip that scrolls.
  const strip = useRef<HTMLElement>(null);
  useEffect(() => reveal(strip.current, "[aria-current]"), [current, count, sections.length]);
  return (
    <nav ref={strip} class="sections" aria-label="Sections">
      {sections.map(({ path, label }) => (
        <a key={path} href={to(path)} aria-current={current === path ? "page" : undefined}>
          {label}
          {path === "needs" && !!count && <span class="count">{count}</span>}
        </a>
      ))}
    </nav>
  );
}

function Stopped() {
  const { client } = useWorld();
  const stopped = useQuery(() => client.worlds.get({}), [], { on: ofTypes("world.") }).data
    ?.stopped;
  if (!stopped) return null;
  return (
    <div class="notice tone-warn row spread">
      <span>The world is stopped, so no work starts: {stopped.reason}</span>
      <Action label="Resume the world" calls="worlds.resume" run={() => client.worlds.resume({})} />
    </div>
  );
}
