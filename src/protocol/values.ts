import { z } from "zod";
import { DURATION, toDuration, toMs } from "./durations.ts";
import { defaults, limits } from "./limits.ts";
import { idIn } from "./references.ts";
import { composed } from "./text.ts";

const NAME = /^[\p{L}\p{N}](?:[\p{L}\p{M}\p{N}_.@+ -]|\u200c|\u200d)*(?<! )$/u;
const KEY = /^(?!\s)[^\p{Cc}]+(?<!\s)$/u;

/** Briefs and searches print references, so one may stand for its id. */
export const id = z.string().overwrite(idIn).min(1).max(limits.nameChars);
export const time = z.iso.datetime({ offset: true }).max(limits.timeChars);

export const name = composed(limits.nameChars).refine(
  (text) => NAME.test(text),
  "must start with a letter or digit, and hold only letters, digits, inner spaces and _ . @ + -",
);

const keyText = composed(limits.keyChars).refine(
  (text) => KEY.test(text),
  "must be one line, not empty, with no space at either end",
);

/** People number their tasks, so a whole number is a key too. */
export const key = z.union([keyText, z.int().transform(String)]);

const text = (max: number) =>
  z
    .string()
    .max(max)
    .refine((value) => value.trim() !== "", "must not be empty");

export const line = text(limits.titleChars);
export const note = text(limits.noteChars);
export const prose = text(limits.textChars);
export const lines = z.array(line).max(limits.listItems);

export function duration(minMs: number, maxMs: number) {
  const error = "must be a duration such as 500ms, 30s, 5m, 2h or 7d";
  return z
    .string(error)
    .regex(DURATION, { error, abort: true })
    .refine(
      (value) => toMs(value) >= minMs && toMs(value) <= maxMs,
      `must be from ${toDuration(minMs)} to ${toDuration(maxMs)}`,
    );
}

export const moment = z
  .string()
  .max(limits.timeChars, { abort: true })
  .refine(
    (value) => DURATION.test(value) || time.safeParse(value).success,
    "must be a duration from now, such as 2h, or a time such as 2030-01-31T09:00:00Z",
  );

export const reference = z.string().min(1).max(limits.referenceChars);
export const confidence = z.number().min(0).max(1);

export const SCOPE = /^(?:world|shareable|(run|task|role)(?::(.+))?)$/;

export const scope = z
  .string()
  .max(limits.keyChars, { abort: true })
  .regex(
    SCOPE,
    "must be world, shareable, run, task or role, or name one: run:ID, task:ID or role:NAME",
  );

export const stateKey = keyText
  .refine((text) => !/[?#]|@\d+$/.test(text), "must not hold ? or #, or end with @ and a number")
  .refine(
    (text) => text.split("/").every((part) => !/^\.{0,2}$/.test(part)),
    "must not have an empty part, . or .. between its slashes",
  );

export const url = z.string().min(1).max(limits.urlChars);

export const period = duration(limits.leaseMinMs, limits.deadlineMaxMs);

export const wait = duration(0, limits.waitMs);

export function jsonBytes(value: unknown): number {
  return new TextEncoder().encode(JSON.stringify(value) ?? "").length;
}

/** A check that a value, written as JSON, is no larger than `maxBytes`. */
export function withinBytes(maxBytes: number) {
  return z.superRefine((value: unknown, context) => {
    if (jsonBytes(value) <= maxBytes) return;
    context.addIssue({ code: "too_big", origin: "json", maximum: maxBytes });
  });
}

/** Values by name, of which there may be so many. */
export function recordOf<Value extends z.ZodType>(
  names: z.ZodType<string, string>,
  value: Value,
  most = limits.namedEntries,
) {
  return z
    .record(names, value)
    .superRefine((entries, context) => {
      if (Object.keys(entries).length > most)
        context.addIssue({ code: "too_big", origin: "record", maximum: most });
    })
    .meta({ maxProperties: most });
}

export const json = (maxBytes: number) => z.unknown().check(withinBytes(maxBytes));

/** An object of the caller's own, kept exactly as it came. */
export const jsonObject = z
  .unknown()
  .refine(
    (value) => typeof value === "object" && value !== null && !Array.isArray(value),
    "must be an object",
  )
  .meta({ type: "object" }) as z.ZodType<Record<string, unknown>, Record<string, unknown>>;

export const replyTokens = z.int().min(100).max(limits.replyTokens).optional();

export const paging = {
  limit: z
    .int()
    .min(1)
    .max(limits.pageItems)
    .optional()
    .describe(`Items a page; ${defaults.pageItems} unless set.`),
  tokens: replyTokens.describe(
    `A page ends before it passes this; ${defaults.replyTokens} for a member that gives no limit.`,
  ),
  cursor: z.string().max(limits.cursorChars).optional().describe("The cursor of the page before."),
};

export interface Page<Item> {
  items: Item[];
  cursor: string;
  hasMore: boolean;
}

export function page<Item extends z.ZodType>(item: Item) {
  return z.object({ items: z.array(item), cursor: z.string(), hasMore: z.boolean() });
}
