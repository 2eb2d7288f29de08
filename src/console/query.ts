import { useContext, useEffect, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { isRefusal, limits, type Page, type WorldEvent } from "../client/index.ts";
import { type Query, withQuery } from "./paths.ts";
import { useSession } from "./session.ts";
import { WorldContext } from "./world.ts";

/** A busy world is read again no sooner than this, nor sooner than twice the time that it took. */
const LEAST_GAP_MS = 250;

/** Usage and progress change with no event, so what shows them is read this often. */
export const USAGE_MS = 5000;

export interface Loading<Data> {
  data: Data | undefined;
  error: unknown;
}

export interface Freshness {
  /** The events after which it is read again; all unless set. */
  on?: (event: WorldEvent) => boolean;
  /** For what changes with no event, such as usage. */
  everyMs?: number | undefined;
}

export const ofTypes =
  (...subjects: string[]) =>
  ({ type }: WorldEvent) =>
    subjects.some((subject) => type.startsWith(subject));

/** Reads something, and keeps it fresh. `load` is given what it last gave, for the same `keys`. */
export function useQuery<Data>(
  load: (last: Data | undefined) => Promise<Data>,
  keys: unknown[],
  { on = () => true, everyMs }: Freshness = {},
): Loading<Data> {
  const world = useContext(WorldContext);
  const { signOut } = useSession();
  const identity = JSON.stringify([world?.name, keys]);
  const [state, setState] = useState<Loading<Data> & { identity: string }>();

  useEffect(() => {
    let data: Data | undefined;
    let [isWanted, isBusy, isOver] = [false, false, false];
    const read = async () => {
      isWanted = true;
      if (isBusy) return;
      for (isBusy = true; isWanted && !isOver; ) {
        isWanted = false;
        const began = Date.now();
        let error: unknown;
        try {
          data = await load(data);
        } catch (thrown) {
          error = thrown;
          if (isRefusal(error) && error.status === 401) signOut(error.message);
        }
        if (!isOver) setState({ identity, data, error });
        const gapMs = Math.max(LEAST_GAP_MS, 2 * Math.min(Date.now() - began, 1000));
        await new Promise((resolve) => setTimeout(resolve, gapMs));
      }
      isBusy = false;
    };
    void read();
    const stopListening = world?.live.listen((events) => (!events || events.some(on)) && read());
    const timer = everyMs && setInterval(() => document.hidden || read(), everyMs);
    return () => {
      isOver = true;
      stopListening?.();
      clearInterval(timer);
    };
  }, [identity, world, everyMs]);

  return state?.identity === identity ? state : { data: undefined, error: undefined };
}

/** Pages may be nearly empty, so a list is given up on after one for each this many items wanted. */
const ITEMS_A_PAGE_READ = 2;

export interface Some<Item> {
  items: Item[];
  hasMore: boolean;
}

/** The first `most` items of a list, however its pages fall. */
export async function firstOf<Item>(
  list: (paging: { limit: number; cursor?: string | undefined }) => Promise<Page<Item>>,
  most: number,
  isWanted: (item: Item) => boolean = () => true,
): Promise<Some<Item>> {
  const items: Item[] = [];
  const limit = Math.min(most + 1, limits.pageItems);
  for (let cursor: string | undefined, pages = 1; ; pages++) {
    const page = await list({ limit, cursor });
    items.push(...page.items.filter(isWanted));
    if (!page.hasMore || items.length > most || pages >= most / ITEMS_A_PAGE_READ)
      return { items: items.slice(0, most), hasMore: page.hasMore || items.length > most };
    cursor = page.cursor;
  }
}

/** The address's query, which holds all that a view lets one choose. */
export function useChoices() {
  const { path, query, route } = useLocation();
  const given: Partial<Record<string, string>> = query;
  const href = (changes: Query) => withQuery(path, { ...query, ...changes });
  return { given, href, choose: (changes: Query) => route(href(changes), true) };
}
