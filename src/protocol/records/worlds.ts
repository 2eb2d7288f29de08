import { z } from "zod";
import { defaults, limits } from "../limits.ts";
import { pathPrefix } from "../paths.ts";
import {
  confidence,
  duration,
  lines,
  name,
  period,
  prose,
  recordOf,
  time,
  url,
} from "../values.ts";
import { addressFields } from "./addresses.ts";
import { disputePolicy } from "./disputes.ts";
import { guards } from "./policies.ts";
import { card, skill } from "./skills.ts";

const prefixes = z.array(pathPrefix).max(limits.listItems);

const cap = z.int().min(1).max(limits.membersPerWorld);
const roleNames = z.array(name).max(limits.rolesPerCharter);

export const difficulty = z.int().min(1).max(10);

export const BUILT_IN_ROLES = ["coordinator", "worker", "verifier"] as const;

export const roleDraft = z.strictObject({
  extends: z
    .enum(BUILT_IN_ROLES)
    .optional()
    .describe("The built-in role that fills in what is left out: the same name, or `worker`."),
  description: prose.optional(),
  instructions: prose.optional().describe("How to do the job. No other role is shown them."),
  must: lines.optional().describe("What its members must do."),
  mustNot: lines.optional().describe("What its members must not do."),
  reportsTo: name.nullable().optional().describe("The role above this one."),
  operations: z
    .array(z.string().max(limits.nameChars))
    .max(limits.listItems)
    .optional()
    .describe("What they may call: `tasks.get`, `tasks.*` or `*`."),
  read: prefixes.optional().describe("The artifact folders that they may read."),
  write: prefixes.optional().describe("The artifact folders that they may write."),
  assigns: z
    .array(z.union([name, z.literal("*")]))
    .max(limits.rolesPerCharter)
    .optional()
    .describe("The roles that they may give work to; `*` is anyone."),
  minConfidence: confidence
    .optional()
    .describe("The least confidence with which they may share a finding beyond its task."),
  broadcast: z
    .boolean()
    .optional()
    .describe("Whether they may send mail to `*`. People always may."),
  concurrency: cap.optional().describe("The most attempts that its members hold at once."),
  stronger: z
    .strictObject({ role: name, fromDifficulty: difficulty })
    .optional()
    .describe("The role that gets this one's tasks from a difficulty up."),
});
export type RoleDraft = z.infer<typeof roleDraft>;

const action = z.strictObject({
  deny: roleNames.optional().describe("Roles that are refused at once."),
  allow: roleNames.optional().describe("Roles that are granted it at once."),
  grantors: roleNames.optional().describe("Roles that may decide for those working below them."),
  approver: z
    .strictObject(addressFields)
    .optional()
    .describe("Which people decide; any unless set."),
  expires: period.optional().describe("How long a grant lasts."),
});
export type Action = z.infer<typeof action>;

const sharing = z.strictObject({
  secrets: z.boolean().optional().describe("Whether credentials are redacted; true unless set."),
  patterns: z
    .array(z.string().min(1).max(limits.patternChars))
    .max(limits.redactionPatterns)
    .optional()
    .describe("Regular expressions, in RE2's syntax, whose matches are redacted too."),
  artifacts: z
    .boolean()
    .optional()
    .describe("Whether text artifacts are redacted; true unless set."),
  longText: z
    .int()
    .min(limits.keyChars)
    .max(limits.textChars)
    .optional()
    .describe(
      `Characters past which a text moves to an artifact; ${defaults.longText} unless set.`,
    ),
});

export const mcpServerName = z
  .string()
  .regex(
    /^[a-z][a-z0-9-]{0,19}$/,
    "must be up to 20 small letters, digits and -, as tools' names hold it",
  );

