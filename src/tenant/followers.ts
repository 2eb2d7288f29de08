import { worldAddress } from "../kernel/messages.ts";
import { type Delivery, type Outcome, post } from "../kernel/outbox.ts";
import { refuse } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import type { Following } from "../kernel/templates.ts";
import { limits } from "../protocol/limits.ts";
import { foldName } from "../protocol/names.ts";
import type { Template } from "../protocol/records/templates.ts";
import { type Rule, tenantOf } from "./context.ts";
import { editionOf, latestOf, namedTemplate, type TemplateRow } from "./editions.ts";

// A template is large and its worlds are many, so a new version goes out through a window of outbox
// rows. A world that refuses it leaves the window, and is tried again by itself.

const WINDOW = 24;

export const templateTopic = (template: string) => `template:${template}`;
const causeOf = templateTopic;

const addressOf = (step: Step, world: string) => worldAddress(tenantOf(step).id, world);
const worldAt = (address: string) => address.slice(address.indexOf("/") + 1);

function messageOf(step: Step, row: TemplateRow | undefined, keepsOwn: boolean): Following {
  const query = "UPDATE tenant SET template_seq = template_seq + 1 RETURNING template_seq AS seq";
  const { seq } = step.sql.one<{ seq: number }>(query);
  return {
    type: "template",
    seq,
    edition: row ? editionOf(row) : null,
    keepsOwn,
    by: row?.author ?? "",
  };
}

/** `isAfresh` drops what is on its way, and sends again to each world that is behind. */
export function spread(step: Step, row: TemplateRow, { isAfresh = false } = {}): void {
  const { folded_name: template, version } = row;
  const cause = causeOf(template);
  if (isAfresh) {
    step.sql.run("DELETE FROM outbox WHERE cause = ?", cause);
    step.sql.run("UPDATE followers SET sent = held WHERE template = ? AND sent > held", template);
  }
  const query = "SELECT count(*) AS count FROM outbox WHERE cause = ? AND error IS NULL";
  const room = WINDOW - step.sql.one<{ count: number }>(query, cause).count;
  const next = step.sql.all<{ world: string }>(
    `UPDATE followers SET sent = ?1 WHERE world IN
       (SELECT world FROM followers WHERE template = ?2 AND sent < ?1 LIMIT ?3) RETURNING world`,
    ...[version, template, Math.max(room, 0)],
  );
  if (next.length === 0) return;
  const message = messageOf(step, row, true);
  for (const { world } of next) post(step, addressOf(step, world), message, cause);
}

/** Follows each try at telling a world of a template, in its founding or later. */
export function hearFollower(step: Step, delivery: Delivery, outcome: Outcome): void {
  const message = JSON.parse(delivery.message);
  const { edition }: Partial<Following> =
    (message.type === "template" ? message : message.following) ?? {};
  const latest = edition && latestOf(step, edition.name);
  if (!edition || !latest) return;
  if (outcome === "delivered") {
    const query = "UPDATE followers SET held = ?1 WHERE world = ?2 AND template = ?3 AND held < ?1";
    step.sql.run(query, edition.version, worldAt(delivery.destination), latest.folded_name);
  }
  spread(step, latest);
  const behind = "SELECT 1 FROM followers WHERE template = ? AND held < ? LIMIT 1";
  if (!step.sql.first(behind, latest.folded_name, latest.version))
    step.wake(templateTopic(latest.folded_name));
}

export function problemsOf(step: Step, template: string): Template["problems"] {
  const query =
    "SELECT destination, error FROM outbox WHERE cause = ? AND error IS NOT NULL LIMIT ?";
  return step.sql
    .all<{ destination: string; error: string }>(query, causeOf(template), limits.problemItems)
    .map(({ destination, error }) => ({ world: worldAt(destination), detail: error }));
}

export const templateOf = (step: Step, world: string) =>
  step.sql.first<{ template: string }>("SELECT template FROM followers WHERE world = ?", world)
    ?.template;

/** Records that a world follows a template, or none, and gives the message that tells it so. */
export function enrol(
  step: Step,
  world: string,
  row: TemplateRow | undefined,
  keepsOwn: boolean,
): Following {
  forgetFollower(step, world);
  if (row)
    step.sql.run("INSERT INTO followers VALUES (?, ?, ?, 0)", world, row.folded_name, row.version);
  return messageOf(step, row, keepsOwn);
}

export function forgetFollower(step: Step, world: string): void {
  const template = templateOf(step, world);
  if (template === undefined) return;
  step.sql.run("DELETE FROM followers WHERE world = ?", world);
  step.sql.run(
    "DELETE FROM outbox WHERE cause = ? AND destination = ?",
    causeOf(template),
    addressOf(step, world),
  );
  step.wake(templateTopic(template));
}

export const follow: Rule<"templates.follow"> = (step, _, { name, world }) =>
  tell(step, world, namedTemplate(step, name, "name"));

export const unfollow: Rule<"templates.unfollow"> = (step, _, { world }) =>
  tell(step, world, undefined);

function tell(step: Step, name: string, row: TemplateRow | undefined): { id: string } {
  const world = foldName(name);
  if (!step.sql.first("SELECT 1 FROM worlds WHERE folded_name = ?", world))
    refuse(
      "not_found",
      "The tenant has no world of that name. List its worlds, or create this one.",
    );
  const id = step.newId("f");
  post(step, addressOf(step, world), enrol(step, world, row, false), id);
  return { id };
}
