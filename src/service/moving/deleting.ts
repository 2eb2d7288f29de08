import { isRefusal } from "../../kernel/refusal.ts";
import type { Handler } from "../input.ts";
import { ask } from "../objects.ts";

/** The kept answer names the world by its id, so a repeat never touches a newer one of that name. */
export const deleteWorld: Handler<"worlds.delete"> = async (session, input, idempotency) => {
  const { world = "" } = session;
  const { confirm, ...waiting } = input;
  const { id } = await ask(session, "worlds.delete", { world, confirm }, idempotency);
  return ask(session, "worlds.deletion", { world, id, ...waiting });
};

export const getWorldDeletion: Handler<"worlds.deletion"> = (session, input) =>
  ask(session, "worlds.deletion", { ...input, world: session.world ?? "" });

/** A deleted tenant can only refuse, and its refusal has the record. */
export const ofTenant =
  <Name extends "tenants.delete" | "tenants.deletion">(rule: Name): Handler<Name> =>
  (session, input) =>
    ask(session, rule, input as never).catch((error: unknown) => {
      if (isRefusal(error, "not_found") && error.problem.deletion) return error.problem.deletion;
      throw error;
    });