const mcpServer = z.strictObject({
  url: url.describe("Its Streamable HTTP endpoint. Members can read it, so it holds no secret."),
  roles: roleNames.optional().describe("The roles that may use it; all unless set."),
  tools: z
    .array(z.string().min(1).max(limits.keyChars))
    .max(limits.listItems)
    .optional()
    .describe("Which of its tools they may use; all unless set."),
});

export const charterFields = {
  goal: prose.optional().describe("What the world is for."),
  rules: lines.optional().describe("What every member is told to keep to."),
  roles: recordOf(name, roleDraft, limits.rolesPerCharter)
    .optional()
    .describe("The roles by name. Once any is listed, no other role exists."),
  actions: recordOf(name, action).optional().describe("The actions that need approval, by name."),
  concurrency: z
    .strictObject({
      world: cap.optional().describe("Live attempts in the world."),
      agent: cap.optional().describe("Live attempts of one member."),
      key: cap.optional().describe("Running tasks with one `concurrencyKey`; 1 unless set."),
      keys: recordOf(name, cap).optional().describe("The same, for particular keys."),
    })
    .optional()
    .describe("Caps on what runs at once."),
  limits: z
    .strictObject({
      depth: z.int().min(1).max(limits.taskDepth).optional(),
      fanOut: z.int().min(1).max(limits.childrenPerTask).optional(),
      tasks: z.int().min(1).max(limits.tasksPerRun).optional(),
      mailHops: z
        .int()
        .min(2)
        .max(limits.mailHops)
        .optional()
        .describe(
          `Messages that may each follow on another with no work done; ${defaults.mailHops} unless set.`,
        ),
      handoffs: z.int().min(0).max(limits.handoffs).optional(),
      bytes: z
        .int()
        .min(limits.worldMinBytes)
        .max(limits.worldBytes)
        .optional()
        .describe(
          "The size of the world's database at which it refuses new work. It warns at half.",
        ),
    })
    .optional()
    .describe("Limits on how a run and the world may grow, and on how long agents may only talk."),
  retention: z
    .strictObject({
      after: duration(limits.retentionMinMs, limits.retentionMaxMs)
        .optional()
        .describe("The age at which events and ended runs move, such as `30d`; never unless set."),
    })
    .optional()
    .describe("When history moves to R2, where it can still be read."),
  guards: guards.optional().describe("The loop guards of tasks that set none."),
  sharing: sharing.optional().describe("What is done to text before it is stored."),
  disputes: disputePolicy.optional().describe("How a dispute is settled."),
  mcpServers: recordOf(mcpServerName, mcpServer, limits.mcpServers)
    .optional()
    .describe("The remote MCP servers whose tools hosted agents may use, by name."),
  skills: z
    .array(skill)
    .max(limits.listItems)
    .optional()
    .describe("What partners may ask for over A2A. With none, the world is not published."),
  card: card.optional().describe("How the world describes itself to them."),
};
export type Charter = z.infer<z.ZodObject<typeof charterFields>>;

export const worldSummary = z.object({ id: z.string(), name: z.string(), createdAt: time });

export const world = z
  .object({
    ...worldSummary.shape,
    goal: z.string().nullable(),
    rules: z.array(z.string()),
    roles: z
      .record(z.string(), z.object(roleDraft.shape))
      .describe("The roles as written. A member sees the instructions and duties of its own only."),
    ...z.object(charterFields).pick({
      actions: true,
      concurrency: true,
      limits: true,
      retention: true,
      guards: true,
      sharing: true,
      disputes: true,
      mcpServers: true,
      skills: true,
      card: true,
    }).shape,
    version: z.int().describe("The charter's version."),
    template: z
      .object({
        name: z.string(),
        version: z.int(),
        overrides: z
          .array(z.string())
          .describe("The charter's fields that the world has set itself."),
      })
      .nullable()
      .describe("The template that it follows."),
    stopped: z.object({ reason: z.string(), by: z.string(), at: time }).nullable(),
  })
  .meta({ id: "World" });
export type World = z.infer<typeof world>;
