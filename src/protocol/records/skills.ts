import { z } from "zod";
import { limits } from "../limits.ts";
import { composed } from "../text.ts";
import { duration, jsonObject, line, lines, name, note, period, prose, url } from "../values.ts";
import { budgetFields } from "./policies.ts";
import { contract } from "./results.ts";

const MEDIA_RANGE = /^(\*\/\*|[\w.+-]+\/(\*|[\w.+-]+))$/;

const mediaRanges = z
  .array(z.string().max(limits.keyChars).regex(MEDIA_RANGE, "must be like text/plain or image/*"))
  .min(1)
  .max(limits.listItems);

const fileNames = z
  .array(
    composed(limits.keyChars).regex(
      /^[^/]+(\/[^/]+)*$/,
      "must be the end of a path, such as report.md or charts/*.png",
    ),
  )
  .max(limits.listItems);

const outputs = z.strictObject({
  summary: z.boolean().optional().describe("Whether the result's summary leaves; true unless set."),
  data: z
    .union([z.boolean(), z.array(line).max(limits.listItems)])
    .optional()
    .describe("Whether its `output` leaves, or which of that one's fields do."),
  files: fileNames
    .optional()
    .describe("The result's artifacts that leave, by how their paths end."),
  texts: fileNames.optional().describe("As `files`, for those that leave as text parts."),
  stream: z
    .boolean()
    .optional()
    .describe("Send those artifacts as they are written, before the result is accepted."),
});
export type Outputs = z.infer<typeof outputs>;

const skillTask = z.strictObject({
  description: prose.optional().describe("Instructions; the message's text unless set."),
  contract: contract.optional(),
  priority: z.int().min(-limits.priority).max(limits.priority).optional(),
  lease: duration(limits.leaseMinMs, limits.leaseMaxMs).optional(),
  maxAttempts: z.int().min(1).max(limits.maxAttempts).optional(),
  deadline: period.optional(),
  budget: budgetFields.budget,
});

export const skill = z.strictObject({
  id: name,
  name: line,
  description: note,
  tags: lines.optional(),
  examples: lines.optional(),
  public: z
    .boolean()
    .optional()
    .describe("False keeps it off the public card, and for the partners that are given it."),
  role: name.optional().describe("The role whose task a message becomes."),
  task: skillTask.optional().describe("With `role`: the terms of that task."),
  plan: name.optional().describe("The stored plan that a message starts."),
  inputs: jsonObject
    .optional()
    .describe("With `plan`: its inputs, with placeholders into `message`."),
  inputModes: mediaRanges.optional().describe("The media types that it takes."),
  fetchUrls: z
    .boolean()
    .optional()
    .describe("Copy a file that is given by URL; otherwise the worker gets the URL."),
  outputs: outputs.optional().describe("What leaves; the summary alone unless set."),
});
export type Skill = z.infer<typeof skill>;

export const card = z.strictObject({
  name: line.optional().describe("The world's name unless set."),
  description: note.optional().describe("Made from the skills' names unless set."),
  version: name.optional().describe("The charter's version unless set."),
  provider: z.strictObject({ organization: line, url }).optional(),
  documentationUrl: url.optional(),
  iconUrl: url.optional(),
});
export type Card = z.infer<typeof card>;

/** What a card lists for a skill that does not say. */
export const USUAL_INPUT_MODES = [
  ...["text", "image", "audio", "video"].map((type) => `${type}/*`),
  ...["json", "xml", "yaml", "pdf", "zip", "gzip", "octet-stream"].map(
    (one) => `application/${one}`,
  ),
];

/** Such a skill takes these too, which no media range can name: office files, and kinds of JSON or XML. */
export const USUAL_FAMILIES = /^application\/(vnd\.|.*\+(json|xml|zip)$)/;

export const isPublic = (one: Skill) => one.public !== false;
