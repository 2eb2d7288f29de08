import { z } from "zod";
import { ANYONE_INSIDE, type Operation, TENANT, W } from "../operation.ts";
import { activity, graphNode } from "../records/overviews.ts";
import { id, page, paging, time } from "../values.ts";

const reading = { method: "GET", object: "world", callers: ANYONE_INSIDE } as const;

export const overviewOperations = {
  "runs.graph": {
    ...reading,
    summary: "List a run's tasks in brief, each with all its dependencies and its budget.",
    path: `${W}/runs/{id}/graph`,
    input: z.strictObject({ id: id.describe("The run's id."), ...paging }),
    output: page(graphNode),
  },
  "agents.activity": {
    ...reading,
    summary: "List the members by name, with what each holds and whether it sleeps.",
    path: `${W}/activity`,
    input: z.strictObject(paging),
    output: page(activity),
  },
  "brief.given": {
    ...reading,
    summary: "Read the first brief that an attempt was given.",
    path: `${W}/attempts/{id}/brief`,
    callers: TENANT,
    input: z.strictObject({ id: id.describe("The attempt's id.") }),
    output: z.object({ text: z.string(), tokens: z.int(), at: time }),
  },
  "links.create": {
    summary: "Get a link that opens the console signed in as the caller, once.",
    method: "POST",
    path: `${W}/links`,
    object: "world",
    callers: ["tenant", "member"],
    everyRole: true,
    onlyReads: true,
    input: z.strictObject({}),
    output: z.object({ url: z.string(), expiresAt: time }),
    creates: true,
  },
  "links.redeem": {
    summary: "Use a link up, with its ticket as the token, and get the token that it stands for.",
    method: "POST",
    path: `${W}/links/redeem`,
    object: "world",
    callers: ["link"],
    everyRole: true,
    input: z.strictObject({}),
    output: z.object({ token: z.string() }),
    tokenAt: ["token"],
  },
} as const satisfies Record<string, Operation>;
