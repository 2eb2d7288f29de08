import { z } from "zod";
import { limits } from "../limits.ts";
import { keptPath } from "../paths.ts";
import {
  id,
  json,
  jsonObject,
  line,
  lines,
  name,
  note,
  prose,
  recordOf,
  reference,
  withinBytes,
} from "../values.ts";
import { addressFields } from "./addresses.ts";
import { commit, commitDemand, proposedCommit } from "./commits.ts";

export const citation = z.union([
  reference,
  z.strictObject({ ref: reference, note: note.optional() }),
]);
export type Citation = z.infer<typeof citation>;

export const evidence = z
  .object({
    ref: z.string(),
    note: z.string().optional(),
    checked: z.boolean().describe("False for a reference to something outside the world."),
  })
  .meta({ id: "Evidence" });
export type Evidence = z.infer<typeof evidence>;

export const fullText = z
  .string()
  .describe("The artifact that holds the whole of a long text, of which this has the start.");

const notes = z.array(note).max(limits.listItems);

const evidenceDemand = z.strictObject({
  atLeast: z.int().min(1).max(limits.referencesPerResult).optional().describe("1 unless set."),
  checked: z.boolean().optional().describe("Count only references that the world can check."),
});

const reviewDemand = z.strictObject({
  ...addressFields,
  count: z
    .int()
    .min(1)
    .max(limits.reviewers)
    .optional()
    .describe("Distinct members that must agree."),
  evidence: z.boolean().optional().describe("Whether a verdict must cite evidence of its own."),
  eachCriterion: z.boolean().optional().describe("Whether a verdict must spell out `criteria`."),
});

export const contract = z
  .strictObject({
    artifacts: z
      .array(keptPath)
      .max(limits.referencesPerResult)
      .optional()
      .describe("Paths that the task must write."),
    output: jsonObject.optional().describe("A JSON Schema that the result's output must fit."),
    evidence: z
      .union([z.boolean(), evidenceDemand])
      .optional()
      .describe("Whether the result must cite evidence, and how much."),
    commit: z
      .union([z.boolean(), commitDemand])
      .optional()
      .describe("Whether the result must name a git commit, and who merges it with which check."),
    criteria: lines.optional().describe("What good work looks like, in words."),
    check: z
      .union([z.boolean(), z.strictObject({ ...addressFields, name: line.optional() })])
      .optional()
      .describe("A check that a member of the kind `checker` must pass."),
    review: z
      .union([z.boolean(), reviewDemand])
      .optional()
      .describe("A review by others; by one `verifier` unless it says whom."),
    approval: z
      .union([z.boolean(), z.strictObject(addressFields)])
      .optional()
      .describe("A person's approval, asked for after any review."),
    rounds: z
      .int()
      .min(1)
      .max(limits.rounds)
      .optional()
      .describe("Rejections before an arbiter decides."),
    arbiter: z
      .strictObject(addressFields)
      .optional()
      .describe("Who decides then; any person unless set."),
  })
  .check(withinBytes(limits.contractBytes));
export type Contract = z.infer<typeof contract>;

export const usage = recordOf(name, z.int().min(0).max(limits.usageAmount)).describe(
  "What the attempt has used so far, in whole units of your naming.",
);
export type Usage = z.infer<typeof usage>;

const resultStatus = z.enum(["completed", "partial"]);
const verdict = z.enum(["approve", "reject"]);

export const resultFields = {
  status: resultStatus.default("completed").describe("`partial` ends the task short of done."),
  summary: prose.describe("What was done."),
  output: json(limits.outputBytes).optional().describe("Any JSON, for programs to read."),
  artifacts: z
    .array(reference)
    .max(limits.referencesPerResult)
    .default([])
    .describe("Paths or references of artifacts that this task wrote."),
  evidence: z
    .array(citation)
    .max(limits.referencesPerResult)
    .default([])
    .describe("References that bear the result out."),
  commit: proposedCommit
    .optional()
    .describe("The git commit that holds the work, which is merged before the result is accepted."),
  risks: notes.default([]).describe("What may still be wrong."),
  blockedBy: z
    .union([notes, note.transform((one) => [one])])
    .default([])
    .describe("What kept the work from being finished."),
  nextAction: note.optional().describe("What should be done next."),
  verdict: verdict
    .optional()
    .describe("Required of a review, check, approval, arbitration or merge."),
  upholds: id.optional().describe("On a dispute's check or arbitration, the finding that holds."),
  criteria: z
    .array(
      z.strictObject({
        criterion: z.union([line, z.int().min(0)]),
        met: z.boolean(),
        note: note.optional(),
      }),
    )
    .max(limits.listItems)
    .optional()
    .describe("A review's answer to each criterion, named by its text or its index."),
};
export type ResultDraft = z.input<z.ZodObject<typeof resultFields>>;
export type ProposedResult = z.output<z.ZodObject<typeof resultFields>>;

export const result = z
  .object({
    status: resultStatus,
    summary: z.string(),
    output: z.unknown(),
    artifacts: z.array(z.string()).describe("References, each pinned to a version."),
    evidence: z.array(evidence),
    commit: commit.optional(),
    risks: z.array(z.string()),
    blockedBy: z.array(z.string()),
    nextAction: z.string().nullable(),
    verdict: verdict.optional(),
    upholds: z.string().optional(),
    fullText: fullText.optional(),
    criteria: z
      .array(
        z.object({
          criterion: z.string(),
          met: z.boolean().nullable(),
          note: z.string().optional(),
        }),
      )
      .optional()
      .describe("`met` is null where a rejection did not say."),
  })
  .meta({ id: "Result" });
export type Result = z.infer<typeof result>;
