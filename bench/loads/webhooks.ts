import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { limits } from "../../src/protocol/limits.ts";
import { range } from "../scale/figures.ts";
import { type Load, ofType, type Scene, until } from "./scene.ts";

const HOST = "127.0.0.1";
/** More than the six connections that a world has. */
const HANGING = 8;
const EVENTS = 5 * limits.webhookWindow;

const delivery = z.object({ data: z.object({ seq: z.int() }) });

/** While it hangs, it takes each request and never answers. */
async function newReceiver({ admin, atEnd }: Scene, name: string, hangs: boolean) {
  const receiver = { name, hangs, tries: 0, hungUpOn: 0, seqs: [] as number[] };
  const server = createServer(async (request, response) => {
    const { seq } = delivery.parse(await json(request)).data;
    receiver.tries++;
    if (receiver.hangs) return void response.once("close", () => receiver.hungUpOn++);
    receiver.seqs.push(seq);
    response.end();
  });
  await once(server.listen(0, HOST), "listening");
  atEnd(() => server.close().closeAllConnections());
  const url = `http://${HOST}:${(server.address() as AddressInfo).port}/`;
  await admin.webhooks.put({ name, url, events: ["state.changed"] });
  return receiver;
}

export const webhooks: Load = {
  name: "webhooks",
  label: "Eight webhook receivers that hang",
  ceilings: { rowsRead: 20_000 },
  async prepare(scene) {
    const { admin, bystander } = scene;
    const hanging = await Promise.all(
      range(HANGING).map((n) => newReceiver(scene, `hanging-${n}`, true)),
    );
    const prompt = await newReceiver(scene, "prompt", false);
    return async () => {
      for (const value of range(EVENTS)) {
        await admin.state.set({ key: `news/${value}`, value });
        if (value === 0) await bystander.lap();
      }
      await until("the prompt receiver has it all", () => prompt.seqs.length >= EVENTS);
      for (const { name } of hanging) {
        const { items } = await admin.webhooks.deliveries({ name });
        assert.equal(items.length, limits.webhookWindow);
      }
      await until("the world has hung up on each", () => hanging.every((one) => one.hungUpOn > 0));
      for (const one of hanging) one.hangs = false;
      await until("they have it all", () => hanging.every(({ seqs }) => seqs.length >= EVENTS));
      return (log) => {
        const changes = ofType(log, "state.changed");
        const sent = changes.map(({ seq }) => seq);
        assert.deepEqual(prompt.seqs, sent);
        for (const { seqs } of hanging)
          assert.deepEqual(
            seqs.toSorted((a, b) => a - b),
            sent,
          );
        return changes;
      };
    };
  },
};
