import { base64url } from "jose";
import { limits } from "../protocol/limits.ts";
import type { Page } from "../protocol/values.ts";
import { refuseField } from "./refusal.ts";

const SCAN_CHUNK = 100;

/** Marks a cursor that stands at a row hidden from its reader. The service seals such a one. */
export const HIDDEN_MARK = "hidden:";

/** A list in a total order. `view` leaves a row out by giving nothing for it. */
export interface Listing<Row, Position, Item> {
  rows(after: Position, count: number): Row[];
  position(row: Row): Position;
  view(row: Row): Item | undefined;
}

/** Reads a bounded stretch of a list. The position always moves past what was looked at. */
export function scan<Row, Position, Item>(
  listing: Listing<Row, Position, Item>,
  start: Position,
  limit: number,
): { items: Item[]; position: Position; hasMore: boolean } {
  const items: Item[] = [];
  let position = start;
  let scanned = 0;
  let size = 0;
  for (let count = limit + 1; ; count = Math.max(count, SCAN_CHUNK)) {
    const rows = listing.rows(position, count);
    for (const row of rows) {
      const isFull = items.length >= limit || size >= limits.pageBytes;
      if (isFull || scanned++ >= limits.rowsScanned) return { items, position, hasMore: true };
      position = listing.position(row);
      const item = listing.view(row);
      if (item === undefined) continue;
      items.push(item);
      size += JSON.stringify(item).length;
    }
    if (rows.length < count) return { items, position, hasMore: false };
  }
}

/**
 * One page of the list called `name`, which begins after the position `origin`. Its cursor stands
 * at the last item shown, unless a whole scan showed nothing and the reader must be moved on.
 */
export function pageOf<Row, Position extends string | number, Item>(
  name: string,
  paging: { limit: number; cursor?: string | undefined },
  listing: Listing<Row, Position, Item> & { origin: Position },
): Page<Item> {
  const cursorAt = (position: Position) => base64url.encode(JSON.stringify([name, position]));
  const start = paging.cursor ? positionIn(paging.cursor, name, listing.origin) : listing.origin;
  let lastShown = start;
  const view = (row: Row) => {
    const item = listing.view(row);
    if (item !== undefined) lastShown = listing.position(row);
    return item;
  };
  const { items, position, hasMore } = scan({ ...listing, view }, start, paging.limit);
  if (items.length > 0) {
    return { items, cursor: cursorAt(lastShown), hasMore: hasMore && goesOn(listing, position) };
  }
  const cursor = hasMore ? HIDDEN_MARK + cursorAt(position) : paging.cursor || cursorAt(start);
  return { items, cursor, hasMore };
}

/** Hidden rows at the end of a list are not more of it. */
function goesOn<Row, Position, Item>(listing: Listing<Row, Position, Item>, after: Position) {
  const { items, hasMore } = scan(listing, after, 1);
  return hasMore || items.length > 0;
}

export function refuseCursor(): never {
  refuseField("invalid_cursor", "cursor", "is not from this list; leave it out to start again");
}

function positionIn<Position>(cursor: string, name: string, origin: Position): Position {
  try {
    const bytes = base64url.decode(cursor.replace(HIDDEN_MARK, ""));
    const [list, position] = JSON.parse(new TextDecoder().decode(bytes));
    if (list === name && typeof position === typeof origin) return position;
  } catch {
    // Not a cursor at all; refused below like one from another list.
  }
  refuseCursor();
}
