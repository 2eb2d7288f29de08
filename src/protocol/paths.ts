import { limits } from "./limits.ts";
import { composed, cut, normalised } from "./text.ts";

/** The world keeps these itself. `scratch/` is each agent's own, and `mounts/` is outside. */
const KEPT_ROOTS = ["shared", "system"];
const ROOTS = [...KEPT_ROOTS, "scratch", "mounts"];

export const rootOf = (path: string) => path.split("/", 1)[0];

/** What is wrong with an artifact's path, if anything. */
export function pathFault(path: string, roots = ROOTS): string | undefined {
  const [root = "", ...below] = path.split("/");
  if ([root, ...below].some((part) => part === "." || part === "..")) {
    return "must not have . or .. as a part; write the path in full";
  }
  if (/[\p{Cc}\\#]/u.test(path)) return "must not hold a control character, # or \\";
  if (!roots.includes(root) || below.length === 0) {
    return `must start with ${roots.map((one) => `${one}/`).join(" or ")}, as in shared/report.md`;
  }
  if (below.includes("")) return "must not have an empty part or end with /";
  if (/@\d+$/.test(path)) return "must not end with @ and a number, which names a version";
  return undefined;
}

const checked = (faultOf: (text: string) => string | undefined) =>
  composed(limits.pathChars).superRefine((text, context) => {
    const message = faultOf(text);
    if (message) context.addIssue({ code: "custom", message });
  });

export const path = checked((text) => pathFault(text));
export const writtenPath = checked((text) => pathFault(text, ["shared", "scratch"]));
export const keptPath = checked((text) => pathFault(text, KEPT_ROOTS));

/** A folder, with or without its last slash, or one file. */
export const pathPrefix = checked((prefix) =>
  prefix.includes("*")
    ? "must be a folder such as shared/docs/, not a pattern"
    : pathFault(`${prefix.replace(/\/$/, "")}/file`, [...KEPT_ROOTS, "mounts"]),
);

/** Prefixes match whole parts: `shared/doc` covers `shared/doc/a` and not `shared/docs`. */
export function isWithin(path: string, prefixes: readonly string[]): boolean {
  return prefixes.some(
    (prefix) => path === prefix || path.startsWith(prefix.endsWith("/") ? prefix : `${prefix}/`),
  );
}

/** An outsider's name for a file is only a label: what goes in the path is plain. */
export function plainName(filename: string | undefined): string | undefined {
  const plain = normalised(filename ?? "")
    .split(/[/\\]/)
    .at(-1)
    ?.replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "_");
  return plain && !/^\.+$/.test(plain) ? cut(plain, limits.nameChars * 2) : undefined;
}
