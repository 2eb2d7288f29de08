import type { WebhookMessage } from "../../kernel/messages.ts";
import { type Delivery, keepRest, type Outcome, post } from "../../kernel/outbox.ts";
import { quote } from "../../kernel/suggestions.ts";
import { setTimer } from "../../kernel/timers.ts";
import { toMs } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import type { WorldEvent } from "../../protocol/records/events.ts";
import type { Caller, World } from "../context.ts";
import { emit, lastSeq } from "../log/append.ts";
import { type LogFilter, seqOf } from "../log/read.ts";
import { movedThrough } from "../log/rows.ts";
import { raise } from "../mail/alerts.ts";
import { standIn } from "../members/callers.ts";
import { callerMay } from "../members/roles.ts";
import { traceOver } from "../tasks/traces.ts";
import { eventsFor } from "../views/events.ts";

// A webhook is a cursor over the log with a window of outbox rows, whose destination and cause are
// its id. What does not fit the window waits in the log, so a receiver that is down costs little.

/** A webhook that loses a delivery, and has had no success for this long, is disabled. */
const DEAD_AFTER_MS = toMs("1d");

export interface WebhookRow {
  id: string;
  folded_name: string;
  name: string;
  owner: string;
  agent: string | null;
  active: number;
  cursor: number;
  behind: number;
  delivered_at: number | null;
  created_at: number;
  url: string;
  secret: string;
  events: string;
}

export const WEBHOOK_PREFIX = "h";
export const isWebhookId = (id: string) => id.startsWith(`${WEBHOOK_PREFIX}_`);

export const findWebhook = (world: World, id: string) =>
  world.sql.first<WebhookRow>("SELECT * FROM webhooks WHERE id = ?", id);

export const filterOf = ({ events, agent }: WebhookRow): LogFilter => ({
  types: JSON.parse(events),
  subject: agent ?? undefined,
});

export function countsOf(world: World, id: string): { pending: number; failed: number } {
  return world.sql.one(
    "SELECT count(due_at) AS pending, count(*) - count(due_at) AS failed FROM outbox WHERE cause = ?",
    id,
  );
}

/** Fills the window. Unless the webhook is behind, nothing up to `after` is for it. */
export function feed(world: World, id: string, after = lastSeq(world)): void {
  const hook = findWebhook(world, id);
  if (!hook) return;
  const start = hook.behind ? hook.cursor : Math.max(hook.cursor, after);
  const reader = readerFor(world, hook);
  const room = reader ? limits.webhookWindow - countsOf(world, id).pending : 0;
  // No write waits for R2 on a webhook's account.
  if (
    hook.behind &&
    room > 0 &&
    start < movedThrough(world) &&
    world.agency.cause !== "timer:webhook"
  ) {
    setTimer(world, "webhook", id, world.now);
    return;
  }
  const page =
    reader && room > 0
      ? eventsFor(world, reader, { ...filterOf(hook), after: start, limit: room })
      : undefined;
  for (const event of page?.items ?? []) post(world, id, messageOf(world, hook, event), id);
  if (page?.items.length) keepRest(world, id);

  const [cursor, behind] = page ? [seqOf(world, page.cursor), Number(page.hasMore)] : [start, 1];
  if (cursor !== hook.cursor || behind !== hook.behind)
    world.sql.run("UPDATE webhooks SET cursor = ?, behind = ? WHERE id = ?", cursor, behind, id);
  if (page?.hasMore && page.items.length < room) setTimer(world, "webhook", id, world.now);
}

/** Its owner's role may have changed since it was declared. */
function readerFor(world: World, { active, owner, agent }: WebhookRow): Caller | undefined {
  const reader = active ? standIn(world, owner) : undefined;
  return reader && (agent !== null || callerMay(reader, "events.list")) ? reader : undefined;
}

function messageOf(
  world: World,
  { id, url, secret }: WebhookRow,
  event: WorldEvent,
): WebhookMessage {
  const { tenant, name, epoch } = world.info;
  const body = JSON.stringify({
    type: event.type,
    timestamp: event.at,
    data: { world: name, ...event },
  });
  return {
    type: "webhook",
    id: `msg_${id.slice(2)}_${epoch}_${event.seq}`,
    url,
    secret,
    tenant,
    body,
    trace: traceOver(world, event.run),
  };
}

/** Follows any try at any of the world's outbox rows. */
export function hearDelivery(world: World, { cause }: Delivery, outcome: Outcome): void {
  const hook = isWebhookId(cause) ? findWebhook(world, cause) : undefined;
  if (!hook) {
    const text =
      "The world gave up on a message to one of its own objects, so an agent may miss its alarm or keep its data. Tell the operator.";
    if (outcome === "failed" && !isWebhookId(cause))
      raise(world, {
        reason: "delivery_failed",
        subject: world.info.id,
        name: world.info.name,
        text,
      });
    return;
  }
  if (outcome === "delivered")
    world.sql.run("UPDATE webhooks SET delivered_at = ? WHERE id = ?", world.now, hook.id);
  else if (outcome !== "retrying") giveUp(world, hook, outcome === "gone");
  if (hook.behind) feed(world, hook.id);
}

function giveUp(world: World, hook: WebhookRow, isGone: boolean): void {
  const { id, name, owner } = hook;
  const isDead = isGone || world.now - (hook.delivered_at ?? 0) > DEAD_AFTER_MS;
  if (isDead) {
    world.sql.run("UPDATE webhooks SET active = 0 WHERE id = ?", id);
    world.sql.run("UPDATE outbox SET due_at = NULL WHERE cause = ?", id);
    emit(world, "webhook.disabled", id, {
      data: { name },
      audience: { scopes: [`member:${owner}`] },
    });
  }
  const text = `The webhook ${quote(name)} ${isDead ? "is disabled" : "gave up on a delivery"}. Nothing is lost: list its deliveries for why, and resend them.`;
  raise(world, { reason: "delivery_failed", subject: id, name, text, owner });
}
