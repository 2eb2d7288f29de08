import { z } from "zod";
import { limits } from "../limits.ts";
import { ANYONE_INSIDE, type Operation, TENANT, W } from "../operation.ts";
import { planCall, runRequest } from "../records/plans.ts";
import {
  planInputs,
  planSummary,
  signature,
  storedPlan,
  templateFields,
  trigger,
} from "../records/stored-plans.ts";
import { jsonObject, name, page, paging, recordOf, withinBytes } from "../values.ts";

const onPlan = {
  object: "world",
  callers: ANYONE_INSIDE,
  path: `${W}/plans/{name}`,
  output: storedPlan,
} as const;
const onTrigger = {
  object: "world",
  callers: TENANT,
  path: `${W}/triggers/{name}`,
  output: trigger,
} as const;
const planName = name.describe("The plan's name.");
const triggerName = name.describe("The trigger's name.");
const plain = z.union([z.string().max(limits.titleChars), z.number(), z.boolean()]);

export const storedPlanOperations = {
  "plans.put": {
    ...onPlan,
    summary: "Store a plan by name, with typed inputs. A change makes a new version.",
    method: "PUT",
    input: z
      .strictObject({
        name: planName,
        inputs: planInputs.default({}).describe("Each input's type, by name."),
        ...templateFields,
      })
      .check(withinBytes(limits.storedPlanBytes)),
  },
  "plans.expand": {
    ...onPlan,
    summary:
      "Check a plan as `runs.create` would, and show it with its patterns as ordinary tasks.",
    method: "POST",
    path: `${W}/expansions`,
    input: runRequest,
    output: z.looseObject({ tasks: z.array(jsonObject) }).describe("A plan that can be run."),
    onlyReads: true,
    repeatable: true,
    bodyLimit: "planBytes",
  },
  "plans.get": {
    ...onPlan,
    summary: "Read a stored plan.",
    method: "GET",
    input: z.strictObject({ name: planName, version: planCall.version }),
  },
  "plans.list": {
    ...onPlan,
    summary: "List the stored plans by name, each at its latest version.",
    method: "GET",
    path: `${W}/plans`,
    input: z.strictObject(paging),
    output: page(planSummary),
  },
  "plans.delete": {
    ...onPlan,
    summary: "Delete every version of a plan that no schedule or trigger names.",
    method: "DELETE",
    input: z.strictObject({ name: planName }),
  },
  "triggers.put": {
    ...onTrigger,
    summary:
      "Declare a signed URL that starts a stored plan, once for each delivery. Gives the URL and secret.",
    method: "PUT",
    input: z
      .strictObject({
        name: triggerName,
        ...planCall,
        inputs: jsonObject
          .default({})
          .describe("Values for the plan's inputs, with placeholders into `payload`."),
        when: recordOf(
          z.string().max(limits.keyChars),
          z.union([plain, z.array(plain).max(limits.listItems)]),
          limits.listItems,
        )
          .default({})
          .describe(
            "Ignore a delivery unless each path, such as `event` or `payload.action`, has one of these values.",
          ),
        signature: signature.default("standard"),
        secret: z
          .string()
          .min(1)
          .max(limits.keyChars)
          .optional()
          .describe("Made up at first, and then kept, unless set."),
      })
      .check(withinBytes(limits.inputBytes)),
    output: z.object({ ...trigger.shape, url: z.string(), secret: z.string() }),
  },
  "triggers.list": {
    ...onTrigger,
    summary: "List the triggers by name.",
    method: "GET",
    path: `${W}/triggers`,
    input: z.strictObject(paging),
    output: page(trigger),
  },
  "triggers.delete": {
    ...onTrigger,
    summary: "Delete a trigger. Its URL never works again.",
    method: "DELETE",
    input: z.strictObject({ name: triggerName }),
  },
} as const satisfies Record<string, Operation>;
