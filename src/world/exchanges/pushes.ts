import type { PushTarget } from "../../kernel/exchanges.ts";
import { type Delivery, isDelivered, type Outcome, post } from "../../kernel/outbox.ts";
import { overLimit, refuse } from "../../kernel/refusal.ts";
import { limits } from "../../protocol/limits.ts";
import type { Exchange } from "../../protocol/records/partners.ts";
import type { World } from "../context.ts";
import { credentialOf, type PartnerRule, partnerRow } from "../partners/rows.ts";
import { traceOver } from "../tasks/traces.ts";
import { type ExchangeRow, exchangeRow, ownExchange, taskOf, updatesAfter } from "./rows.ts";

// A push has one outbox row at a time, whose destination and cause are its id. So its updates
// arrive in order, and a receiver that is down costs one row.

interface PushRow {
  id: string;
  run: string;
  name: string;
  cursor: number;
  error: string | null;
  target: string;
}

const PREFIX = "y";
export const isPushId = (id: string) => id.startsWith(`${PREFIX}_`);

const targetOf = (row: PushRow): PushTarget => JSON.parse(row.target);

const pushesOf = (world: World, run: string) =>
  world.sql.all<PushRow>("SELECT * FROM pushes WHERE run = ? ORDER BY rowid", run);

/** It is sent what follows the entry `seen`. One that replaces another is also sent what that one missed. */
export function addPush(world: World, run: string, target: PushTarget, seen: number): void {
  const others = pushesOf(world, run);
  const old = others.find((one) => one.name === target.name);
  if (old) remove(world, old.id);
  else if (others.length >= limits.pushesPerTask) {
    const detail = `A task may have ${limits.pushesPerTask} push configurations. Delete one.`;
    refuse("limit_reached", detail, overLimit("pushesPerTask"));
  }
  world.sql.run(
    "INSERT INTO pushes (id, run, name, cursor, target) VALUES (?, ?, ?, ?, ?)",
    ...[world.newId(PREFIX), run, target.name, old?.cursor ?? seen, JSON.stringify(target)],
  );
  feedPushes(world, run);
}

function remove(world: World, id: string): void {
  world.sql.run("DELETE FROM pushes WHERE id = ?", id);
  world.sql.run("DELETE FROM outbox WHERE cause = ?", id);
}

export const putPush: PartnerRule<"a2a.putPush"> = (world, partner, { id, push }) => {
  addPush(world, id, push, ownExchange(world, partner, id).entries);
  return null;
};

export const listPushes: PartnerRule<"a2a.pushes"> = (world, partner, { id }) =>
  pushesOf(world, ownExchange(world, partner, id).run).map(targetOf);

export const deletePush: PartnerRule<"a2a.deletePush"> = (world, partner, { id, name }) => {
  const row = pushesOf(world, ownExchange(world, partner, id).run).find((one) => one.name === name);
  if (row) remove(world, row.id);
  return null;
};

/** Whoever held an ended token may have set them. */
export function removePushesOf(world: World, partner: string): void {
  const query = "SELECT id FROM pushes CROSS JOIN exchanges USING (run) WHERE partner = ?";
  for (const { id } of world.sql.all<PushRow>(query, partner)) remove(world, id);
}

export function feedPushes(world: World, run: string): void {
  for (const push of pushesOf(world, run))
    if (push.error === null && isDelivered(world.sql, push.id))
      feed(world, exchangeRow(world, run), push);
}

/** A 0.3 receiver expects the whole task, and so is sent one for however many updates. */
function feed(world: World, exchange: ExchangeRow, push: PushRow): void {
  const [next] = updatesAfter(world, exchange, push.cursor, 1);
  if (!next) return;
  const target = targetOf(push);
  const holder = credentialOf(world, partnerRow(world, exchange.partner), target.tenantName);
  const [event, upTo] = target.isLegacy
    ? [{ task: taskOf(world, exchange, 0) }, exchange.entries]
    : [next.update, next.number];
  const trace = traceOver(world, exchange.run);
  post(world, push.id, { type: "push", target, holder, event, upTo, trace }, push.id);
}

/** A push that is given up on stays, with its error, until the partner sets it again. */
export function hearPush(world: World, { cause: id, message }: Delivery, outcome: Outcome): void {
  if (outcome === "retrying") return;
  if (outcome !== "delivered") {
    const query =
      "UPDATE pushes SET error = (SELECT error FROM outbox WHERE cause = ?1) WHERE id = ?1";
    world.sql.run(query, id);
    world.sql.run("DELETE FROM outbox WHERE cause = ?", id);
    return;
  }
  const query = "UPDATE pushes SET cursor = ? ->> 'upTo' WHERE id = ? RETURNING *";
  const push = world.sql.first<PushRow>(query, message, id);
  if (push) feed(world, exchangeRow(world, push.run), push);
}

/** A URL's path may hold a secret, so only its origin is shown. */
export function pushesView(world: World, run: string): Exchange["pushes"] {
  return pushesOf(world, run).map((row) => {
    const query = "SELECT error FROM outbox WHERE cause = ?";
    const pending = world.sql.first<{ error: string | null }>(query, row.id);
    const { origin } = new URL(targetOf(row).url);
    return { id: row.name, origin, pending: Boolean(pending), error: pending?.error ?? row.error };
  });
}
