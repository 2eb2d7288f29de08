import { z } from "zod";
import { defaults, limits } from "../limits.ts";
import { ANYONE_INSIDE, MEMBERS, type Operation, TENANT, W } from "../operation.ts";
import { me, member, memberKind, memberWithToken } from "../records/members.ts";
import { resumption } from "../records/resume.ts";
import { sleep, sleepTerms } from "../records/sleep.ts";
import { courseFields } from "../records/stages.ts";
import { name, page, paging, replyTokens, wait } from "../values.ts";

const agent = name.describe("The member's name or id.");
const skills = z.array(name).max(limits.skillsPerMember).describe("What it is able to do.");

const aboutMe = { object: "world", callers: MEMBERS, everyRole: true } as const;
const onAgent = { object: "world", callers: TENANT, input: z.strictObject({ agent }) } as const;

export const memberOperations = {
  "me.get": {
    ...aboutMe,
    summary: "Who I am, my duties, relations, task sources, channels and reach.",
    method: "GET",
    path: `${W}/me`,
    input: z.strictObject({}),
    output: me,
  },
  "me.resume": {
    ...aboutMe,
    summary:
      "All that I need to carry on: role, checkpoint, trajectory since, what I owe, and what changed.",
    method: "GET",
    path: `${W}/me/resume`,
    input: z.strictObject({
      tokens: replyTokens.describe(
        `What the lists together may have; ${defaults.resumeTokens} unless set.`,
      ),
    }),
    output: resumption,
  },
  "me.transition": {
    ...aboutMe,
    summary:
      "Move to my next stage, to a named one, or to another of my roles. My history stays mine.",
    method: "POST",
    path: `${W}/me/transitions`,
    input: z.strictObject({
      stage: name.optional().describe("The next stage, this one, or an earlier one."),
      role: name.optional(),
    }),
    output: me,
  },
  "me.sleep": {
    ...aboutMe,
    summary:
      "Sleep until a time, mail, a ready task or an event. If one is there already, wake at once.",
    method: "POST",
    path: `${W}/me/sleep`,
    input: z.strictObject(sleepTerms),
    output: sleep,
  },
  "me.wake": {
    ...aboutMe,
    summary:
      "Read why I was woken, or wait for that. The same route serves a WebSocket of my wakes.",
    method: "GET",
    path: `${W}/me/wake`,
    input: z.strictObject({
      wait: wait.optional().describe("How long to wait while there is no wake."),
    }),
    output: sleep,
  },
  "agents.create": {
    summary: "Add an agent or a person to the world, and get its token.",
    method: "POST",
    path: `${W}/agents`,
    object: "world",
    callers: TENANT,
    input: z.strictObject({
      name,
      role: name.optional().describe("Required, unless the first of its stages gives it."),
      kind: memberKind.default("agent"),
      skills: skills.default([]),
      ...courseFields,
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
    summary: "Change a member's role, skills, or the roles and stages that it may move through.",
    method: "PATCH",
    path: `${W}/agents/{agent}`,
    input: z.strictObject({
      agent,
      role: name.optional(),
      skills: skills.optional(),
      ...courseFields,
    }),
    output: z.object({
      ...member.shape,
      changed: z
        .array(z.string())
        .describe("The fields that differed. With none, nothing is written or logged."),
    }),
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
    neverLimited: true,
  },
  "agents.retire": {
    ...onAgent,
    summary:
      "Remove a member for good. Its name and tasks are freed, and its private space is erased.",
    method: "DELETE",
    path: `${W}/agents/{agent}`,
    output: member,
  },
} as const satisfies Record<string, Operation>;
