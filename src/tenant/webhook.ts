import { checkEventTypes } from "../kernel/event-types.ts";
import { isDelivered } from "../kernel/outbox.ts";
import { refuse } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import type { TenantWebhook } from "../kernel/tenancy.ts";
import { isSealedBy } from "../kernel/vault.ts";
import type { Rule } from "./context.ts";
import { announce, webhookOf } from "./tenancy.ts";

const CAUSE = "webhook";

function viewOf(step: Step, { url, events }: TenantWebhook) {
  return {
    url,
    events,
    state: isDelivered(step.sql, CAUSE) ? ("active" as const) : ("pending" as const),
  };
}

const existing = (step: Step) =>
  webhookOf(step) ?? refuse("not_found", "The tenant has no webhook. Put one first.");

/** A backend may put it at every start, so one that is unchanged wakes no world. */
export const putTenantWebhook: Rule<"tenantWebhook.put"> = (step, caller, input) => {
  const { url, events } = input;
  checkEventTypes(events, "events");
  const old = webhookOf(step);
  const keeps = old && !input.isGiven && isSealedBy(input.vaultKeys, old.secret);
  const webhook = {
    by: caller.id,
    resentAt: 0,
    ...old,
    url,
    events,
    secret: keeps ? old.secret : input.secret,
  };
  if (JSON.stringify(old) !== JSON.stringify(webhook)) store(step, webhook);
  return { ...viewOf(step, webhook), secret: webhook.secret };
};

export const getTenantWebhook: Rule<"tenantWebhook.get"> = (step) => viewOf(step, existing(step));

export const resendTenantWebhook: Rule<"tenantWebhook.resend"> = (step) => {
  const old = existing(step);
  store(step, { ...old, resentAt: step.now });
  return viewOf(step, old);
};

export const deleteTenantWebhook: Rule<"tenantWebhook.delete"> = (step) => {
  const old = existing(step);
  store(step, null);
  return viewOf(step, old);
};

function store(step: Step, webhook: TenantWebhook | null): void {
  step.sql.run("UPDATE tenant SET webhook = ?", webhook && JSON.stringify(webhook));
  announce(step, CAUSE);
}
