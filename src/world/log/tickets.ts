import { unsigned } from "../../kernel/credentials.ts";
import { refuse } from "../../kernel/refusal.ts";
import { toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import type { Rule } from "../context.ts";

export const createTicket: Rule<"tickets.create"> = (world, { credential }) => {
  const expiresAt = world.now + limits.ticketMs;
  const worldName = foldName(world.info.name);
  const id = world.newId("i");
  const ticket = unsigned({ kind: "ticket", id, expiresAt, worldName, holder: credential });
  return { ticket, expiresAt: toTime(expiresAt) };
};

/** A used ticket is remembered until it would have expired anyway. */
export const redeemTicket: Rule<"ticket.redeem"> = (world, _, { id, expiresAt }) => {
  world.sql.run("DELETE FROM used_tickets WHERE expires_at <= ?", world.now);
  const query = "INSERT OR IGNORE INTO used_tickets VALUES (?, ?) RETURNING 1";
  if (expiresAt <= world.now || !world.sql.first(query, expiresAt, id)) {
    refuse("token_revoked", "The ticket has expired or was used. Get one for each connection.");
  }
  return null;
};
