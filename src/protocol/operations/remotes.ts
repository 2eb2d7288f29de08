import { z } from "zod";
import { limits } from "../limits.ts";
import { type Operation, TENANT, W } from "../operation.ts";
import { remote, remoteFields } from "../records/remotes.ts";
import { name, page, paging } from "../values.ts";

const remoteName = name.describe("Its name as a member.");

const onRemote = {
  path: `${W}/remotes/{name}`,
  object: "world",
  callers: TENANT,
  input: z.strictObject({ name: remoteName }),
  output: remote,
} as const;

export const remoteOperations = {
  "remotes.put": {
    ...onRemote,
    summary: "Make an outside A2A agent a member, which is sent the tasks of its role.",
    method: "PUT",
    input: z.strictObject({
      name: remoteName,
      role: name.describe("The role whose tasks it takes."),
      ...remoteFields,
      credential: z
        .string()
        .max(limits.apiKeyChars)
        .trim()
        .min(1, { error: "is empty", abort: true })
        .regex(/^[ -~]+$/, "must be one line of plain ASCII")
        .nullable()
        .optional()
        .describe("Never returned. Left out, the last is kept while the origin is; null drops it."),
    }),
  },
  "remotes.get": {
    ...onRemote,
    summary: "Read a remote agent's settings, and how its tasks stand.",
    method: "GET",
  },
  "remotes.list": {
    ...onRemote,
    summary: "List the remote agents.",
    method: "GET",
    path: `${W}/remotes`,
    input: z.strictObject(paging),
    output: page(remote),
  },
  "remotes.delete": {
    ...onRemote,
    summary: "Retire a remote agent, cancel what it was sent, and forget its credential.",
    method: "DELETE",
  },
} as const satisfies Record<string, Operation>;
