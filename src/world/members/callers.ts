import type { Call } from "../../kernel/call.ts";
import { isLive, keyId } from "../../kernel/credentials.ts";
import { refuse } from "../../kernel/refusal.ts";
import type { Step } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { Caller } from "../context.ts";
import { infoOf } from "./charter.ts";
import { memberById, memberView } from "./directory.ts";
import { mayCall, roleOf } from "./roles.ts";

export function identify(step: Step, { credential }: Call): Caller {
  const info = infoOf(step);
  if (credential.kind === "operator") throw new Error("The operator's call reached a world.");
  if (credential.kind === "tenant") {
    if (!isLive(info.keyring, credential.key)) {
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
  const member = { ...memberView(row), generation: row.generation };
  return { kind: "member", id: row.id, credential, member, role: roleOf(info.charter, row.role) };
}

export function permit(caller: Caller, { operation }: Call): void {
  if (caller.kind === "tenant" || mayCall(caller.role, operation)) return;
  const role = caller.role.name;
  const detail = `The role ${quote(role)} may not call ${operation}. GET /me lists what it may call.`;
  refuse("not_permitted", detail, { role, operation });
}
