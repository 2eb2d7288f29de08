import { checkEventTypes } from "../../kernel/event-types.ts";
import { type PageSize, type Paging, pageOf, scan } from "../../kernel/pages.ts";
import { refuseField } from "../../kernel/refusal.ts";
import { covers } from "../../protocol/catalogue.ts";
import { toTime } from "../../protocol/durations.ts";
import type { WorldEvent } from "../../protocol/records/events.ts";
import type { Page } from "../../protocol/values.ts";
import type { EventRow } from "../bundles.ts";
import type { Caller, World } from "../context.ts";
import { type Audience, canSee, isOwnRun } from "../visibility.ts";
import { lastSeq } from "./append.ts";
import { eventAt, eventsAfter, eventsBefore } from "./rows.ts";

export interface LogFilter {
  run?: string | undefined;
  subject?: string | undefined;
  types?: string[] | undefined;
}

export interface LogQuery extends PageSize, LogFilter {
  after: number;
  /** Leave out the reader's own wakes, and what its own calls did or set off. */
  othersOnly?: boolean;
}

/** No chain of reactions that a member would take for its own doing is longer. */
const CAUSES_FOLLOWED = 10;

/** The seq that a cursor resumes after. */
export function seqOf(world: World, cursor: string | undefined): number {
  if (!cursor || cursor === "0") return 0;
  if (cursor === "now") return lastSeq(world);
  const [, epoch, seq] = /^(\w+)\.(\d{1,15})$/.exec(cursor) ?? [];
  if (epoch === world.info.epoch && Number(seq) <= lastSeq(world)) return Number(seq);
  const message =
    "is not from this world's log; give an event's cursor, `now`, or none for the start";
  refuseField("invalid_cursor", "cursor", message);
}

type Completing = (event: WorldEvent) => WorldEvent;

/** The next events that the caller may see, each passed through `complete`. */
export function readLog(
  world: World,
  caller: Caller,
  query: LogQuery,
  complete: Completing,
): Page<WorldEvent> {
  const listing = {
    ...shownBy(world, caller, query, complete),
    rows: (seq: number, count: number) => eventsAfter(world, seq, count),
  };
  const { items, position, hasMore } = scan(listing, query.after, query);
  return { items, cursor: cursorOf(world, position), hasMore };
}

/** As `readLog`, from `before` back to `after`. */
export function readLogBackwards(
  world: World,
  caller: Caller,
  query: LogQuery & Paging & { before?: number | undefined },
  complete: Completing,
): Page<WorldEvent> {
  return pageOf("latest", query, {
    ...shownBy(world, caller, query, complete),
    origin: query.before ?? Number.MAX_SAFE_INTEGER,
    rows: (seq: number, count) => eventsBefore(world, seq, query.after, count),
  });
}

function shownBy(world: World, caller: Caller, query: LogQuery, complete: Completing) {
  const { run, subject, types, othersOnly } = query;
  checkEventTypes(types, "types");
  const isWanted = (row: EventRow) =>
    (run === undefined || row.run === run) &&
    (subject === undefined || row.subject === subject) &&
    (types === undefined || types.some((pattern) => covers(pattern, row.type))) &&
    !(othersOnly && isOwn(world, caller, row));
  return {
    position: (row: EventRow) => row.seq,
    view: (row: EventRow) =>
      isWanted(row) && isVisible(world, caller, row) ? complete(eventView(world, row)) : undefined,
  };
}

export function canSeeEvent(world: World, caller: Caller, seq: number): boolean {
  const row = eventAt(world, seq);
  return row !== undefined && isVisible(world, caller, row);
}

function isOwn(world: World, { id }: Caller, row: EventRow): boolean {
  return (row.type === "agent.woke" ? row.subject : callerBehind(world, row)) === id;
}

function callerBehind(world: World, event: EventRow): string | undefined {
  let row: EventRow | undefined = event;
  for (let step = 0; step < CAUSES_FOLLOWED && row?.cause.startsWith("event:"); step++)
    row = eventAt(world, Number(row.cause.slice("event:".length)));
  return row?.cause.startsWith("call:") ? row.actor : undefined;
}

function isVisible(world: World, caller: Caller, row: EventRow): boolean {
  const audience: Audience = JSON.parse(row.audience ?? "{}");
  if (row.run === null) return canSee(world, caller, audience);
  // An event comes with its run's metadata, so another run's is not shareable though its subject is.
  const about = `about:${row.run}` as const;
  const scopes = [...(audience.scopes ?? ["world" as const]), about];
  return isOwnRun(world, caller, [about]) && canSee(world, caller, { ...audience, scopes });
}

export function cursorOf(world: World, seq: number): string {
  return `${world.info.epoch}.${seq}`;
}

function eventView(world: World, row: EventRow): WorldEvent {
  const { seq, type, actor, authority, cause, subject, run } = row;
  const event = { seq, cursor: cursorOf(world, seq), type, at: toTime(row.at), actor, authority };
  return { ...event, cause, subject, ...(run === null ? {} : { run }), data: JSON.parse(row.data) };
}
