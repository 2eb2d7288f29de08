import { DurableObject } from "cloudflare:workers";
import type { Sender } from "../src/kernel/backlog.ts";
import type { Bindings } from "../src/kernel/bindings.ts";
import type { Call, PacedAnswer } from "../src/kernel/call.ts";
import { Host } from "../src/kernel/host.ts";
import { neighbouringIds } from "../src/kernel/ids.ts";
import { idIn } from "../src/kernel/logging.ts";
import { Mask, type Target } from "../src/kernel/masking.ts";
import type { Collection, Message, UsageReport } from "../src/kernel/messages.ts";
import { annexesIn } from "../src/kernel/moving/annexes.ts";
import { snapshotId } from "../src/kernel/moving/snapshots.ts";
import type { DeleteMessage } from "../src/kernel/moving/stages.ts";
import { hasTable } from "../src/kernel/moving/tables.ts";
import { setTombstone, tombstoneOf } from "../src/kernel/moving/tombstones.ts";
import { outboundOf } from "../src/kernel/outbound.ts";
import { NotNow } from "../src/kernel/outbox.ts";
import { sendPush } from "../src/kernel/pushes.ts";
import { type Answer, outputOf } from "../src/kernel/refusal.ts";
import { sendCancel } from "../src/kernel/remotes/cancels.ts";
import { type Place, type Scrubbed, scrubRows } from "../src/kernel/scrubbing.ts";
import { secretsOf } from "../src/kernel/secrets.ts";
import { type Sql, sqlOn } from "../src/kernel/sql.ts";
import { sendWebhook } from "../src/kernel/webhooks.ts";
import type { Program } from "../src/kernel/write-path.ts";
import { limits } from "../src/protocol/limits.ts";
import { problemOf } from "../src/protocol/refusals.ts";
import { bury, deliverDeletion, removeTombstone } from "./deleting.ts";
import { close } from "./sockets.ts";

/** What every object has: a host for its program, joined to storage, the alarm and RPC. */
export abstract class Shell extends DurableObject<Bindings> {
  /** An instance's fields are not reachable by RPC, unlike its methods. */
  protected readonly host: Host;
  protected readonly sql: Sql;

  /** From here on the object does not exist, though its tables may. */
  protected readonly condemn = (message: DeleteMessage): void => {
    if (tombstoneOf(this.sql)?.id !== message.id) setTombstone(this.sql, message);
    this.host.close();
    const problem = problemOf("not_found", "The world was deleted.");
    for (const socket of this.ctx.getWebSockets())
      if (socket.readyState === WebSocket.OPEN) close(socket, problem);
  };

  constructor(ctx: DurableObjectState, env: Bindings, program: Program) {
    super(ctx, env);
    this.sql = sqlOn(ctx.storage);
    this.host = new Host(program, {
      storage: ctx.storage,
      now: () => Date.now(),
      newId: neighbouringIds(),
      deliver: async (destination, message, signal) => {
        // An export may still have to read the bytes.
        if (message.type === "delete-bytes" && snapshotId(this.sql))
          throw new NotNow(limits.exportIdleMs);
        await deliver(env, destination, message, signal);
      },
      load: (key) => load(env, key),
      whereabouts: { object: ctx.id.toString(), within: idIn(ctx.id.name) },
    });
    void ctx.blockConcurrencyWhile(() => this.host.open());
  }

  async call(call: Call, sender?: Sender): Promise<PacedAnswer> {
    const answer = await this.host.call(call, sender);
    // A pool's own object does not know the rate, so the Worker learns it from the worlds.
    const tellsRate = call.isPaced || call.rule === "pool.claim";
    return tellsRate ? { ...answer, tenantRate: this.host.tenantRate } : answer;
  }

  abandon(waitId: string): void {
    this.host.abandon(waitId);
  }

  scrub(target: Target, from: Place | null): Promise<Answer<Scrubbed>> {
    return this.host.change(({ sql }) => scrubRows(sql, new Mask(target), from));
  }

  async destroy(message: DeleteMessage): Promise<boolean> {
    this.condemn(message);
    await bury(this.ctx, message, this.host);
    return true;
  }

  override alarm(info?: AlarmInvocationInfo): void | Promise<void> {
    if (!tombstoneOf(this.sql)) return this.host.ring(info?.retryCount);
    const isBuried = !hasTable(this.sql, "migrations") && !hasTable(this.sql, "staging");
    if (isBuried) return removeTombstone(this.ctx, this.env);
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
    case "delete":
      // A world that cannot report must be deletable all the same.
      if (message.collection)
        await collectUsage(env, destination, message.collection).catch(() => {});
      return deliverDeletion(env, destination, message);
    case "export.end":
    case "import.wake":
      return void outputOf(await annexesIn(env, message.kind).getByName(destination).hear(message));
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
