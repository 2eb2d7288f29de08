import type { ObjectStub, WorldStub } from "../kernel/bindings.ts";
import type { AgentRuleName, Call, Pass, RuleInput, RuleName, RuleOutput } from "../kernel/call.ts";
import type { Callee } from "../kernel/frames.ts";
import { worldAddress } from "../kernel/messages.ts";
import { type Answer, isLasting, isRefusal, outputOf, Refusal, refuse } from "../kernel/refusal.ts";
import { catalogue } from "../protocol/catalogue.ts";
import { toMs } from "../protocol/durations.ts";
import { foldName } from "../protocol/names.ts";
import { isWrite } from "../protocol/operation.ts";
import { paced } from "./pacing.ts";
import type { Session } from "./session.ts";

const TRIES = 3;

export function worldStub({ env, credential, world }: Session): WorldStub {
  if (credential.kind === "operator" || world === undefined) throw new Error("No world is named.");
  return env.WORLDS.getByName(worldAddress(credential.tenant, foldName(world)));
}

/** The operator names a tenant in the input; a tenant key names its own. */
function stubFor(session: Session, input: object): Callee {
  const { env, credential, operation } = session;
  if (catalogue[operation].object !== "tenant") return session.ownWorld ?? worldStub(session);
  if (credential.kind === "tenant") return env.TENANTS.getByName(credential.tenantName);
  if ("name" in input) return env.TENANTS.getByName(foldName(String(input.name)));
  throw new Error("No tenant is named.");
}

export function callOf(session: Session, rule: RuleName, input: object): Call {
  const { credential, operation, trace, visit } = session;
  const askedMs = "wait" in input ? toMs(String(input.wait)) : 0;
  const ms = Math.min(askedMs, (credential.expiresAt ?? Infinity) - Date.now());
  const wait = ms > 0 ? { ms, id: crypto.randomUUID() } : undefined;
  const attempt = attemptOf(session, input);
  return { credential, operation, rule, input, attempt, wait, trace, requestId: visit?.requestId };
}

/** The route, the header and the token can each name an attempt, and must then agree. */
function attemptOf({ credential, operation, attempt }: Session, input: object): string | undefined {
  const inRoute = catalogue[operation].onAttempt && "id" in input ? String(input.id) : undefined;
  const inToken = credential.kind === "attempt" ? credential.attempt : undefined;
  const [named, other] = new Set([inRoute, attempt, inToken].filter((id) => id !== undefined));
  if (other === undefined) return named;
  refuse(
    "not_holder",
    "The route, the Attempt header and the token name different attempts. Use each attempt's own.",
  );
}

/** Runs one rule of the tenant or the world. */
export function ask<Name extends RuleName>(
  session: Session,
  rule: Name,
  input: RuleInput<Name>,
  idempotency?: Call["idempotency"],
): Promise<RuleOutput<Name>> {
  return send(session, () => stubFor(session, input), {
    ...callOf(session, rule, input),
    idempotency,
  });
}

/** Only an object knows of a revocation. So this comes first in a handler that works or fetches before it asks one. */
export async function checkCaller(session: Session): Promise<void> {
  await ask(session, "caller.check", {});
}

/** Runs one rule of the caller's own object. The world is asked each time, so a revocation holds at once. */
export async function askAgent<Name extends AgentRuleName>(
  session: Session,
  rule: Name,
  input: RuleInput<Name>,
  idempotency?: Call["idempotency"],
): Promise<RuleOutput<Name>> {
  const call = { ...callOf(session, rule, input), idempotency };
  const sendWith = (pass: Pass) =>
    send<RuleOutput<Name>>(session, () => session.env.AGENTS.getByName(pass.address), {
      ...call,
      pass,
    });
  return ask(session, "pass.issue", {}).then(sendWith, (ended: unknown) => {
    if (!idempotency || !call.attempt || !isRefusal(ended, "attempt_ended")) throw ended;
    // The world fences, but it is the agent's object that knows whether this is a repeat.
    return passToRepeat(session, call.attempt)
      .then(sendWith)
      .catch((error: unknown) => {
        throw error instanceof Refusal && isLasting(error.problem) ? ended : error;
      });
  });
}

function passToRepeat(session: Session, attempt: string): Promise<Pass> {
  const call = { ...callOf(session, "pass.repeat", { attempt }), attempt: undefined };
  return send(session, () => stubFor(session, {}), call);
}

export function askPool(session: Session, stub: () => ObjectStub, input: RuleInput<"pool.pick">) {
  return send<RuleOutput<"pool.pick">>(session, stub, callOf(session, "pool.pick", input));
}

const DELIVERY_WAIT = "20s";

/** Waits until the tenant's messages with this cause have arrived, or says what is `otherwise` so. */
export async function awaitDelivery(
  session: Session,
  id: string,
  otherwise: string,
): Promise<void> {
  if (!(await ask(session, "world.await", { id, wait: DELIVERY_WAIT })))
    refuse("unavailable", otherwise);
}

export function askRoom(session: Session, input: RuleInput<"transcript.read">) {
  const stub = () => session.env.ROOMS.getByName(input.pass.address);
  return send<RuleOutput<"transcript.read">>(
    session,
    stub,
    callOf(session, "transcript.read", input),
  );
}

function send<Output>(session: Session, stub: () => Callee, call: Call): Promise<Output> {
  // A call that failed may have committed, so only one that is safe to repeat is tried again.
  const operation = catalogue[session.operation];
  const mayRepeat =
    !isWrite(operation) ||
    operation.repeatable ||
    call.idempotency !== undefined ||
    call.rule === "pass.issue" ||
    call.rule === "pass.repeat" ||
    call.rule === "pool.pick";
  const once = () => paced(session, call, (one) => callOnce(session, stub(), one));
  return repeating(mayRepeat, once) as Promise<Output>;
}

/** Gives an object's output, and turns the runtime's failures into refusals. */
export async function repeating<Output>(
  mayRepeat: boolean,
  once: () => Promise<Answer<Output>>,
): Promise<Output> {
  for (let tries = 1; ; tries++) {
    try {
      return outputOf(await once());
    } catch (error) {
      if (error instanceof Refusal || !(error instanceof Error)) throw error;
      if ("overloaded" in error && error.overloaded) {
        refuse("too_busy", "The world is overloaded. Try again in a second.", { retryAfter: 1 });
      }
      if (!("retryable" in error && error.retryable)) throw error;
      if (!mayRepeat || tries === TRIES) {
        refuse(
          "unavailable",
          "The world was restarting. Repeat the request; with an Idempotency-Key that is safe.",
        );
      }
    }
  }
}

async function callOnce({ signal, waitUntil }: Session, stub: Callee, call: Call) {
  const { wait } = call;
  if (!wait) return stub.call(call);
  if (signal.aborted) refuse("unavailable", "The connection closed before the call could wait.");
  const abandon = () => waitUntil(stub.abandon(wait.id));
  signal.addEventListener("abort", abandon);
  try {
    return await stub.call(call);
  } finally {
    signal.removeEventListener("abort", abandon);
  }
}
