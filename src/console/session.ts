import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { z } from "zod";
import { createClient, isRefusal } from "../client/index.ts";

const KEY = "sharedworld.session";

/** `member` is unset for a tenant key, which opens every world of its tenant. */
const stored = z.object({
  token: z.string(),
  member: z.object({ name: z.string(), world: z.string() }).optional(),
});
export type Session = z.infer<typeof stored>;

export const clientFor = (token: string, world = "default") =>
  createClient({ url: location.origin, token, world, retryFor: "3s", transport: "http" });

export function savedSession(): Session | undefined {
  try {
    return stored.parse(JSON.parse(localStorage.getItem(KEY) ?? ""));
  } catch {
    return undefined;
  }
}

export function saveSession(session: Session | undefined): void {
  if (session) localStorage.setItem(KEY, JSON.stringify(session));
  else localStorage.removeItem(KEY);
}

/** Finds out whose a token is, or throws why it is no good. */
export async function sessionOf(token: string, world: string): Promise<Session> {
  const client = clientFor(token, world);
  try {
    await client.worlds.list({ limit: 1 });
    return { token };
  } catch (error) {
    if (!isRefusal(error, "wrong_caller")) throw error;
    const me = await client.me.get({});
    return { token, member: { name: me.name, world: me.world.name } };
  }
}

/** Takes a link's ticket out of the address, so that it stays in no history. */
export function takeLink(): { ticket: string; world: string } | undefined {
  const ticket = /^#ticket=(.+)$/.exec(location.hash)?.[1];
  const world = /\/w\/([^/]+)/.exec(location.pathname)?.[1];
  if (!ticket || !world) return undefined;
  history.replaceState(null, "", location.pathname + location.search);
  return { ticket, world };
}

export async function redeem(link: { ticket: string; world: string }): Promise<Session> {
  const world = decodeURIComponent(link.world);
  const { token } = await clientFor(link.ticket, world).links.redeem({});
  return sessionOf(token, world);
}

interface SignedIn extends Session {
  signOut(reason?: string): void;
}

export const SessionContext = createContext<SignedIn>({ token: "", signOut() {} });
export const useSession = () => useContext(SessionContext);
