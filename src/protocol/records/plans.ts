import { z } from "zod";
import { defaults, limits } from "../limits.ts";
import {
  duration,
  json,
  jsonObject,
  key,
  line,
  moment,
  name,
  prose,
  withinBytes,
} from "../values.ts";
import { contract } from "./results.ts";

export const claimableKind = z.enum(["work", "review"]);

const dependency = z.union([
  key.transform((task) => ({ task, optional: false })),
  z.strictObject({ task: key, optional: z.boolean().default(false) }),
]);

const dependsOn = z
  .union([
    z.array(dependency).max(limits.tasksPerRun),
    dependency.transform((one) => [one]),
    z.null().transform(() => []),
  ])
  .default([]);

export const metadata = jsonObject
  .check(withinBytes(limits.metadataBytes))
  .describe("Yours; it comes back with the run and its events.");

export const taskFields = {
  key: key.optional().describe("Its name, unique in the run."),
  title: line.describe("What is to be done, in one line."),
  description: prose.optional().describe("Longer instructions."),
  input: json(limits.inputBytes).optional().describe("Any JSON, handed to the worker."),
  kind: claimableKind.default("work").describe("A claim takes only `work` unless it asks."),
  role: name.optional().describe("Only members of this role may claim it."),
  skill: name.optional().describe("Only members with this skill may claim it."),
  assignee: name.optional().describe("Only this member, by name or id, may claim it."),
  priority: z
    .int()
    .min(-limits.priority)
    .max(limits.priority)
    .default(0)
    .describe("Higher goes first."),
  lease: duration(limits.leaseMinMs, limits.leaseMaxMs)
    .default(defaults.lease)
    .describe("How long an attempt lives without a heartbeat."),
  maxAttempts: z
    .int()
    .min(1)
    .max(limits.maxAttempts)
    .default(defaults.maxAttempts)
    .describe("Failed attempts after which the task fails."),
  backoff: duration(0, limits.backoffMaxMs)
    .default(defaults.backoff)
    .describe("The pause before the first retry; it doubles each time."),
  deadline: moment.optional().describe("When it fails if unfinished: a duration or a time."),
  contract: contract.optional().describe("What done means."),
  dependsOn: dependsOn.describe("What must end first: keys in a plan, ids or keys in a live run."),
};
export type ProposedTask = z.output<z.ZodObject<typeof taskFields>>;

export const plan = z.strictObject({
  title: line.optional(),
  description: prose.optional(),
  key: key.optional().describe("The same key gives the same run."),
  metadata: metadata.optional(),
  deadline: moment.default(defaults.runDeadline).describe("When the run fails if unfinished."),
  resultFrom: key
    .optional()
    .describe("The task whose result is the run's; by default the only one with no dependant."),
  tasks: z
    .array(z.strictObject({ ...taskFields, key: key.describe("Its name, unique in the run.") }))
    .min(1)
    .max(limits.tasksPerRun),
});
export type Plan = z.input<typeof plan>;
