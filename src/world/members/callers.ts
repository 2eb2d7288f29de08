import type { Call } from "../../kernel/call.ts";
import { type Credential, isLive, keyId } from "../../kernel/credentials.ts";
import { refuse } from "../../kernel/refusal.ts";
import type { Step } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { Charter } from "../../protocol/records/worlds.ts";
import { checkOpenTo, partnerRunOf } from "../confinement.ts";
import type { Caller, MemberCaller, World } from "../context.ts";
import { infoOf } from "./charter.ts";
import { type MemberRow, memberById, memberView } from "./directory.ts";
import { credentialOf } from "./membership.ts";
import { mayCall } from "./roles.ts";
import { reachOf } from "./sub-agents.ts";

export function identify(step: Step, { credential }: Call): Caller {
  const info = infoOf(step);
  if (credential.kind === "operator" || credential.kind === "partner" || credential.kind === "pool")
    throw new Error("An outsider's call reached a world's own rules.");
  if (credential.kind === "tenant") {
    if (credential.world && credential.world.id !== info.id)
      refuse("token_revoked", "This key was for an earlier world of this name. Create another.");
    if (!isLive(info.tenancy.keyring, credential.key)) {
      refuse("token_revoked", "This tenant key was revoked. Use another of the tenant's.");
    }
    return { kind: "tenant", id: keyId(credential.key), credential };
  }

  const isOfThisHistory =
    credential.world === info.id &&
    (credential.kind === "member" || credential.epoch === info.epoch);
  const row = isOfThisHistory ? memberById(step, credential.member) : undefined;
  if (row?.generation !== credential.generation) {
    refuse("token_revoked", "This token was rotated or revoked. Ask the tenant for a new one.");
  }
  return memberCaller(step, info.charter, credential, row);
}

/** The caller as the sub-agent whose task it runs. */
export function actingAs(step: Step, caller: MemberCaller, subAgent: string): MemberCaller {
  const row = step.sql.one<MemberRow>("SELECT * FROM members WHERE id = ?", subAgent);
  return memberCaller(step, infoOf(step).charter, caller.credential, row);
}

/** Whoever set something up, as the world later acts for it. A member that has gone lends no authority. */
export function standIn(world: World, id: string): Caller | undefined {
  const row = memberById(world, id);
  if (row)
    return row.state === "active"
      ? memberCaller(world, world.info.charter, credentialOf(world, row), row)
      : undefined;
  return tenantStandIn(world, id);
}

/** What a tenant key has set up outlives the key. */
export function tenantStandIn(world: World, id: string): Caller {
  return {
    kind: "tenant",
    id,
    credential: { kind: "tenant", tenant: world.info.tenant, tenantName: "", key: 0 },
  };
}

function memberCaller(
  step: Step,
  charter: Charter,
  credential: Credential,
  row: MemberRow,
): MemberCaller {
  const member = { ...memberView(row), generation: row.generation };
  const role = reachOf(step, charter, row);
  // Its spawner is handed a sub-agent's token, so that is as confined as the spawner was.
  const confinedTo = row.task === null ? undefined : partnerRunOf(step, row.task);
  return { kind: "member", id: row.id, credential, member, role, confinedTo };
}

export function permit(caller: Caller, call: Call): void {
  const { operation } = call;
  if (caller.kind === "tenant") return;
  if (caller.member.state === "retired") refuse("token_revoked", "This token's member is retired.");
  checkOpenTo(caller, call);
  if (mayCall(caller.role, operation)) return;
  const role = caller.role.name;
  const detail = `The role ${quote(role)} may not call ${operation}. The world's /me lists what it may call.`;
  refuse("not_permitted", detail, { role, operation });
}
