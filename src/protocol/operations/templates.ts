import { z } from "zod";
import { limits } from "../limits.ts";
import { type Operation, TENANT, W } from "../operation.ts";
import { template, templatePlan, templateSummary } from "../records/templates.ts";
import { charterFields, world } from "../records/worlds.ts";
import { name, page, paging, recordOf, wait, withinBytes } from "../values.ts";

const templateName = name.describe("The template's name.");

const onTemplate = {
  path: "/v1/templates/{name}",
  object: "tenant",
  callers: TENANT,
  input: z.strictObject({ name: templateName }),
  output: template,
} as const;

const onFollower = { ...onTemplate, path: `${W}/template`, output: world } as const;

export const templateOperations = {
  "templates.put": {
    ...onTemplate,
    summary:
      "Store a charter and plans for many worlds, in place of all that it had. A change is a new version, sent to each.",
    method: "PUT",
    input: z
      .strictObject({
        name: templateName,
        ...charterFields,
        plans: recordOf(name, templatePlan, limits.listItems)
          .default({})
          .describe("Stored plans by name, each with the fields of `plans.put`."),
      })
      .check(withinBytes(limits.templateBytes)),
  },
  "templates.get": {
    ...onTemplate,
    summary: "Read a template, and how far its worlds have followed it.",
    method: "GET",
    input: z.strictObject({
      name: templateName,
      version: z.int().min(1).optional().describe("This version, in place of the latest."),
      wait: wait.optional().describe("How long to wait while any world is behind."),
    }),
  },
  "templates.list": {
    ...onTemplate,
    summary: "List the templates by name.",
    method: "GET",
    path: "/v1/templates",
    input: z.strictObject(paging),
    output: page(templateSummary),
  },
  "templates.delete": {
    ...onTemplate,
    summary: "Delete a template that no world follows, or one old version of any.",
    method: "DELETE",
    input: z.strictObject({
      name: templateName,
      version: z.int().min(1).optional().describe("Only this version, which is not the latest."),
    }),
  },
  "templates.follow": {
    ...onFollower,
    summary: "Have the world follow a template, whose charter takes the place of its own.",
    method: "PUT",
  },
  "templates.unfollow": {
    ...onFollower,
    summary: "Have the world follow no template. It keeps its charter and its plans.",
    method: "DELETE",
    input: z.strictObject({}),
  },
} as const satisfies Record<string, Operation>;
