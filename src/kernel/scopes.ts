import { catalogue, type OperationName } from "../protocol/catalogue.ts";
import { toTime } from "../protocol/durations.ts";
import { foldName } from "../protocol/names.ts";
import { isWrite, type Operation, W } from "../protocol/operation.ts";
import type { Credential } from "./credentials.ts";
import { refuse } from "./refusal.ts";

// What a narrowed token may call is read from each operation's declaration, so a new one is covered.

const isWithinWorld = ({ object, path, showsTenant }: Operation) =>
  object !== "tenant" && path.startsWith(W) && !showsTenant;

function isOnlyReading(operation: Operation): boolean {
  const { onlyReads, tokenAt, output } = operation;
  const givesSecret = tokenAt !== undefined || hasField(output, ["secret"]);
  return onlyReads ?? !(isWrite(operation) || givesSecret);
}

/** A webhook, a trigger, a mount, or a hosted or remote agent goes on with no token. */
const connectsOutside = (operation: Operation) =>
  isWrite(operation) &&
  (hasField(operation.input, ["url", "baseUrl"]) || hasField(operation.output, ["secret"]));

function hasField(schema: object, fields: string[]): boolean {
  return "shape" in schema && fields.some((field) => field in Object(schema.shape));
}

/** Refuses what a key's scope, or any token's expiry, leaves out. `world` is the one in the route. */
export function checkScope(credential: Credential, name: OperationName, world = ""): void {
  const operation = catalogue[name];
  if (credential.expiresAt !== undefined && connectsOutside(operation)) {
    const detail = `What ${name} sets up would outlive this token. Use one that does not expire.`;
    refuse("out_of_scope", detail);
  }
  if (credential.kind !== "tenant") return;
  if (credential.readOnly && !isOnlyReading(operation))
    refuse("out_of_scope", `This key is read-only, and ${name} takes one that is not.`);
  const own = credential.world?.foldedName;
  if (own === undefined) return;
  if (!isWithinWorld(operation))
    refuse("out_of_scope", `This key is for one world, and ${name} takes one for the tenant.`);
  if (foldName(world) !== own)
    refuse("not_found", `This key sees no such world. It is for ${JSON.stringify(own)}.`);
}

export function checkUnexpired({ expiresAt }: Credential, now: number): void {
  if (expiresAt === undefined || expiresAt > now) return;
  refuse("token_expired", `This token expired at ${toTime(expiresAt)}. Get a new one.`);
}

/** A last guard before signing: whatever a world's rows say, its tokens are for its own tenant. */
export function withinTenant(asker: Credential, claims: string): string {
  const issued: { tenant?: string; holder?: { tenant?: string } } = JSON.parse(claims);
  if (asker.kind !== "operator" && (issued.holder ?? issued).tenant !== asker.tenant)
    throw new Error("A rule asked for a token of another tenant.");
  return claims;
}

/** Claims that a rule left unsigned, made to end no later than the token that asked for them. */
export function endingWith({ expiresAt }: Credential, claims: string): string {
  if (expiresAt === undefined) return claims;
  const issued: { expiresAt?: number } = JSON.parse(claims);
  const end = Math.min(issued.expiresAt ?? Infinity, expiresAt);
  return JSON.stringify({ ...issued, expiresAt: end });
}
