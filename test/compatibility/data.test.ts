import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import { Webhook } from "standardwebhooks";
import { beforeAll, describe, expect, test } from "vitest";
import { everyItem, isFinal } from "../../src/client/index.ts";
import { toMs } from "../../src/protocol/durations.ts";
import { tempFolder } from "../e2e/server.ts";
import { verifyAll } from "../integrity.ts";
import { answerTo } from "./data/answers.ts";
import { deliver, sendAsPartner } from "./data/connections.ts";
import { outboundOf, serveAt } from "./data/serving.ts";
import { castOf, WORLD } from "./data/story.ts";
import { take } from "./data/work.ts";
import { filesOf, releases } from "./releases.ts";

/** Reads of the world's own records, which an import carries over. */
const TRAVELS =
  /^(agents\.(get|list)|(runs|tasks|effects|artifacts|state|findings|disputes|messages|rooms|memory|trajectory|checkpoints|logs|plans|schedules)\.)/;

async function expectSame(server, answers) {
  expect(answers.length).toBeGreaterThan(0);
  for (const { output, ...call } of answers) {
    const now = await answerTo(server, call).catch((error) => ({ refused: error.message }));
    expect.soft(now, `${call.name} ${JSON.stringify(call.input)}`).toMatchObject(output);
  }
}

async function expectSound(admin) {
  const { faults, events } = await verifyAll(admin, { checksums: true });
  expect(faults).toEqual([]);
  expect(events).toBeGreaterThan(0);
}

