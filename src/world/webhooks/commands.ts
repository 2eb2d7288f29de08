import type { RuleInput } from "../../kernel/call.ts";
import { checkEventTypes } from "../../kernel/event-types.ts";
import { pageOf } from "../../kernel/pages.ts";
import { refuse, refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { TENANT_WEBHOOK, type TenantWebhook } from "../../kernel/tenancy.ts";
import { isSealedBy } from "../../kernel/vault.ts";
import { toTime } from "../../protocol/durations.ts";
import { foldName } from "../../protocol/names.ts";
import type { Webhook, WebhookDelivery } from "../../protocol/records/connections.ts";
import type { Caller, Rule, World } from "../context.ts";
import { declaredIn } from "../declared.ts";
import { emit, lastSeq } from "../log/append.ts";
import { topicsOfFilter, watch } from "../log/watchers.ts";
import { tenantStandIn } from "../members/callers.ts";
import { actorOf, namedMember, nameOf } from "../members/directory.ts";
import { callerMay } from "../members/roles.ts";
import {
  countsOf,
  feed,
  filterOf,
  findWebhook,
  WEBHOOK_PREFIX,
  type WebhookRow,
} from "./feeding.ts";

const webhooks = declaredIn<WebhookRow>("webhooks");

/** The tenant's own webhook is not shown to a key of one world, as its URL may be a secret. */
const isFor =
  ({ kind, id, credential }: Caller) =>
  (row: WebhookRow) =>
    kind === "tenant" ? !("world" in credential && row.name === TENANT_WEBHOOK) : row.owner === id;

/** It sends what its owner may see. Declared again, it goes on from where it was, to the new address. */
export const putWebhook: Rule<"webhooks.put"> = (world, caller, input) => {
  checkOwn(input.name);
  return declare(world, caller, input);
};

function checkOwn(name: string): void {
  if (foldName(name) === TENANT_WEBHOOK)
    refuseField(
      "name_taken",
      "name",
      "is kept for the tenant's webhook, which tenantWebhook.put and delete change",
    );
}

export function keepTenantWebhook(world: World, webhook: TenantWebhook | null): void {
  const old = webhooks.find(world, TENANT_WEBHOOK);
  if (webhook) {
    const { url, events, secret, by } = webhook;
    const { id } = declare(world, tenantStandIn(world, by), {
      name: TENANT_WEBHOOK,
      url,
      events,
      secret,
      isGiven: true,
      vaultKeys: [],
    });
    if (old) sendAgain(world, id, null);
  } else if (old) remove(world, old);
}

function declare(world: World, caller: Caller, input: RuleInput<"webhooks.put">) {
  const { name, url } = input;
  if (caller.credential.kind === "attempt")
    refuse(
      "not_permitted",
      "A webhook would outlive this attempt's token. Declare it with the member's own.",
    );
  const agent = agentFor(world, caller, input);
  const old = webhooks.find(world, name);
  if (old && !isFor(caller)(old))
    refuseField("name_taken", "name", "is that of another's webhook; choose another");
  if (old?.agent !== agent && agent === null && name !== TENANT_WEBHOOK)
    webhooks.checkRoom(world, "eventWebhooks", "agent IS NULL");
  if (old?.agent !== agent && agent !== null)
    webhooks.checkRoom(world, "webhooksPerAgent", "agent = ?", agent);
  // A member that knew the secret must not be able to sign for the tenant.
  const owner =
    caller.kind === "tenant" && old && actorOf(world, old.owner).kind === "tenant"
      ? old.owner
      : caller.id;
  const keeps = old?.owner === owner && !input.isGiven && isSealedBy(input.vaultKeys, old.secret);
  const secret = keeps ? old.secret : input.secret;

  const row = world.sql.one<WebhookRow>(
    `INSERT INTO webhooks (id, folded_name, name, owner, agent, cursor, created_at, url, secret, events)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET owner = excluded.owner, agent = excluded.agent, url = excluded.url,
       secret = excluded.secret, events = excluded.events RETURNING *`,
    ...[
      old?.id ?? world.newId(WEBHOOK_PREFIX),
      foldName(name),
      name,
      owner,
      agent,
      lastSeq(world),
      world.now,
    ],
    ...[url, secret, JSON.stringify(input.events ?? ["agent.woke"])],
  );
  const isSame = old?.url === url && old.events === row.events && old.agent === agent;
  if (!isSame) announce(world, row, "webhook.declared");
  watch(world, row.id, topicsOfFilter(filterOf(row)));
  world.sql.run(
    "UPDATE outbox SET message = json_set(message, '$.url', ?, '$.secret', ?) WHERE cause = ?",
    url,
    secret,
    row.id,
  );
  if (old && (old.url !== url || !old.active)) sendAgain(world, row.id, null);
  return { ...webhookView(world, findWebhook(world, row.id) ?? row), secret };
}

function agentFor(
  world: World,
  caller: Caller,
  { agent, events }: RuleInput<"webhooks.put">,
): string | null {
  if (agent !== undefined && events)
    refuseField("unacceptable", "agent", "cannot go with events; declare a webhook for each");
  if (agent === undefined) {
    checkEventTypes(
      events ?? refuseField("invalid_input", "events", "is required, or else agent"),
      "events",
    );
    return callerMay(caller, "events.list")
      ? null
      : refuseField("not_permitted", "events", "needs a role that may call events.list");
  }
  const { id } = namedMember(world, agent, "agent", "unacceptable");
  return caller.kind === "tenant" || id === caller.id
    ? id
    : refuseField(
        "not_permitted",
        "agent",
        "is another member, whose wakes only a tenant key may have",
      );
}

function announce(
  world: World,
  { id, name, owner }: WebhookRow,
  type: "webhook.declared" | "webhook.deleted",
): void {
  emit(world, type, id, { data: { name }, audience: { scopes: [`member:${owner}`] } });
}

/** Gives how many there were to send. */
function sendAgain(world: World, id: string, delivery: string | null): number {
  const rows = world.sql.all(
    "UPDATE outbox SET tries = 0, rest_until = NULL, due_at = ? WHERE cause = ? AND message ->> 'id' = coalesce(?, message ->> 'id') RETURNING 1",
    ...[world.now, id, delivery],
  );
  world.sql.run("UPDATE webhooks SET active = 1 WHERE id = ?", id);
  feed(world, id);
  return rows.length;
}

export const resendWebhook: Rule<"webhooks.resend"> = (world, caller, { name, delivery }) => {
  const { id } = webhooks.named(world, name, isFor(caller));
  if (sendAgain(world, id, delivery ?? null) === 0 && delivery !== undefined)
    refuse("not_found", `The webhook has no delivery ${quote(delivery)} that has yet to arrive.`);
  return webhookView(world, webhooks.named(world, name));
};

export const listWebhooks: Rule<"webhooks.list"> = (world, caller, paging) =>
  webhooks.page(world, paging, (row) => (isFor(caller)(row) ? webhookView(world, row) : undefined));

type DeliveryRow = Omit<WebhookDelivery, "state" | "nextTryAt"> & {
  position: number;
  due_at: number | null;
};

export const listDeliveries: Rule<"webhooks.deliveries"> = (
  world,
  caller,
  { name, state: wanted, ...paging },
) => {
  const { id } = webhooks.named(world, name, isFor(caller));
  return pageOf("deliveries", paging, {
    origin: 0,
    rows: (after: number, count) =>
      world.sql.all<DeliveryRow>(
        `SELECT outbox.id AS position, message ->> 'id' AS id, message ->> 'body' ->> 'type' AS type,
           message ->> 'body' ->> '$.data.seq' AS seq, tries, error, due_at
         FROM outbox WHERE cause = ? AND outbox.id > ? ORDER BY outbox.id LIMIT ?`,
        ...[id, after, count],
      ),
    position: (row) => row.position,
    view({ position: _, due_at, ...row }): WebhookDelivery | undefined {
      const state = due_at === null ? "failed" : "pending";
      return state === (wanted ?? state) ? { ...row, state, nextTryAt: toTime(due_at) } : undefined;
    },
  });
};

export const deleteWebhook: Rule<"webhooks.delete"> = (world, caller, { name }) => {
  const row = webhooks.named(world, name, isFor(caller));
  checkOwn(name);
  const view = webhookView(world, row);
  remove(world, row);
  return view;
};

function remove(world: World, row: WebhookRow): void {
  world.sql.run("DELETE FROM webhooks WHERE id = ?", row.id);
  world.sql.run("DELETE FROM outbox WHERE cause = ?", row.id);
  watch(world, row.id, []);
  announce(world, row, "webhook.deleted");
}

/** A webhook that a member set up is as good as its token, and ends with that. */
export function removeWebhooksBy(world: World, member: string): void {
  const query = "SELECT * FROM webhooks WHERE (agent IS NULL OR agent = ?1) AND owner = ?1";
  for (const row of world.sql.all<WebhookRow>(query, member)) remove(world, row);
}

export function removeWebhooksFor(world: World, agent: string): void {
  for (const row of world.sql.all<WebhookRow>("SELECT * FROM webhooks WHERE agent = ?", agent))
    remove(world, row);
}

function webhookView(world: World, row: WebhookRow): Webhook {
  const { id, name, url } = row;
  return {
    ...{
      id,
      name,
      url,
      events: JSON.parse(row.events),
      agent: row.agent && nameOf(world, row.agent),
    },
    ...{
      state: row.active ? "active" : "disabled",
      ...countsOf(world, id),
      owner: actorOf(world, row.owner),
    },
    ...{ deliveredAt: toTime(row.delivered_at), createdAt: toTime(row.created_at) },
  };
}
