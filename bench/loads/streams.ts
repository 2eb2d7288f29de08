// HTTP streams that never read. Each checks its token whenever it reads the world, so once that is
// revoked, all that the stream can still give is what was held for it.
import assert from "node:assert/strict";
import { limits } from "../../src/protocol/limits.ts";
import { range } from "../scale/figures.ts";
import { newEarplug } from "./earplug.ts";
import { type Load, ofType } from "./scene.ts";
import { FLOOD_EVENTS, flood } from "./sockets.ts";

/** The system's buffers, which take 4 MB on Linux, and a few pages. */
const HELD_BYTES = 16_000_000;

function checkHeld(text: string, ending: RegExp): void {
  assert.match(text.slice(-1000), ending);
  assert(Buffer.byteLength(text) < HELD_BYTES, `${Buffer.byteLength(text)} bytes were held.`);
}

export const eventStream: Load = {
  name: "sse",
  label: "An SSE stream that never reads, and 40 MB of events",
  ceilings: { events: FLOOD_EVENTS / 5 },
  async prepare(scene) {
    const { admin } = scene;
    const { token } = await admin.agents.create({ name: "deaf", role: "coordinator" });
    const headers = { authorization: `Bearer ${token}`, accept: "text/event-stream" };
    return async () => {
      const plug = await newEarplug(scene);
      const stream = await fetch(plug.to("/events?cursor=now"), { headers });
      await plug.deafen();
      await flood(scene);
      await admin.agents.revoke({ agent: "deaf" });
      await plug.listen();
      checkHeld(await stream.text(), /event: problem\n.*token_revoked/);
      return (log) => ofType(log, "run.started").filter(({ metadata }) => metadata);
    };
  },
};

export const partnerStream: Load = {
  name: "a2a-stream",
  label: "An A2A stream that never reads, and 24 MB of updates",
  ceilings: { rowsRead: 10_000 },
  async prepare(scene) {
    const { admin, bystander } = scene;
    const skills = [{ id: "help", name: "Help", description: "Helps.", role: "worker" }];
    await admin.worlds.update({ skills });
    const [worker = admin] = await scene.workers(1);
    const { token, url } = await admin.partners.create({ name: "deaf" });
    const message = { messageId: "m1", role: "ROLE_USER", parts: [{ text: "Help." }] };
    const call = { jsonrpc: "2.0", id: 1, method: "SendStreamingMessage", params: { message } };
    const headers = {
      authorization: `Bearer ${token}`,
      "a2a-version": "1.0",
      "content-type": "application/json",
    };
    // Three bytes a character.
    const words = "語".repeat(limits.noteChars - 10);
    return async () => {
      const plug = await newEarplug(scene);
      const request = { method: "POST", headers, body: JSON.stringify(call) };
      const stream = await fetch(plug.origin + new URL(url).pathname, request);
      await plug.deafen();
      const { attempt } = await worker.claims.create({});
      assert(attempt, "The partner's message made no task.");
      const { id, task } = attempt;
      for (const round of range(limits.a2aUpdates / 20)) {
        const post = (n: number) =>
          worker.attempts.heartbeat({ id, status: `${round}.${n} ${words}` });
        await Promise.all(range(20).map(post));
      }
      await bystander.lap();
      await worker.attempts.submit({ id, summary: "Done." });
      await admin.partners.revoke({ name: "deaf" });
      await plug.listen();
      checkHeld(await stream.text(), /event: error\n/);
      return (log) => log.filter(({ subject }) => subject === task);
    };
  },
};
