import { z } from "zod";
import { connectionOperations } from "../../protocol/operations/connections.ts";
import { hostingOperations } from "../../protocol/operations/hosting.ts";
import { memberOperations } from "../../protocol/operations/members.ts";
import { remoteOperations } from "../../protocol/operations/remotes.ts";
import { storedPlanOperations } from "../../protocol/operations/stored-plans.ts";
import { memberKind } from "../../protocol/records/members.ts";
import { scheduleFields } from "../../protocol/records/schedules.ts";
import { charterFields } from "../../protocol/records/worlds.ts";
import { name } from "../../protocol/values.ts";

/** An operation's input, less the field that the entry's key gives. */
function without<Shape extends z.ZodRawShape, Key extends keyof Shape>(
  { shape }: { shape: Shape },
  key: Key,
) {
  const { [key]: _, ...rest } = shape;
  return z.strictObject(rest);
}

const byName = <Entry extends z.ZodType>(entry: Entry) => z.record(name, entry).default({});

const agent = without(memberOperations["agents.update"].input, "agent").extend({
  kind: memberKind.optional(),
  hosting: without(hostingOperations["hosting.put"].input, "agent").optional(),
});

export const declaration = z.strictObject({
  name: name.optional(),
  ...charterFields,
  agents: byName(agent),
  plans: byName(without(storedPlanOperations["plans.put"].input, "name")),
  schedules: byName(z.strictObject(scheduleFields)),
  triggers: byName(without(storedPlanOperations["triggers.put"].input, "name")),
  webhooks: byName(without(connectionOperations["webhooks.put"].input, "name")),
  mounts: byName(without(connectionOperations["mounts.put"].input, "name")),
  remotes: byName(without(remoteOperations["remotes.put"].input, "name")),
});

/** A world as it should be: its charter, and each of its parts by name. */
export type Declaration = z.input<typeof declaration>;
export type Declared = z.output<typeof declaration>;

export const SECTIONS = [
  "agents",
  "remotes",
  "plans",
  "schedules",
  "triggers",
  "webhooks",
  "mounts",
] as const;
export type Section = (typeof SECTIONS)[number];
export type Entry<Of extends Section> = Declared[Of][string];

export interface Change {
  /** Its place in the declaration: `world`, `goal`, `roles.editor`, `agents.ada`. */
  path: string;
  /** `resent` has fields that cannot be read back to be compared. `left` is not declared. */
  action: "created" | "updated" | "unchanged" | "resent" | "left";
  /** The fields that were updated or resent; never their values. */
  fields: string[];
}

export interface Applied {
  world: string;
  dryRun: boolean;
  /** Whether anything was created or updated or, in a dry run, would be. */
  changed: boolean;
  changes: Change[];
}
