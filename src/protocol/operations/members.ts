import { z } from "zod";
import { limits } from "../limits.ts";
import { ANYONE_INSIDE, MEMBERS, type Operation, TENANT, W } from "../operation.ts";
import { me, member, memberKind, memberWithToken } from "../records/members.ts";
import { name, page, paging } from "../values.ts";

const agent = name.describe("The member's name or id.");
const skills = z.array(name).max(limits.skillsPerMember).describe("What it is able to do.");

const onAgent = { object: "world", callers: TENANT, input: z.strictObject({ agent }) } as const;

export const memberOperations = {
  "me.get": {
    summary: "Who I am, my duties, relations, task sources, channels and reach.",
    method: "GET",
    path: `${W}/me`,
    object: "world",
    callers: MEMBERS,
    everyRole: true,
    input: z.strictObject({}),
    output: me,
  },
  "agents.create": {
    summary: "Add an agent or a person to the world, and get its token.",
    method: "POST",
    path: `${W}/agents`,
    object: "world",
    callers: TENANT,
    input: z.strictObject({
      name,
      role: name,
      kind: memberKind.default("agent"),
      skills: skills.default([]),
    }),
    output: memberWithToken,
    creates: true,
    tokenAt: ["token"],
  },
  "agents.list": {
    summary: "List the members that are not retired, by name.",
    method: "GET",
    path: `${W}/agents`,
    object: "world",
    callers: ANYONE_INSIDE,
    input: z.strictObject({
      role: name.optional().describe("Only this role's."),
      parent: name.optional().describe("Only the sub-agents of this member, by name or id."),
      ...paging,
    }),
    output: page(member),
  },
  "agents.get": {
    ...onAgent,
    summary: "Read a member.",
    method: "GET",
    path: `${W}/agents/{agent}`,
    callers: ANYONE_INSIDE,
    output: member,
  },
  "agents.update": {
    ...onAgent,
    summary: "Change a member's role or skills.",
    method: "PATCH",
    path: `${W}/agents/{agent}`,
    input: z.strictObject({ agent, role: name.optional(), skills: skills.optional() }),
    output: member,
  },
  "agents.issueToken": {
    ...onAgent,
    summary: "Get a member's token again, leaving it valid where it is in use.",
    method: "POST",
    path: `${W}/agents/{agent}/token`,
    output: memberWithToken,
    tokenAt: ["token"],
  },
  "agents.rotate": {
    ...onAgent,
    summary: "Give a member a new token. Its earlier ones end, its attempts' tokens too.",
    method: "POST",
    path: `${W}/agents/{agent}/rotate`,
    output: memberWithToken,
    tokenAt: ["token"],
  },
  "agents.revoke": {
    ...onAgent,
    summary: "End a member's tokens and free the tasks that it holds. Rotating lets it back in.",
    method: "POST",
    path: `${W}/agents/{agent}/revoke`,
    output: member,
  },
  "agents.retire": {
    ...onAgent,
    summary: "Remove a member for good, freeing its name and the tasks that it holds.",
    method: "DELETE",
    path: `${W}/agents/{agent}`,
    output: member,
  },
} as const satisfies Record<string, Operation>;
