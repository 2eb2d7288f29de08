import { DurableObject } from "cloudflare:workers";
import type { Bindings } from "../src/kernel/bindings.ts";
import type { Call, PacedAnswer } from "../src/kernel/call.ts";
import { Host } from "../src/kernel/host.ts";
import { randomId } from "../src/kernel/ids.ts";
import { idIn } from "../src/kernel/logging.ts";
import { Mask, type Target } from "../src/kernel/masking.ts";
import type { Collection, Message, UsageReport } from "../src/kernel/messages.ts";
import { outboundOf } from "../src/kernel/outbound.ts";
import { sendPush } from "../src/kernel/pushes.ts";
import { type Answer, outputOf } from "../src/kernel/refusal.ts";
import { sendCancel } from "../src/kernel/remotes/cancels.ts";
import { type Place, type Scrubbed, scrubRows } from "../src/kernel/scrubbing.ts";
import { secretsOf } from "../src/kernel/secrets.ts";
import { sendWebhook } from "../src/kernel/webhooks.ts";
import type { Program } from "../src/kernel/write-path.ts";

/** What every object has: a host for its program, joined to storage, the alarm and RPC. */
export abstract class Shell extends DurableObject<Bindings> {
  /** An instance's fields are not reachable by RPC, unlike its methods. */
  protected readonly host: Host;

  constructor(ctx: DurableObjectState, env: Bindings, program: Program) {
    super(ctx, env);
    this.host = new Host(program, {
      storage: ctx.storage,
      now: () => Date.now(),
      newId: randomId,
      deliver: (destination, message, signal) => deliver(env, destination, message, signal),
      load: (key) => load(env, key),
      whereabouts: { object: ctx.id.toString(), within: idIn(ctx.id.name) },
    });
    void ctx.blockConcurrencyWhile(() => this.host.open());
  }

  async call(call: Call): Promise<PacedAnswer> {
    const answer = await this.host.call(call);
    return call.isPaced ? { ...answer, tenantRate: this.host.tenantRate } : answer;
  }

  abandon(waitId: string): void {
    this.host.abandon(waitId);
  }

  scrub(target: Target, from: Place | null): Promise<Answer<Scrubbed>> {
    return this.host.change(({ sql }) => scrubRows(sql, new Mask(target), from));
  }

  override alarm(info?: AlarmInvocationInfo): void | Promise<void> {
    this.host.ring(info?.retryCount);
  }
}

async function load(env: Bindings, key: string): Promise<string> {
  const object = await env.ARTIFACTS.get(key);
  if (!object) throw new Error(`R2 has no bytes at ${key}.`);
  return object.text();
}

async function deliver(
  env: Bindings,
  destination: string,
  message: Message,
  signal: AbortSignal,
): Promise<void> {
  switch (message.type) {
    case "delete-bytes":
      return env.ARTIFACTS.delete(destination);
    case "webhook":
      return sendWebhook(outboundOf(env), (await secretsOf(env)).vault, message, signal);
    case "push":
      return sendPush(env, message, signal);
    case "cancel":
      return sendCancel(env, message, signal);
    case "reseal":
      return void outputOf(await env.WORLDS.getByName(destination).reseal(message.key));
    case "usage.collect":
      return collectUsage(env, destination, message);
    case "tenant.reseal":
    case "usage.due":
    case "usage.report":
      return void outputOf(await env.TENANTS.getByName(destination).receive(message));
    case "set-alarm":
    case "summon":
    case "erase":
      return void outputOf(await env.AGENTS.getByName(destination).receive(message));
    case "pool.hint":
    case "pool.fence":
    case "pool.count":
      return void outputOf(await env.POOLS.getByName(destination).receive(message));
    case "entry":
    case "last-entry":
      return void outputOf(await env.ROOMS.getByName(destination).receive(message));
    default:
      return void outputOf(await env.WORLDS.getByName(destination).receive(message));
  }
}

/** The report is the world's answer, so one that is lost is asked for again with the delivery. */
async function collectUsage(env: Bindings, address: string, collection: Collection): Promise<void> {
  const report = outputOf(await env.WORLDS.getByName(address).receive(collection)) as UsageReport;
  outputOf(await env.TENANTS.getByName(collection.tenantName).receive(report));
}
