import { useEffect, useMemo, useState } from "preact/hooks";
import { LocationProvider, useLocation } from "preact-iso/router";
import { CONSOLE_PATH } from "../protocol/records/overviews.ts";
import { messageOf } from "./format.ts";
import {
  redeem,
  type Session,
  SessionContext,
  savedSession,
  saveSession,
  takeLink,
} from "./session.ts";
import { WorldShell } from "./views/shell.tsx";
import { SignIn, Switching } from "./views/sign-in.tsx";
import { Worlds } from "./views/worlds.tsx";

export function App() {
  const [session, setSession] = useState(savedSession);
  const [link, setLink] = useState(takeLink);
  const [notice, setNotice] = useState<string>();
  const [offered, setOffered] = useState<Session>();
  const enter = (next: Session | undefined, reason?: string) => {
    saveSession(next);
    setSession(next);
    setNotice(reason);
    setOffered(undefined);
  };

  // A link that is pasted over the page's own address loads nothing, and another tab may sign out.
  useEffect(() => {
    addEventListener("hashchange", () => setLink(takeLink()));
    addEventListener("storage", () => setSession(savedSession()));
  }, []);
  useEffect(() => {
    if (!link) return;
    redeem(link)
      .then(
        (next) => (!session || session.token === next.token ? enter(next) : setOffered(next)),
        (error) => setNotice(messageOf(error)),
      )
      .finally(() => setLink(undefined));
  }, [link]);
  const signedIn = useMemo(
    () => session && { ...session, signOut: (reason?: string) => enter(undefined, reason) },
    [session?.token],
  );

  if (link) return <main class="door">Signing in…</main>;
  if (!signedIn) return <SignIn notice={notice} onSession={enter} />;
  if (offered || notice)
    return <Switching from={signedIn} to={offered} notice={notice} onSession={enter} />;
  return (
    <SessionContext.Provider value={signedIn}>
      <LocationProvider scope={CONSOLE_PATH}>
        <Place home={signedIn.member?.world} />
      </LocationProvider>
    </SessionContext.Provider>
  );
}

/** A member's token opens one world, so that is its home. */
function Place({ home }: { home: string | undefined }) {
  const [, , section, world, ...view] = useLocation().path.split("/").map(decoded);
  const name = section === "w" ? world : home;
  return name ? <WorldShell key={name} name={name} view={view} /> : <Worlds />;
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
