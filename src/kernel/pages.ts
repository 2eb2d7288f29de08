import { base64url } from "jose";
import { z } from "zod";
import { catalogue } from "../protocol/catalogue.ts";
import { defaults, limits } from "../protocol/limits.ts";
import type { Operation } from "../protocol/operation.ts";
import type { Page } from "../protocol/values.ts";
import { allowanceOf } from "./allowance.ts";
import type { Call } from "./call.ts";
import { refuseField } from "./refusal.ts";
import { ShelfFull } from "./shelf.ts";

const SCAN_CHUNK = 100;

/** Marks a cursor that stands at a row hidden from its reader. The service seals such a one. */
export const HIDDEN_MARK = "hidden:";

/** Sorts after every text that starts with a given prefix. `LIKE` cannot take a long pattern. */
export const LAST_CHARACTER = "\u{10ffff}";

/** A list in a total order. `view` leaves a row out by giving nothing for it. */
export interface Listing<Row, Position, Item> {
  rows(after: Position, count: number): Iterable<Row>;
  position(row: Row): Position;
  view(row: Row): Item | undefined;
}

export interface PageSize {
  limit?: number | undefined;
  tokens?: number | undefined;
}

export interface Paging extends PageSize {
  cursor?: string | undefined;
}

export const givesPage = ({ operation }: Call) =>
  ["limit", "cursor"].some((field) => field in catalogue[operation].input.shape);

/** A member may be a model, so its lists are short unless it says how long. */
export function sizedForMember(operation: Operation, input: object): object {
  const isSized = ["limit", "tokens"].some((field) => Reflect.get(input, field) !== undefined);
  return isSized || !("tokens" in operation.input.shape)
    ? input
    : { ...input, tokens: defaults.replyTokens };
}

/**
 * Reads a bounded stretch of a list. `position` moves past all that was looked at, and `lastShown`
 * stands at the last item. The first item is given whatever its size, so that a reader gets on.
 */
export function scan<Row, Position, Item>(
  listing: Listing<Row, Position, Item>,
  start: Position,
  { limit = defaults.pageItems, tokens }: PageSize,
): { items: Item[]; position: Position; lastShown: Position; hasMore: boolean } {
  const items: Item[] = [];
  const fits = allowanceOf(tokens);
  let [position, lastShown] = [start, start];
  let [scanned, size, isOver] = [0, 0, false];
  const ending = (hasMore: boolean) => ({ items, position, lastShown, hasMore });
  try {
    for (let count = limit + 1; ; count = Math.max(count, SCAN_CHUNK)) {
      const scannedBefore = scanned;
      for (const row of listing.rows(position, count)) {
        const isFull = isOver || items.length >= limit || size >= limits.pageBytes;
        if (isFull || scanned++ >= limits.rowsScanned) return ending(true);
        const item = listing.view(row);
        if (item !== undefined) {
          const json = JSON.stringify(item);
          isOver = !fits(json);
          if (isOver && items.length > 0) return ending(true);
          items.push(item);
          size += json.length;
          lastShown = listing.position(row);
        }
        position = listing.position(row);
      }
      if (scanned - scannedBefore < count) return ending(false);
    }
  } catch (error) {
    if (error instanceof ShelfFull && position !== start) return ending(true);
    throw error;
  }
}

/**
 * One page of the list called `name`, which begins after the position `origin`. Its cursor stands
 * at the last item shown, unless a whole scan showed nothing and the reader must be moved on.
 */
export function pageOf<Row, Position extends string | number, Item>(
  name: string,
  paging: Paging,
  listing: Listing<Row, Position, Item> & { origin: Position },
): Page<Item> {
  const cursorAt = (position: Position) => encodeCursor([name, position]);
  const start = paging.cursor ? positionIn(paging.cursor, name, listing.origin) : listing.origin;
  const { items, position, lastShown, hasMore } = scan(listing, start, paging);
  if (items.length > 0) {
    return { items, cursor: cursorAt(lastShown), hasMore: hasMore && goesOn(listing, position) };
  }
  const cursor = hasMore ? HIDDEN_MARK + cursorAt(position) : paging.cursor || cursorAt(start);
  return { items, cursor, hasMore };
}

/** Hidden rows at the end of a list are not more of it. */
function goesOn<Row, Position, Item>(listing: Listing<Row, Position, Item>, after: Position) {
  try {
    const { items, hasMore } = scan(listing, after, { limit: 1 });
    return hasMore || items.length > 0;
  } catch (error) {
    if (error instanceof ShelfFull) return true;
    throw error;
  }
}

export function refuseCursor(): never {
  refuseField("invalid_cursor", "cursor", "is not from this list; leave it out to start again");
}

export const encodeCursor = (position: unknown) => base64url.encode(JSON.stringify(position));

/** What a cursor holds, if that fits the schema. */
export function decodeCursor<Position>(cursor: string, schema: z.ZodType<Position>): Position {
  try {
    return schema.parse(JSON.parse(new TextDecoder().decode(base64url.decode(cursor))));
  } catch {
    refuseCursor();
  }
}

const parts = z.array(z.unknown());

function positionIn<Position>(cursor: string, name: string, origin: Position): Position {
  const [list, position] = decodeCursor(cursor.replace(HIDDEN_MARK, ""), parts);
  if (list !== name || typeof position !== typeof origin) refuseCursor();
  return position as Position;
}
