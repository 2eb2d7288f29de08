import type { LogLevel } from "../protocol/log-levels.ts";

/** Ids, numbers and the service's own words. Never a name, a URL or anything else that a caller wrote. */
export type LogFacts = Record<string, string | string[] | number | undefined>;

const MESSAGE_CHARS = 200;
const FRAMES = 12;

/** The one place where the service writes to its log: a line of JSON. */
export function log(level: LogLevel, event: string, facts: LogFacts): void {
  const time = new Date(Date.now()).toISOString();
  console[level](JSON.stringify({ time, level, event, ...facts }));
}

/** The id that an address or a subject starts with. Whatever follows may be somebody's name. */
export function idIn(text: string | undefined): string | undefined {
  return /^[a-z]+_(?:[a-z]+_)?[0-9a-z]{12}(?=\/|$)/.exec(text ?? "")?.[0];
}

/** What may be logged of something that was thrown. */
export function factsOf(error: unknown): LogFacts {
  if (!(error instanceof Error)) return { error: typeof error };
  const { name, message, stack = "" } = error;
  const frames = stack
    .replace(message, "")
    .split("\n")
    .flatMap((line) => /^\s+at (.*)/.exec(line)?.[1] ?? []);
  return { error: name, message: ownWords(message), stack: frames.slice(0, FRAMES) };
}

/**
 * The runtime and libraries put what they were given into their messages: in quotes or brackets,
 * after a colon, or as a URL. So a message ends there, and loses any word that could be a key.
 * SQLite names only tables and columns after its colons.
 */
function ownWords(message: string): string {
  const end = message.includes("SQLITE_") ? /["'`]/ : /["'`([{<=\n]|\S+:\/\/|:/;
  const [start = ""] = message.slice(0, MESSAGE_CHARS).split(end);
  const words = start.replace(/(?<!\S)(?!SQLITE_)\S{24,}/g, "…").trim();
  return start === message ? words : `${words} …`;
}
