import { type Ticket, unsigned } from "../../kernel/credentials.ts";
import { refuse } from "../../kernel/refusal.ts";
import { toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import type { Caller, Rule, World } from "../context.ts";

function newTicket(world: World, { credential }: Caller, kind: Ticket["kind"], lifeMs: number) {
  const expiresAt = world.now + lifeMs;
  const worldName = foldName(world.info.name);
  const id = world.newId("i");
  const ticket = unsigned({ kind, id, expiresAt, worldName, holder: credential });
  return { ticket, expiresAt: toTime(expiresAt) };
}

export const createTicket: Rule<"tickets.create"> = (world, caller) =>
  newTicket(world, caller, "ticket", limits.ticketMs);

/** The service signs the ticket, and makes the link of it. */
export const createLink: Rule<"links.create"> = (world, caller) => {
  const { ticket, expiresAt } = newTicket(world, caller, "link", limits.linkMs);
  return { url: ticket, expiresAt };
};

/** A used ticket is remembered until it would have expired anyway. */
function useUp(world: World, { id, expiresAt }: Pick<Ticket, "id" | "expiresAt">): boolean {
  world.sql.run("DELETE FROM used_tickets WHERE expires_at <= ?", world.now);
  const query = "INSERT OR IGNORE INTO used_tickets VALUES (?, ?) RETURNING 1";
  return expiresAt > world.now && world.sql.first(query, expiresAt, id) !== undefined;
}

export const redeemTicket: Rule<"ticket.redeem"> = (world, _, ticket) =>
  useUp(world, ticket)
    ? null
    : refuse("token_revoked", "The ticket has expired or was used. Get one for each connection.");

export const redeemLink: Rule<"links.redeem"> = (world, { credential }, ticket) =>
  useUp(world, ticket)
    ? { token: unsigned(credential) }
    : refuse(
        "token_revoked",
        "The link has expired or was used. `sharedworld console` prints another.",
      );
