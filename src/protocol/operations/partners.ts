import { z } from "zod";
import { defaults, limits } from "../limits.ts";
import { ANYONE_INSIDE, type Operation, TENANT, W } from "../operation.ts";
import { exchange, exchangeSummary, partner, partnerWithToken, rate } from "../records/partners.ts";
import { budgetFields } from "../records/policies.ts";
import { id, name, page, paging } from "../values.ts";

const partnerName = name.describe("The partner's name.");

const onPartner = {
  object: "world",
  callers: TENANT,
  path: `${W}/partners/{name}`,
  input: z.strictObject({ name: partnerName }),
  output: partner,
} as const;

const { messages, per } = defaults.partnerRate;

const terms = z.strictObject({
  name: partnerName,
  skills: z
    .array(name)
    .max(limits.listItems)
    .nullable()
    .optional()
    .describe("The skills that it may use, by id; null, or unset, is all the public ones."),
  rate: rate
    .optional()
    .describe(`How fast it may send; ${messages} messages per ${per} unless set.`),
  budget: budgetFields.budget.describe("The most that all its tasks together may use, by unit."),
});

export const partnerOperations = {
  "partners.create": {
    ...onPartner,
    summary: "Let another organisation send this world tasks over A2A, and get its token.",
    method: "POST",
    path: `${W}/partners`,
    input: terms,
    output: partnerWithToken,
    tokenAt: ["token"],
    creates: true,
  },
  "partners.list": {
    ...onPartner,
    summary: "List the partners by name.",
    method: "GET",
    path: `${W}/partners`,
    input: z.strictObject(paging),
    output: page(partner),
  },
  "partners.get": {
    ...onPartner,
    summary: "Read a partner, with what it has spent.",
    method: "GET",
  },
  "partners.update": {
    ...onPartner,
    summary: "Change a partner's skills, rate or budget. What it has spent still counts.",
    method: "PATCH",
    input: terms,
  },
  "partners.rotate": {
    ...onPartner,
    summary: "End a partner's token, and get a new one. This also lets a revoked partner back in.",
    method: "POST",
    path: `${W}/partners/{name}/rotate`,
    output: partnerWithToken,
    tokenAt: ["token"],
  },
  "partners.revoke": {
    ...onPartner,
    summary: "End a partner's token, streams, pushes and file links. Its runs go on.",
    method: "POST",
    path: `${W}/partners/{name}/revoke`,
  },
  "partners.me": {
    ...onPartner,
    summary: "Read my own skills, rate and budget, with a partner's token.",
    method: "GET",
    path: `${W}/partner`,
    callers: ["partner"],
    input: z.strictObject({}),
  },
  "exchanges.get": {
    summary: "Read what has passed between a partner and its run.",
    method: "GET",
    path: `${W}/exchanges/{id}`,
    object: "world",
    callers: ANYONE_INSIDE,
    input: z.strictObject({ id: id.describe("The run's id.") }),
    output: exchange,
  },
  "exchanges.list": {
    summary: "List a partner's tasks, the latest to change first.",
    method: "GET",
    path: `${W}/exchanges`,
    object: "world",
    callers: TENANT,
    input: z.strictObject({ partner: partnerName, ...paging }),
    output: page(exchangeSummary),
  },
} as const satisfies Record<string, Operation>;
