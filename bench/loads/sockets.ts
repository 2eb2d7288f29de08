// Sockets that never read, each beside one that does.
import assert from "node:assert/strict";
import { once } from "node:events";
import type { Client } from "../../src/client/index.ts";
import { BEARER_PROTOCOL, SOCKET_PROTOCOL } from "../../src/protocol/calls.ts";
import { limits } from "../../src/protocol/limits.ts";
import { range } from "../scale/figures.ts";
import { newEarplug } from "./earplug.ts";
import { type Load, ofType, type Scene, until } from "./scene.ts";

interface Frame {
  type: string;
  cursor?: string;
  items?: { seq: number }[];
}

/** Collects a socket's frames. It acknowledges pages only while `acknowledges` is set. */
async function openSocket({ atEnd }: Scene, url: string, protocols?: string[]) {
  const socket = new WebSocket(url.replace("http", "ws"), protocols);
  const frames: Frame[] = [];
  const line = {
    frames,
    chars: 0,
    acknowledges: false,
    closed: once(socket, "close").then(([{ code }]) => code),
    send: (frame: object) => socket.send(JSON.stringify(frame)),
    acknowledge() {
      line.acknowledges = true;
      const cursor = frames.findLast((frame) => frame.cursor)?.cursor;
      if (cursor) line.send({ type: "ack", cursor });
    },
    seqs: () => frames.flatMap(({ items = [] }) => items.map(({ seq }) => seq)),
  };
  socket.addEventListener("message", ({ data }) => {
    line.chars += data.length;
    frames.push(JSON.parse(data));
    if (line.acknowledges && frames.at(-1)?.cursor) line.acknowledge();
  });
  atEnd(() => socket.close());
  await once(socket, "open");
  return line;
}

/** A socket on a list, opened with a ticket. */
async function follow(scene: Scene, reader: Client, path: string, cursor = "") {
  const plug = await newEarplug(scene);
  const { ticket } = await reader.tickets.create();
  const query = new URLSearchParams({ ticket, ...(cursor && { cursor }) });
  return Object.assign(await openSocket(scene, plug.to(`${path}?${query}`)), plug);
}

const FLOOD_RUNS = 10;
const FLOOD_TASKS = 1000;
export const FLOOD_EVENTS = FLOOD_RUNS * FLOOD_TASKS;

/** Writes about 40 MB of events, since each comes with its run's metadata. */
export async function flood({ admin, bystander }: Scene): Promise<void> {
  const metadata = { note: "x".repeat(limits.metadataBytes - 100) };
  const tasks = range(FLOOD_TASKS).map((n) => ({ key: `t${n}`, title: "Loud", role: "worker" }));
  for (const _ of range(FLOOD_RUNS)) {
    await admin.runs.create({ tasks, metadata });
    await bystander.lap();
  }
}

export const eventSocket: Load = {
  name: "event-socket",
  label: "An event socket that never reads, and 40 MB of events",
  ceilings: { events: FLOOD_TASKS + 100 },
  async prepare(scene) {
    return async () => {
      const deaf = await follow(scene, scene.admin, "/events");
      const hearing = await follow(scene, scene.admin, "/events");
      await deaf.deafen();
      hearing.acknowledge();
      await flood(scene);
      const [{ seq = 0 } = {}] = (await scene.admin.events.latest({ limit: 1 })).items;
      await until("the other socket has it all", () => hearing.seqs().length >= seq);

      await deaf.listen();
      await until(
        "what was held has come",
        () => deaf.seqs().length >= limits.unacknowledgedEvents,
      );
      await scene.bystander.lap();
      assert.equal(deaf.seqs().length, limits.unacknowledgedEvents);
      deaf.acknowledge();
      await until("it has caught up", () => deaf.seqs().length >= seq);
      return (log) => {
        const seqs = log.slice(0, seq).map((event) => event.seq);
        for (const line of [deaf, hearing]) assert.deepEqual(line.seqs().slice(0, seq), seqs);
        return ofType(log, "run.started").filter(({ metadata }) => metadata);
      };
    };
  },
};

const FRAMES = 5;
const PAGE_TASKS = 10;

export const callSocket: Load = {
  name: "call-socket",
  label: "A call socket that asks for 300 MB and never reads",
  ceilings: { rowsRead: 10_000 },
  async prepare(scene) {
    const { admin, bystander, read } = scene;
    const input = "x".repeat(60_000);
    const tasks = range(PAGE_TASKS).map((n) => ({
      key: `t${n}`,
      title: "Long",
      input,
      role: "worker",
    }));
    const { id: run } = await admin.runs.create({ tasks });
    const token = scene.tenantKey;
    const list = { operation: "tasks.list", input: { run }, token };
    return async () => {
      const plug = await newEarplug(scene);
      const protocols = [SOCKET_PROTOCOL, BEARER_PROTOCOL + token];
      const deaf = await openSocket(scene, plug.to("/socket"), protocols);
      const { closedSockets } = await read();
      await plug.deafen();
      await admin.state.set({ key: "deafened", value: 1 });
      const ids = range(limits.callsPerFrame);
      for (const _ of range(FRAMES)) deaf.send({ calls: ids.map((id) => ({ id, ...list })) });
      await until("the world closes it", async () => (await read()).closedSockets > closedSockets);
      await bystander.lap();
      await admin.state.set({ key: "closed", value: 1 });

      await plug.listen();
      assert.equal(await deaf.closed, 4429);
      assert(deaf.chars < limits.unreadChars + limits.answerFrameChars, `${deaf.chars} were held.`);
      return (log) => ofType(log, "state.changed");
    };
  },
};

const BURST = 50;
const SPEECHES = 2 * limits.unacknowledgedMessages;

export const roomSocket: Load = {
  name: "room-socket",
  label: "A room's socket that speaks and never reads",
  ceilings: { rowsRead: 10_000 },
  async prepare(scene) {
    const { admin, bystander, read } = scene;
    const [ann = admin, bob = admin] = (await scene.workers(2)).map((one) =>
      one.with({ transport: "http" }),
    );
    const terms = { members: ["worker-0", "worker-1"], maxMessages: limits.roomMessages };
    const { id } = await admin.rooms.create({ purpose: "Talk", ...terms });
    const content = "word ".repeat(limits.noteChars / 5);
    return async () => {
      const deaf = await follow(scene, ann, `/rooms/${id}/messages`);
      const hearing = await follow(scene, bob, `/rooms/${id}/messages`);
      const { closedSockets } = await read();
      await deaf.deafen();
      hearing.acknowledge();
      await admin.state.set({ key: "deafened", value: 1 });
      for (const n of range(SPEECHES)) await bob.rooms.say({ id, content: `Point ${n}` });
      // A repeat costs the room nothing, and is answered in full.
      await until("the room closes it", async () => {
        for (const _ of range(BURST)) deaf.send({ type: "say", key: "same", content });
        await bystander.lap();
        return (await read()).closedSockets > closedSockets;
      });
      await admin.state.set({ key: "closed", value: 1 });
      await until("the other has heard it all", () => hearing.seqs().length > SPEECHES);
      assert.equal(hearing.seqs().length, SPEECHES + 1);

      await deaf.listen();
      assert.equal(await deaf.closed, 1000);
      assert.equal(deaf.seqs().length, limits.unacknowledgedMessages);
      assert(deaf.chars < 1.1 * limits.roomReplyChars, `${deaf.chars} were held.`);
      return (log) => ofType(log, "state.changed");
    };
  },
};
