import type { AgentRuleName, RuleName } from "../kernel/call.ts";
import { endingWith, withinTenant } from "../kernel/scopes.ts";
import { catalogue, type OperationName } from "../protocol/catalogue.ts";
import { defaults } from "../protocol/limits.ts";
import { issuing } from "./a2a/partners.ts";
import { announcing } from "./announcing.ts";
import { listArtifacts, listVersions } from "./artifacts.ts";
import { putMount, putTenantWebhook, putTrigger, putWebhook } from "./connections.ts";
import { withOpenCursor, withSealedCursor } from "./cursors.ts";
import { createErasure } from "./erasures.ts";
import { putHosting } from "./hosting.ts";
import { type Handler, idempotencyOf, inputOf } from "./input.ts";
import { verifyWorld } from "./integrity.ts";
import { createLink, redeemLink } from "./links.ts";
import { deleteWorld, getWorldDeletion, ofTenant } from "./moving/deleting.ts";
import { readExport } from "./moving/exporting.ts";
import { appendLines, createImport, finishImport } from "./moving/importing.ts";
import { ask, askAgent } from "./objects.ts";
import { claimFromPool, createPool, deletePool, getPool, rotatePool } from "./pools.ts";
import { putRemote } from "./remotes/registering.ts";
import { readRoom, say } from "./rooms.ts";
import { renewToken, resealTenant } from "./rotation.ts";
import type { Session } from "./session.ts";
import { submit } from "./submitting.ts";
import { createWorld, follow, putTemplate, unfollow } from "./templates.ts";
import { callTool } from "./tools/calling.ts";

/** The agent's object and the world each have half of the tokens. */
const resume: Handler<"me.resume"> = async (session, input) => {
  const tokens = Math.floor((input.tokens ?? defaults.resumeTokens) / 2);
  const { seq, ...recollection } = await askAgent(session, "resume.recall", { tokens });
  const situation = await ask(session, "resume.situate", { tokens, seq });
  return { ...situation, inbox: await withSealedCursor(session, situation.inbox), ...recollection };
};

const handlers: { [Name in OperationName]?: Handler<Name> } = {
  "worlds.create": createWorld,
  "tenants.reseal": resealTenant,
  "tokens.renew": renewToken,
  "tenants.setQuotas": announcing("tenants.setQuotas"),
  "quotas.set": announcing("quotas.set"),
  "worlds.setQuotas": announcing("worlds.setQuotas"),
  "origins.set": announcing("origins.set"),
  "templates.put": putTemplate,
  "templates.follow": follow,
  "templates.unfollow": unfollow,
  "pools.claim": claimFromPool,
  "pools.create": createPool,
  "pools.get": getPool,
  "pools.rotate": rotatePool,
  "pools.delete": deletePool,
  "tenantWebhook.put": putTenantWebhook,
  "worlds.delete": deleteWorld,
  "worlds.deletion": getWorldDeletion,
  "tenants.delete": ofTenant("tenants.delete"),
  "tenants.deletion": ofTenant("tenants.deletion"),
  "exports.read": readExport,
  "imports.create": createImport,
  "imports.append": appendLines,
  "imports.finish": finishImport,
  "me.resume": resume,
  "attempts.submit": submit,
  "artifacts.list": listArtifacts,
  "artifacts.versions": listVersions,
  "webhooks.put": putWebhook,
  "triggers.put": putTrigger,
  "mounts.put": putMount,
  "worlds.verify": verifyWorld,
  "erasures.create": createErasure,
  "rooms.messages": readRoom,
  "rooms.say": say,
  "links.create": createLink,
  "links.redeem": redeemLink,
  "hosting.put": putHosting,
  "remotes.put": putRemote,
  "partners.create": issuing("partners.create"),
  "partners.rotate": issuing("partners.rotate"),
  "tools.call": (session, input) => callTool(session, input, call),
};

const byItsRule: Handler<OperationName> = (session, input, idempotency) =>
  catalogue[session.operation].object === "agent"
    ? askAgent(session, session.operation as AgentRuleName, input as never, idempotency)
    : ask(session, session.operation as RuleName, input, idempotency);

/** Performs any operation that takes and gives JSON. It refuses by throwing. */
export async function call(session: Session, raw: unknown): Promise<unknown> {
  const { operation } = session;
  const input = await withOpenCursor(session, inputOf(operation, raw));
  const idempotency = idempotencyOf(session, { ...input, wait: undefined });
  const output = await (handlers[operation] ?? byItsRule)(session, input as never, idempotency);
  const sealed = await withSealedCursor(session, output);
  return signed(session, sealed, catalogue[operation].tokenAt ?? []);
}

/** Puts a token in place of the credential that a rule left at `path`. */
async function signed(session: Session, value: unknown, path: readonly string[]): Promise<unknown> {
  const [field, ...rest] = path;
  if (field === undefined || typeof value !== "object" || value === null) return value;
  const inner: unknown = Reflect.get(value, field);
  if (inner === undefined) return value;
  const token =
    typeof inner === "string"
      ? await session.signer.sign(
          endingWith(session.credential, withinTenant(session.credential, inner)),
        )
      : await signed(session, inner, rest);
  return { ...value, [field]: token };
}
