import { z } from "zod";
import { jsonObject, time } from "../values.ts";

/** Every type of event, with what its `data` holds. */
export const eventTypes = {
  "world.created": "`version`",
  "world.updated": "`version`",
  "agent.created": "`role`, `kind`",
  "agent.updated": "`role`",
  "agent.retired": "nothing",
  "token.issued": "nothing; the subject is the member",
  "token.rotated": "nothing; the subject is the member",
  "token.revoked": "nothing; the subject is the member",
  "artifact.drafted": "`version`, `base`, `task`",
  "artifact.published": "`version`, `base`, `task`",
  "artifact.transferred": "`owner`",
  "run.started": "`tasks`",
  "run.stopping": "`stopReason`",
  "run.ended": "`state`, `stopReason`",
  "task.created": "`key`, `kind`, `parent`, `state`",
  "task.waiting": "`key`, `from`",
  "task.ready": "`key`, `from`",
  "task.claimed": "`key`, `from`, `attempt`, `number`",
  "task.stopping": "`key`, `stopReason`",
  "task.completed": "`key`, `from`, `stopReason`, `attempt`",
  "task.partial": "`key`, `from`, `stopReason`, `attempt`",
  "task.failed": "`key`, `from`, `stopReason`",
  "task.cancelled": "`key`, `from`, `stopReason`",
  "task.skipped": "`key`, `from`, `stopReason`",
  "attempt.ended": "`task`, `key`, `outcome`; only for an attempt that gave no accepted result",
} as const;
export type EventType = keyof typeof eventTypes;

export const event = z
  .object({
    seq: z.int().describe("Its place in the world's one order."),
    cursor: z.string().describe("Resumes just after this event."),
    type: z.string().describe("`subject.verb`, such as `task.claimed`."),
    at: time,
    actor: z.string().describe("The id of a member or tenant key, or `world`."),
    actorName: z.string().optional().describe("The member's name, if the actor is one."),
    authority: z.string().describe("What allowed it: `role:NAME`, `tenant` or `world`."),
    cause: z.string().describe("`call:OPERATION`, `event:SEQ` or `timer:KIND`."),
    subject: z.string().describe("The id of the record, or the path of the artifact."),
    run: z.string().optional(),
    metadata: jsonObject.optional().describe("The run's metadata, if it has any."),
    data: jsonObject,
  })
  .meta({ id: "Event" });
export type WorldEvent = z.infer<typeof event>;
