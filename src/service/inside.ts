import type { Bindings } from "../kernel/bindings.ts";
import type { MemberCredential } from "../kernel/credentials.ts";
import type { Service, StoredKey } from "../kernel/hosting.ts";
import { refuse } from "../kernel/refusal.ts";
import { secretsOf } from "../kernel/secrets.ts";
import type { OperationName } from "../protocol/catalogue.ts";
import { call } from "./call.ts";
import { vaultFor } from "./connections.ts";
import { ask } from "./objects.ts";
import { makeRound } from "./remotes/rounds.ts";
import { admit, type Session } from "./session.ts";

// What objects call, in place of HTTP. Every check but the signature's still applies.

type Inside = Pick<Session, "credential" | "operation" | "world" | "attempt" | "idempotencyKey">;

async function sessionOf(env: Bindings, inside: Inside): Promise<Session> {
  const { signer } = await secretsOf(env);
  const signal = new AbortController().signal;
  return admit({ ...inside, env, signer, signal, origin: "", waitUntil() {} });
}

/** For a frame on a room's socket. */
export async function sayInRoom(env: Bindings, inside: Omit<Inside, "operation">, input: object) {
  return call(await sessionOf(env, { ...inside, operation: "rooms.say" }), input);
}

export function serviceFor(env: Bindings, credential: MemberCredential): Service {
  const sessionFor = (operation: OperationName, options = {}) =>
    sessionOf(env, { credential, operation, world: credential.worldName, ...options });
  let version: number | undefined;
  return {
    async orders() {
      const session = await sessionFor("tools.list");
      const orders = await ask(session, "hosting.open", {});
      if (!orders) return null;
      version = orders.version;
      const vault = await vaultFor(session);
      const open = (key: StoredKey | undefined) => {
        try {
          return key && vault.open(key.sealed);
        } catch {
          refuse("wrong_state", "TOKEN_SECRET has changed, so its keys cannot be read.");
        }
      };
      const servers = orders.servers.map((server) => ({ ...server, key: open(server.key) }));
      return { ...orders, key: open(orders.key), servers };
    },
    report: async (problem) =>
      ask(await sessionFor("tools.call"), "hosting.report", { problem, version }),
    async callRemote() {
      const session = await sessionFor("tools.call");
      return makeRound((operation, attempt) => ({ ...session, operation, attempt }), credential);
    },
    call: async (operation, input, options) =>
      (await call(await sessionFor(operation, options), input)) as never,
  };
}
