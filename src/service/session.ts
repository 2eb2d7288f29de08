import type { Bindings } from "../kernel/bindings.ts";
import { type Credential, isCredential, type Ticket } from "../kernel/credentials.ts";
import type { Callee } from "../kernel/frames.ts";
import { refuse } from "../kernel/refusal.ts";
import { checkScope, checkUnexpired } from "../kernel/scopes.ts";
import { secretsOf } from "../kernel/secrets.ts";
import { quote } from "../kernel/suggestions.ts";
import type { Signer } from "../kernel/tokens.ts";
import { catalogue, type OperationName } from "../protocol/catalogue.ts";
import { limits } from "../protocol/limits.ts";
import { foldName } from "../protocol/names.ts";
import type { CallerKind } from "../protocol/operation.ts";
import type { Trace } from "../protocol/traces.ts";
import { noteCaller, notePreviousSecret, type Visit } from "./visit.ts";

/** What a gateway knows of a request before it has read the input. */
export interface Envelope {
  env: Bindings;
  operation: OperationName;
  /** The service's public address. */
  origin: string;
  /** The world's name, for an operation within one. */
  world?: string | undefined;
  /** Set if the call is served inside that world's object. */
  ownWorld?: Callee;
  attempt?: string | undefined;
  idempotencyKey?: string | undefined;
  /** Set if the request came from outside. */
  visit?: Visit;
  trace?: Trace | undefined;
  /** Shared by all the calls of one request from outside, so that rate limits count it once. */
  pacing?: { isCounted: boolean } | undefined;
  /** Aborts when the caller has gone. */
  signal: AbortSignal;
  /** Lets work outlast a caller that has gone. */
  waitUntil(work: Promise<unknown>): void;
}

/** A request whose token is ours and of a kind that may make it. No object has woken yet. */
export interface Session extends Envelope {
  credential: Credential;
  signer: Signer;
  /** Set if the token was a sign-in link's ticket, which stands for the credential. */
  link?: Ticket;
}

const TOKEN_NAMES: Record<CallerKind, string> = {
  operator: "the operator's token",
  tenant: "a tenant key",
  member: "a member's token",
  attempt: "an attempt's token",
  partner: "a partner's token",
  pool: "a pool's token",
  link: "a sign-in link's ticket",
};

/** The tenant's id. The operator has none. */
export const tenantOf = ({ credential }: Session) =>
  credential.kind === "operator" ? "" : credential.tenant;

export async function authenticate(envelope: Envelope, token: string): Promise<Session> {
  return admit(await identify(envelope, token));
}

/** For a route that names no world: a member's token says which. */
export async function authenticateMember(envelope: Envelope, token: string): Promise<Session> {
  const session = await identify(envelope, token);
  const { credential } = session;
  return admit({ ...session, world: "worldName" in credential ? credential.worldName : undefined });
}

export async function identify(envelope: Envelope, token: string): Promise<Session> {
  const { signer, isOperator } = await secretsOf(envelope.env);
  const claims = await signer.verify(token, notePreviousSecret(envelope.visit));
  if (claims && isCredential(claims)) return { ...envelope, signer, credential: claims };
  if (!claims && token.length <= limits.tokenChars && isOperator(token)) {
    return { ...envelope, signer, credential: { kind: "operator" } };
  }
  refuse(
    "token_invalid",
    "The token is not one that this service issued. Check that it is whole, and for this service.",
  );
}

export function admit(session: Session): Session {
  const { credential, operation, world } = session;
  noteCaller(session.visit, credential);
  const { callers } = catalogue[operation];
  checkUnexpired(credential, Date.now());
  if (!callers.includes(credential.kind)) {
    const wanted = callers.map((kind) => TOKEN_NAMES[kind]).join(" or ");
    const fix =
      credential.kind === "tenant" && callers.includes("member")
        ? " Create an agent, and use its token."
        : "";
    refuse(
      "wrong_caller",
      `${operation} takes ${wanted}, and this is ${TOKEN_NAMES[credential.kind]}.${fix}`,
    );
  }
  if (world !== undefined && world.length > limits.nameChars) {
    refuse("not_found", `No world has a name of over ${limits.nameChars} characters.`);
  }
  if ("worldName" in credential && foldName(world ?? "") !== credential.worldName) {
    refuse("not_found", `This token sees no such world. It is for ${quote(credential.worldName)}.`);
  }
  checkScope(credential, operation, world);
  return session;
}
