import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { type Client, everyItem } from "../../src/client/index.ts";
import { limits } from "../../src/protocol/limits.ts";
import type { WorldEvent } from "../../src/protocol/records/events.ts";
import { range } from "../scale/figures.ts";
import type { Server } from "../scale/server.ts";
import { BYSTANDER, Bystander } from "./bystander.ts";
import { reading, type Work } from "./readings.ts";

const PATIENCE_MS = 240_000;

export interface Load {
  /** Its name on the command line. */
  name: string;
  label: string;
  /** The most that any one commit may do while it lasts. */
  ceilings: Partial<Work>;
  /** Sets the world up, and gives the load itself. Both throw if an outcome is wrong. */
  prepare(scene: Scene): Promise<() => Promise<Aftermath>>;
}

/** Checks the whole log once the load is over, and gives the events among which the bystander must have written. */
export type Aftermath = (log: WorldEvent[]) => Promise<WorldEvent[]> | WorldEvent[];

export type Scene = Awaited<ReturnType<typeof newScene>>;

/** A new world with a bystander in it. */
export async function newScene(server: Server) {
  const admin = await server.newWorld(crypto.randomUUID());
  const { token } = await admin.agents.create({ name: BYSTANDER, role: "coordinator" });
  const probe = async (what: string) => reading.parse(await server.probe(what, admin.world));
  const closing: (() => void)[] = [];
  return {
    /** It calls by HTTP. */
    admin,
    tenantKey: server.tenantKey,
    bystander: new Bystander(admin.with({ token })),
    read: () => probe("read"),
    /** As `read`, and the counts of commits start again. */
    reset: () => probe("reset"),
    /** They share a socket. */
    async workers(count: number): Promise<Client[]> {
      const busy = admin.with({ transport: "auto" });
      const create = (n: number) => busy.agents.create({ name: `worker-${n}`, role: "worker" });
      const agents = await Promise.all(range(count).map(create));
      return agents.map(({ token }) => busy.with({ token }));
    },
    log: () => Array.fromAsync(everyItem(admin.events.list, { limit: limits.pageItems })),
    /** The search index follows the log in the background, and would count as the load's doing. */
    catchUp: () => admin.records.search({ query: "anything" }),
    atEnd: (close: () => void) => void closing.push(close),
    end() {
      for (const close of closing) close();
    },
  };
}

export async function until(what: string, isSo: () => boolean | Promise<boolean>): Promise<void> {
  for (const end = Date.now() + PATIENCE_MS; !(await isSo()); await pause(20))
    assert(Date.now() < end, `Gave up waiting until ${what}.`);
}

export const ofType = (log: WorldEvent[], type: string) =>
  log.filter((event) => event.type === type);