// The Worker's clock is set from the time of the recording, so the day of the test does not matter.
describe.each(releases())("what %s wrote", (release) => {
  const files = filesOf(release);
  const kept = JSON.parse(gunzipSync(readFileSync(files.answers)));

  /** Serves a copy of the data folder, that long after it was written. */
  function opened(after) {
    const scene = {};
    beforeAll(async () => {
      const dataDir = join(tempFolder(), "data");
      mkdirSync(dataDir);
      const input = brotliDecompressSync(readFileSync(files.data));
      execFileSync("tar", ["-x", "-f", "-"], { cwd: dataDir, input });
      const server = await serveAt(kept.at + toMs(after), dataDir);
      Object.assign(scene, { server }, castOf(server, kept));
      return server.stop;
    });
    return scene;
  }

  // These share one server, and the later ones change it.
  describe("opened at once", () => {
    const scene = opened("1s");

    test("G1, G7: gives every answer that it gave, to the same tokens and cursors", async () => {
      expect(scene.server.tenantKey).toBe(kept.tokens.admin);
      await expectSame(scene.server, kept.answers);
      for (const world of [WORLD, "customer"]) await expectSound(scene.admin.with({ world }));
      expect((await scene.admin.worlds.size()).moved.tasks).toBeGreaterThan(0);
      expect(outboundOf(scene.server)).toEqual([]);
    });

    test("G2: answers a repeat as it did the first time", async () => {
      const { server } = scene;
      await expectSame(server, kept.repeats);
      const again = await deliver(server, kept, "first");
      expect(again).toMatchObject({ outcome: "duplicate", run: kept.triggered });
      expect((await sendAsPartner(server, kept, "first")).id).toBe(kept.exchange);
    });

    test("G10: still shuts out whom it shut out", async () => {
      const { admin, leaver } = scene;
      const reader = admin.with({ token: kept.keys.readOnly });
      const revoked = admin.with({ token: kept.keys.revoked });
      await expect(reader.worlds.stop()).rejects.toMatchObject({ code: "out_of_scope" });
      await expect(revoked.worlds.get()).rejects.toMatchObject({ code: "token_revoked" });
      await expect(leaver.me.get()).rejects.toMatchObject({ code: "token_revoked" });
    });

    test("finds by its old index", async () => {
      const { items } = await scene.bob.records.search({ query: "pelican nesting" });
      expect(items.map(({ ref }) => ref)).toContainEqual(
        expect.stringContaining("shared/notes.md"),
      );
    });

    test("opens the secrets in its vault", async () => {
      const { server, ada, bob } = scene;
      expect(await deliver(server, kept, "second")).toMatchObject({ outcome: "started" });
      await ada.artifacts.text("mounts/handbook/style.md");
      await bob.topics.unsubscribe({ name: "deploys" });
      const sentTo = (path) => outboundOf(server).find(({ url }) => url.endsWith(path));
      await expect.poll(() => ["/style.md", "/ops", "/tenant"].every(sentTo)).toBe(true);

      expect(sentTo("/style.md").headers.authorization).toBe(`Bearer ${kept.credential}`);
      for (const { headers, body } of [sentTo("/ops"), sentTo("/tenant")]) {
        const at = new Date(headers["webhook-timestamp"] * 1000);
        const signature = new Webhook(kept.secret).sign(headers["webhook-id"], at, body);
        expect(headers["webhook-signature"]).toBe(signature);
      }
    });

    test("sends what was left in its outbox", async () => {
      await scene.admin.webhooks.resend({ name: "gone" });
      const sent = () => outboundOf(scene.server).find(({ url }) => url.endsWith("/gone"));
      await expect.poll(sent).toBeDefined();
      expect(JSON.parse(sent().body).data).toMatchObject({
        type: "plan.deleted",
        subject: "unwanted",
      });
    });

    test("G3, G13, G14: goes on with what was under way", async () => {
      const { admin, bob, vera, pat, sleeper } = scene;
      const { attempt, run, room } = kept;
      await admin
        .with({ token: attempt.token })
        .attempts.submit({ id: attempt.id, summary: "Built." });
      expect(await admin.artifacts.text("shared/build.txt")).toBe("Build 41.\n");
      await (await take(bob, run.tasks.ship)).call("submit", { summary: "Shipped." });
      expect(await admin.runs.get({ id: run.id, wait: "30s" })).toMatchObject({
        state: "completed",
      });

      await pat.tasks.answer({ id: kept.question, summary: "Euros." });
      await vera.rooms.say({ id: room, content: "Agreed.", agree: 1 });
      expect((await vera.rooms.get({ id: room, wait: "30s" })).outcome.decision).toBe("No cache.");
      await bob.messages.send({ to: "sleeper", type: "progress", content: "Wake up." });
      expect((await sleeper.me.wake({ wait: "30s" })).wake.reasons).toMatchObject([
        { type: "mail" },
      ]);
      const claim = await admin
        .with({ token: kept.pool })
        .pools.claim({ name: "fleet", wait: "30s" });
      expect(claim).toMatchObject({ world: "customer", task: { title: "Left for the pool" } });
      await expectSound(admin);
    });
  });

  describe("opened ten years on", () => {
    const scene = opened("3650d");

    test("G6: has ended every old run, kept every finished record, and takes new work", async () => {
      const { server, admin, lead, ada } = scene;
      const old = kept.answers.filter(({ world }) => world === WORLD);
      const tasks = old.filter(({ name }) => name === "tasks.get").map(({ output }) => output);
      const unfinished = async () => {
        const now = await Array.fromAsync(everyItem(admin.tasks.list, {}));
        return tasks.filter(({ id }) => !isFinal(now.find((task) => task.id === id).state));
      };
      expect(tasks.some(({ state }) => !isFinal(state))).toBe(true);
      await expect.poll(unfinished, { timeout: 120_000 }).toEqual([]);

      const isSettled = ({ name, input, output }) =>
        name === "tasks.get"
          ? isFinal(output.state)
          : /^(state|memory|trajectory)\./.test(name) ||
            (name === "artifacts.get" && input.version);
      await expectSame(server, old.filter(isSettled));

      const { id } = await lead.tasks.create({ title: "Begin again", assignee: "ada" });
      const done = await (await take(ada, id)).call("submit", { summary: "Done." });
      expect(done.state).toBe("completed");
      await expectSound(admin);
      expect(outboundOf(server)).toEqual([]);
    });
  });

  test("its archive imports into a new deployment, with the same records and log", async () => {
    const server = await serveAt(kept.at + 1000, join(tempFolder(), "data"));
    await server.client.worlds.import({ archive: [gunzipSync(readFileSync(files.archive))] });
    const admin = server.client.with({ world: WORLD });
    const { token } = await admin.agents.issueToken({ agent: "ada" });
    const tokens = { admin: server.tenantKey, ada: token };

    const ours = kept.answers.filter(
      ({ as, world, input }) => as in tokens && world === WORLD && !input.cursor,
    );
    const travelled = ours.filter(({ name }) => TRAVELS.test(name));
    await expectSame(
      server,
      travelled.map((answer) => ({ ...answer, token: tokens[answer.as] })),
    );
    const { output, ...call } = ours.find(({ name }) => name === "events.list");
    const log = await answerTo(server, { ...call, token: tokens.admin });
    // The first event names the world, which has a new id.
    expect(log.items.slice(1, output.items.length)).toMatchObject(output.items.slice(1));
    await expectSound(admin);
    await server.stop();
  });
});
