import type { z } from "zod";
import type { Operation } from "./operation.ts";
import { artifactOperations } from "./operations/artifacts.ts";
import { attemptOperations } from "./operations/attempts.ts";
import { callOperations } from "./operations/calls.ts";
import { connectionOperations } from "./operations/connections.ts";
import { delegationOperations } from "./operations/delegation.ts";
import { eventOperations } from "./operations/events.ts";
import { findingOperations } from "./operations/findings.ts";
import { hostingOperations } from "./operations/hosting.ts";
import { keepingOperations } from "./operations/keeping.ts";
import { knowledgeOperations } from "./operations/knowledge.ts";
import { mailOperations } from "./operations/mail.ts";
import { measureOperations } from "./operations/measures.ts";
import { memberOperations } from "./operations/members.ts";
import { movingOperations } from "./operations/moving.ts";
import { overviewOperations } from "./operations/overviews.ts";
import { partnerOperations } from "./operations/partners.ts";
import { poolOperations } from "./operations/pools.ts";
import { privateOperations } from "./operations/private.ts";
import { quotaOperations } from "./operations/quotas.ts";
import { remoteOperations } from "./operations/remotes.ts";
import { roomOperations } from "./operations/rooms.ts";
import { scheduleOperations } from "./operations/schedules.ts";
import { stateOperations } from "./operations/state.ts";
import { steeringOperations } from "./operations/steering.ts";
import { storedPlanOperations } from "./operations/stored-plans.ts";
import { taskOperations } from "./operations/tasks.ts";
import { templateOperations } from "./operations/templates.ts";
import { tenantWebhookOperations } from "./operations/tenant-webhook.ts";
import { tenantOperations } from "./operations/tenants.ts";
import { toolOperations } from "./operations/tools.ts";
import { worldOperations } from "./operations/worlds.ts";

const declared = {
  ...tenantOperations,
  ...worldOperations,
  ...quotaOperations,
  ...memberOperations,
  ...taskOperations,
  ...steeringOperations,
  ...attemptOperations,
  ...delegationOperations,
  ...artifactOperations,
  ...stateOperations,
  ...findingOperations,
  ...mailOperations,
  ...roomOperations,
  ...knowledgeOperations,
  ...measureOperations,
  ...privateOperations,
  ...storedPlanOperations,
  ...scheduleOperations,
  ...connectionOperations,
  ...toolOperations,
  ...hostingOperations,
  ...poolOperations,
  ...templateOperations,
  ...tenantWebhookOperations,
  ...partnerOperations,
  ...remoteOperations,
  ...keepingOperations,
  ...eventOperations,
  ...callOperations,
  ...overviewOperations,
  ...movingOperations,
};

type Declared = typeof declared;

/** `group.verb`: the client's `tasks.get(…)` and the command `tasks get`. */
export type OperationName = keyof Declared;

export const catalogue: Record<OperationName, Operation> = declared;
export const operationNames = Object.keys(declared) as OperationName[];

/** What a caller sends. */
export type Input<Name extends OperationName> = z.input<Declared[Name]["input"]>;
/** What a rule receives: the input parsed, with its defaults filled in. */
export type Parsed<Name extends OperationName> = z.output<Declared[Name]["input"]>;
export type Output<Name extends OperationName> = z.output<Declared[Name]["output"]>;

/** The operations whose rules the given object holds. */
export type OperationOf<Object extends Operation["object"]> = {
  [Name in OperationName]: Declared[Name]["object"] extends Object ? Name : never;
}[OperationName];

/** Whether `tasks.get`, `tasks.*` or `*` covers a name of the form `group.verb`. */
export function covers(pattern: string, name: string): boolean {
  if (pattern === "*" || pattern === name) return true;
  return pattern.endsWith(".*") && name.startsWith(pattern.slice(0, -1));
}
