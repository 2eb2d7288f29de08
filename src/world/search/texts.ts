import { limits } from "../../protocol/limits.ts";
import type { Result } from "../../protocol/records/results.ts";
import { cut } from "../../protocol/text.ts";
import { answerOf, type FindingRow } from "../findings/rows.ts";
import type { MessageRow } from "../mail/messages.ts";
import type { EntryRow } from "../state/entries.ts";
import type { WholeTask } from "../tasks/views.ts";

/** The keys and values of some JSON, without its punctuation and escapes. */
export function wordsOfJson(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value ?? "");
  if (Array.isArray(value)) return value.map(wordsOfJson).join(", ");
  return Object.entries(value)
    .map(([key, inner]) => `${key}: ${wordsOfJson(inner)}`)
    .join(", ");
}

/** A snippet is one line, so a line break would not keep the fields apart. */
const BETWEEN = " · ";

const joined = (...parts: unknown[]) =>
  parts
    .map((part) => cut(wordsOfJson(part), limits.textChars))
    .filter((part) => part !== "")
    .join(BETWEEN);

export function textOfTask(task: WholeTask): string {
  const { title, description, input } = task;
  const result: Result | null = JSON.parse(task.result ?? "null");
  const key = [task.id, title].includes(task.key) ? null : task.key;
  return joined(
    title,
    description,
    JSON.parse(input ?? "null"),
    result?.summary,
    result?.output,
    key,
  );
}

export function textOfFinding(row: FindingRow): string {
  return joined(
    row.statement,
    [row.subject, answerOf(row)].filter((one) => one !== null).join(": "),
  );
}

export const textOfEntry = ({ key, value }: EntryRow) =>
  joined({ [key]: JSON.parse(value ?? "null") });

/** An artifact's first passage has its path too. */
export function textOfPassage(path: string, number: number, text: string): string {
  return number === 1 ? [path, text].filter(Boolean).join(BETWEEN) : text;
}

export const textOfMessage = ({ content }: MessageRow) => joined(JSON.parse(content));
