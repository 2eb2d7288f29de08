import { once } from "node:events";
import { z } from "zod";
import type { Client } from "../../src/client/index.ts";
import { check, median, type Part, range, SIDES, scaled, sidesIn, Times } from "./figures.ts";
import { Server } from "./server.ts";

const SOCKETS = 1000;
const FACTOR = 10;
const EVENTS = 20;
/** workerd takes an object out of memory once it has been idle for ten seconds. */
const IDLE_MS = 14_000;
const PATIENCE_MS = 30_000;

const frame = z.object({
  type: z.literal("events"),
  items: z.array(z.object({ subject: z.string() })),
});

/** Two worlds whose members each hold a socket. They are left idle, and then sent events. */
export const sockets: Part = (size) =>
  Server.during(async (server) => {
    const few = scaled(SOCKETS / FACTOR, size);
    const crowds = {
      small: await crowdIn(server, "small", few),
      large: await crowdIn(server, "large", few * FACTOR),
    };
    // The control: a world that a long poll keeps in memory must not be seen to leave it.
    const held = await server.newWorld("held");
    await held.events.list({ cursor: "now", wait: `${IDLE_MS}ms` });
    await held.worlds.get({});
    check((await server.wakesOf("held")) === 1, "a long poll kept its world in memory");

    const [asleep, awake] = [new Times(), new Times()];
    for (const side of SIDES) {
      const before = await server.wakesOf(side);
      await asleep.take(side, crowds[side].tellAll);
      check((await server.wakesOf(side)) === before + 1, `the ${side} world had left memory`);
    }
    for (const round of range(EVENTS))
      for (const side of sidesIn(round)) await awake.take(side, crowds[side].tellAll);
    for (const side of SIDES) crowds[side].close();

    return [
      {
        name: "fanOutAsleep",
        label: "Sockets: an event reaches all, from hibernation",
        ...asleep.by(median),
      },
      { name: "fanOutAwake", label: "Sockets: an event reaches all, awake", ...awake.by(median) },
    ];
  });

async function crowdIn(server: Server, world: string, count: number) {
  const admin = await server.newWorld(world);
  const members: Client[] = [];
  for (const n of range(count)) {
    const { token } = await admin.agents.create({ name: `reader-${n}`, role: "worker" });
    members.push(admin.with({ token }));
  }
  const open: WebSocket[] = [];
  for (const member of members) open.push(await socketOf(member));

  return {
    /** Ends when every socket has the event. */
    async tellAll() {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      const frames = open.map((socket) =>
        once(socket, "message", { signal: AbortSignal.any([signal]) }),
      );
      const { key } = await admin.state.set({ key: `news/${crypto.randomUUID()}`, value: 1 });
      for (const [{ data }] of await Promise.all(frames)) {
        const { items } = frame.parse(JSON.parse(data));
        check(items.length === 1 && items[0]?.subject.includes(key), "a socket was sent the event");
      }
    },
    close() {
      for (const socket of open) socket.close();
    },
  };
}

async function socketOf(member: Client): Promise<WebSocket> {
  const { ticket } = await member.tickets.create();
  const events = `${member.url.replace("http", "ws")}/v1/worlds/${member.world}/events`;
  const socket = new WebSocket(`${events}?cursor=now&ticket=${ticket}`);
  await once(socket, "message", { signal: AbortSignal.timeout(PATIENCE_MS) });
  return socket;
}
