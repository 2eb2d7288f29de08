import { z } from "zod";
import { ANYONE_INSIDE, type Operation, W } from "../operation.ts";
import { event, eventFilter } from "../records/events.ts";
import { page, paging, time, wait } from "../values.ts";

export const eventOperations = {
  "events.list": {
    summary: "Read the event log in order. The same route serves SSE and WebSocket.",
    method: "GET",
    path: `${W}/events`,
    object: "world",
    callers: ANYONE_INSIDE,
    input: z.strictObject({
      ...paging,
      cursor: paging.cursor.describe("Where to resume; `now` skips what has happened so far."),
      wait: wait.optional().describe("How long to wait while there is nothing new."),
      ...eventFilter,
    }),
    output: page(event),
  },
  "events.latest": {
    summary: "Read the event log backwards, from its end.",
    method: "GET",
    path: `${W}/events/latest`,
    object: "world",
    callers: ANYONE_INSIDE,
    input: z.strictObject({
      ...paging,
      before: z.int().min(1).optional().describe("Only those with a lower `seq`."),
      ...eventFilter,
    }),
    output: page(event),
  },
  "tickets.create": {
    summary: "Get a single-use ticket, with which a browser opens the event stream.",
    method: "POST",
    path: `${W}/tickets`,
    object: "world",
    callers: ANYONE_INSIDE,
    everyRole: true,
    onlyReads: true,
    input: z.strictObject({}),
    output: z.object({ ticket: z.string(), expiresAt: time }),
    creates: true,
    tokenAt: ["ticket"],
  },
} as const satisfies Record<string, Operation>;
