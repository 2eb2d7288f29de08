import { z } from "zod";
import { limits } from "./limits.ts";

const ROOTS = ["shared", "system"];

/** What is wrong with an artifact's path, if anything. */
export function pathFault(path: string): string | undefined {
  const [root = "", ...below] = path.split("/");
  if ([root, ...below].some((part) => part === "." || part === "..")) {
    return "must not have . or .. as a part; write the path in full";
  }
  if (/[\p{Cc}\\#]/u.test(path)) return "must not hold a control character, # or \\";
  if (!ROOTS.includes(root) || below.length === 0) {
    return "must start with shared/ or system/, as in shared/report.md";
  }
  if (below.includes("")) return "must not have an empty part or end with /";
  if (/@\d+$/.test(path)) return "must not end with @ and a number, which names a version";
  return undefined;
}

const checked = (faultOf: (text: string) => string | undefined) =>
  z
    .string()
    .max(limits.pathChars, { abort: true })
    .normalize("NFC")
    .superRefine((text, context) => {
      const message = faultOf(text);
      if (message) context.addIssue({ code: "custom", message });
    });

export const path = checked(pathFault);

/** A folder, with or without its last slash, or one file. */
export const pathPrefix = checked((prefix) =>
  prefix.includes("*")
    ? "must be a folder such as shared/docs/, not a pattern"
    : pathFault(`${prefix.replace(/\/$/, "")}/file`),
);

/** Prefixes match whole parts: `shared/doc` covers `shared/doc/a` and not `shared/docs`. */
export function isWithin(path: string, prefixes: readonly string[]): boolean {
  return prefixes.some(
    (prefix) => path === prefix || path.startsWith(prefix.endsWith("/") ? prefix : `${prefix}/`),
  );
}
