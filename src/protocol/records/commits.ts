import { z } from "zod";
import { limits } from "../limits.ts";
import { composed } from "../text.ts";
import { name } from "../values.ts";
import { addressFields } from "./addresses.ts";

/** The path that stands for a whole repository. */
export const EVERY_PATH = ".";

export const commitHash = z
  .string()
  .regex(/^(?:[0-9a-f]{40}|[0-9a-f]{64})$/, "must be a whole commit hash, as git rev-parse prints");

export const branch = z
  .string()
  .max(limits.keyChars, { abort: true })
  .regex(/^[^-\s\p{Cc}~^:?*[\\][^\s\p{Cc}~^:?*[\\]*$/u, "must be the name of a git branch");

function isRepositoryPath(path: string): boolean {
  const parts = path.replace(/\/$/, "").split("/");
  return path === EVERY_PATH || parts.every((part) => !/^\.{0,2}$|[\p{Cc}\\]/u.test(part));
}

export const repositoryPath = composed(limits.pathChars).refine(
  isRepositoryPath,
  "must be a file or folder from the repository's root, such as src/api, or . for all of it",
);

export const reservedPaths = z
  .array(
    repositoryPath.refine(
      (path) => !path.includes("*"),
      "must be a file or a folder such as src/api, not a pattern",
    ),
  )
  .max(limits.reservedPaths);

/** With a slash at each end, a path starts with every path that it lies within. */
export const prefixOf = (path: string) =>
  path === EVERY_PATH ? "/" : `/${path.replace(/\/$/, "")}/`;

export const commitDemand = z.strictObject({
  ...addressFields,
  check: name.optional().describe("The name of the runner's check that the merged tree must pass."),
});

export const proposedCommit = z.strictObject({
  hash: commitHash,
  base: commitHash.describe("The commit that the work started from."),
  branch: branch.optional().describe("A branch that holds it."),
  target: branch.optional().describe("The branch that it is to be merged into."),
  paths: z
    .array(repositoryPath)
    .max(limits.commitPaths)
    .optional()
    .describe("The files that it changes, or folders that hold them."),
});
export type ProposedCommit = z.infer<typeof proposedCommit>;

export const commit = z
  .object({
    hash: z.string(),
    base: z.string(),
    branch: z.string().optional(),
    target: z.string().optional(),
    paths: z.array(z.string()).optional(),
    merged: z.string().optional().describe("The commit by which it was merged, once it has been."),
  })
  .meta({ id: "Commit" });
export type Commit = z.infer<typeof commit>;
