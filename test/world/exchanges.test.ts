// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are plans' placeholders
import { evictDurableObject } from "cloudflare:test";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { gist, messageOf, published, stateIn } from "../a2a.ts";
import { alarmOf, claim, fetchService, finish, planOf, range, skip } from "../harness.ts";

const SECRET = `ghp_${"a1B2c3".repeat(6)}`;
const standing = async (partner, id) => gist({ task: await partner.get(id) });
const noise = (size) => Uint8Array.from(range(size), (index) => (index * 131) % 251);
const sha = async (bytes) => new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex();
const pathOf = (ref) => ref.replace(/^artifact:\/\/|@\d+$/g, "");

async function withPlan(plan, skill = {}) {
  const parties = await published({ role: undefined, plan: "job", ...skill });
  await parties.world.admin.plans.put({ name: "job", ...plan });
  return parties;
}

describe("states", () => {
  test("a retry, a review and a block all show as working, and nothing leaves before acceptance (G5)", async () => {
    const task = { contract: { review: true, artifacts: ["shared/out.md"] }, maxAttempts: 5 };
    const { world, worker, partner } = await published({ task, outputs: { files: ["out.md"] } });
    const judge = await world.agent("judith", "verifier");
    const { id } = await partner.send("Go.");
    const events = Array.fromAsync(await partner.stream("SubscribeToTask", { id }));
    for (const _ of range(3)) {
      await (await claim(worker)).fail({ reason: "db-7 is down" });
      await world.pass("10s");
    }
    expect([await world.stateOf(id), await standing(partner, id)]).toEqual(["blocked", "WORKING"]);
    await world.admin.tasks.unblock({ id });
    const attempt = await claim(worker);
    await attempt.heartbeat({ progress: "inner note" });
    await attempt.put("shared/out.md", "Result");
    expect((await attempt.submit()).state).toBe("verifying");
    expect(await partner.get(id)).not.toHaveProperty("artifacts");

    const review = await claim(judge, { kinds: ["review"] });
    await review.heartbeat({ status: "a judge's word" });
    await review.submit({ verdict: "approve" });
    expect((await events).map(gist)).toEqual([
      "SUBMITTED",
      "WORKING",
      "artifact out.md",
      "artifact summary",
      "COMPLETED",
    ]);
    expect(JSON.stringify([await events, await partner.get(id)])).not.toMatch(
      /db-7|wendy|judith|inner/,
    );
  });

  test("a failure, a missed deadline and the owner's cancel say nothing of the inside", async () => {
    const { world, worker, partner } = await published({ task: { deadline: "1h" } });
    const ids = [];
    for (const _ of range(3)) ids.push((await partner.send("Go.")).id);
    await (await claim(worker)).fail({ reason: "TypeError in wendy.ts", retry: false });
    await world.admin.tasks.cancel({ id: ids[1], reason: "inner reason" });
    await world.pass("1h");
    expect(await Promise.all(ids.map((id) => standing(partner, id)))).toEqual([
      "FAILED: The task could not be done.",
      "CANCELED",
      "FAILED: The task was not finished by its deadline.",
    ]);
    expect(await alarmOf(world.stub)).toBeNull();
  });

  test("a worker rejects a task with its reason, which stops the rest of its plan", async () => {
    const { world, worker, partner } = await withPlan(planOf({ a: [], b: [], c: ["a", "b"] }));
    const { id } = await partner.send("Go.");
    const [first, second] = [await claim(worker), await claim(worker)];
    await first.fail({ reason: `Not ours. ${SECRET}`, reject: true });
    expect(await standing(partner, id)).toMatch(/^REJECTED: Not ours\. \[redacted/i);
    expect((await second.heartbeat()).stop).not.toBeNull();
    await second.release();
    expect(await world.admin.runs.get({ id })).toMatchObject({ stopReason: "declined" });
  });

  test("outside a partner's run, a status is a progress note and a rejection fails for good", async () => {
    const { world, worker } = await published();
    const { id } = await world.admin.tasks.create({ title: "Inner" });
    const attempt = await claim(worker);
    await attempt.heartbeat({ status: "Half." });
    expect((await world.task(id)).attempt.progress).toBe("Half.");
    expect(await attempt.fail({ reject: true })).toMatchObject({ stopReason: "gave_up" });
  });

  test("a partial result is completed, with its gaps named", async () => {
    const { worker, partner } = await published({ outputs: { files: ["chart.png"] } });
    const { id } = await partner.send("Go.");
    await finish(worker, {}, { status: "partial", blockedBy: "March has no figures." });
    const { status, artifacts } = await partner.get(id);
    const gaps = ["March has no figures.", "chart.png is missing."];
    expect(status).toMatchObject({
      state: "TASK_STATE_COMPLETED",
      message: { metadata: { "sharedworld.partial": true, "sharedworld.gaps": gaps } },
    });
    expect(status.message.parts[0].text).toContain(gaps[0]);
    expect(artifacts).toHaveLength(1);
  });

  test("a status that is repeated, or would hide a question, is not sent", async () => {
    const { worker, partner } = await withPlan(planOf({ a: [], b: [] }));
    const { id } = await partner.send("Go.");
    const [first, second] = [await claim(worker), await claim(worker)];
    for (const _ of range(3)) await first.heartbeat({ status: "Reading." });
    await second.client.attempts.ask({ id: second.id, question: "Which?" });
    await first.heartbeat({ status: "Writing." });
    const { history } = await partner.get(id);
    expect(history.map(({ parts }) => parts[0].text)).toEqual(["Go.", "Reading.", "Which?"]);
  });
});

describe("questions and later messages", () => {
  const ask = async (worker, question, more) => {
    const { id, client, task } = await claim(worker);
    await client.attempts.ask({ id, question, ...more });
    return task.id;
  };

  test("questions are put one at a time, one for a role stays inside, and one may expire", async () => {
    const { world, worker, partner } = await withPlan(planOf({ a: [], b: [], c: [] }));
    const { id } = await partner.send("Go.");
    await ask(worker, "Inner?", { role: "coordinator" });
    expect(await standing(partner, id)).toBe("WORKING");
    const asker = await ask(worker, "First?");
    await ask(worker, "Second?", { expires: "1h" });
    await evictDurableObject(world.stub);
    expect(await standing(partner, id)).toBe("INPUT_REQUIRED: First?");
    expect(JSON.stringify(await world.admin.tasks.why({ id: asker }))).toContain("the partner");

    const parts = [{ data: { city: "Oslo" } }, { raw: "AAEC", filename: "map.png" }];
    const reply = () => partner.send(parts, { taskId: id, messageId: "answer" });
    expect(gist({ task: await reply() })).toBe("INPUT_REQUIRED: Second?");
    expect(gist({ task: await reply() })).toBe("INPUT_REQUIRED: Second?");
    const again = await claim(worker, { task: asker });
    const [{ output }] = again.task.requests;
    expect(output.data).toEqual({ city: "Oslo" });
    const file = await again.client.artifacts.get({ path: pathOf(output.files[0].ref) });
    expect([...(await file.bytes())]).toEqual([0, 1, 2]);
    await world.pass("1h");
    expect(await standing(partner, id)).toBe("WORKING");
  });

  test("a message that answers nothing reaches the worker, and whoever claims next", async () => {
    const { world, worker, partner } = await published();
    const { id } = await partner.send("Paint it.");
    const attempt = await claim(worker);
    await partner.send("Make it teal.", { taskId: id });
    const { items } = await attempt.client.messages.inbox({});
    expect(items[0].content).toContain("Make it teal.");
    await worker.messages.ack({ id: items[0].id });
    await attempt.release();

    const { brief, attempt: next } = await worker.claims.create({ brief: true });
    expect(brief.text).toContain("Make it teal.");
    const { messages } = await worker.with({ token: next.token }).exchanges.get({ id });
    expect(messages.map(({ text }) => text)).toEqual(["Paint it.", "Make it teal."]);
    const listed = await world.admin.exchanges.list({ partner: "acme" });
    expect(listed.items).toMatchObject([{ id, state: "TASK_STATE_WORKING", skill: "help" }]);
  });
});

describe("outputs", () => {
  async function resultWith(outputs, charter) {
    const { worker, partner } = await published({ outputs }, charter);
    const { id } = await partner.send("Go.");
    const attempt = await claim(worker);
    const paths = [
      "shared/x/report.md",
      "shared/notes.md",
      "shared/x/charts/a.png",
      "shared/y/report.md",
    ];
    for (const path of paths) await attempt.put(path, `In ${path.length}: ${SECRET}`);
    const output = { verdict: "fine", inner: "hidden" };
    await attempt.submit({
      summary: "Long. ".repeat(1000),
      output,
      artifacts: paths,
      risks: ["hidden"],
    });
    return partner.get(id);
  }

  test("with none declared, only the summary leaves, and whole however long", async () => {
    const { artifacts } = await resultWith(undefined);
    expect(artifacts.map(({ parts }) => parts)).toEqual([[{ text: "Long. ".repeat(1000) }]]);
  });

  test("only declared files and fields leave, redacted, and under no path of the world's", async () => {
    const outputs = {
      summary: false,
      data: ["verdict"],
      texts: ["report.md"],
      files: ["charts/*.png"],
    };
    const task = await resultWith(outputs);
    const names = task.artifacts.map(({ name }) => name);
    expect(names.toSorted()).toEqual(["charts/a.png", "data", "report.md", "report.md"]);
    expect(new Set(task.artifacts.map(({ artifactId }) => artifactId)).size).toBe(4);
    expect(task.artifacts.at(-1).parts[0].data).toEqual({ verdict: "fine" });
    expect(JSON.stringify(task)).not.toMatch(/hidden|ghp_|shared\//);
  });

  test("large parts arrive through R2, and a large file leaves as a link that ends with its token", async () => {
    const { world, worker, partner } = await published({ outputs: { files: ["big.bin"] } });
    const bytes = noise(limits.a2aRawBytes + 1);
    const [text, data] = ["é".repeat(100_000), { rows: range(20_000) }];
    const parts = [
      { text: "Short." },
      { text },
      { data },
      { raw: bytes.toBase64(), filename: "../a#b@1" },
    ];
    const { id, history } = await partner.send(parts);
    expect(history[0].parts.slice(0, 3)).toEqual(parts.slice(0, 3));

    const attempt = await claim(worker);
    const { files } = attempt.task.input;
    expect(files.map(({ name }) => name)).toEqual(["part-2.txt", "part-3.json", "../a#b@1"]);
    const read = (index) => attempt.client.artifacts.get({ path: pathOf(files[index].ref) });
    expect([await (await read(0)).text(), await (await read(1)).json()]).toEqual([text, data]);
    await attempt.put("shared/big.bin", await (await read(2)).bytes());
    await attempt.submit({ artifacts: ["shared/big.bin"] });

    const linkNow = async () => (await partner.get(id)).artifacts[0].parts[0].url;
    const url = await linkNow();
    expect(await sha(await (await fetchService(url)).bytes())).toBe(await sha(bytes));
    const token = url.split("/").at(-1);
    expect((await partner.post("ListTasks", {}, { authorization: `Bearer ${token}` })).status).toBe(
      401,
    );
    skip("7d");
    expect((await fetchService(url)).status).toBe(404);
    const fresh = await linkNow();
    await world.admin.partners.revoke({ name: "acme" });
    expect((await fetchService(fresh)).status).toBe(401);
  });

  test("a file's URL is handed on as it is, or copied if the skill says so", async () => {
    const fetched = vi
      .spyOn(globalThis, "fetch")
      .mockImplementation(async (url) =>
        url.endsWith("gone") ? new Response(null, { status: 404 }) : new Response(noise(9)),
      );
    onTestFinished(() => fetched.mockRestore());
    const part = { url: "https://files.example.com/a", filename: "a.bin" };
    const filesFor = async ({ worker, partner }) => {
      await partner.send([part]);
      return (await claim(worker)).task.input.files;
    };
    expect(await filesFor(await published())).toMatchObject([{ url: part.url }]);
    expect(fetched).not.toHaveBeenCalled();
    const fetching = await published({ fetchUrls: true });
    expect(await filesFor(fetching)).toMatchObject([{ name: "a.bin", size: 9 }]);
    const { message } = await fetching.partner.refused([{ url: "https://files.example.com/gone" }]);
    expect(message).toBe("message.parts[0].url could not be fetched. It answered 404.");
  });
});

describe("a skill with a plan", () => {
  const plan = {
    key: "fixed",
    series: "one",
    inputs: {
      topic: "string",
      depth: { type: "integer", default: 1 },
      paper: "file",
      who: "string",
    },
    tasks: [{ key: "read", title: "Read about ${inputs.topic}", input: "${inputs}" }],
  };
  const inputs = { who: "${message.metadata.from}" };
  const from = { metadata: { from: "Ann" } };

  test("its inputs come from the data, the files, the text and the skill's own mapping", async () => {
    const { worker, partner } = await withPlan(plan, { inputs });
    const parts = [
      { text: "bees" },
      { data: { depth: 3 } },
      { raw: btoa("Paper"), filename: "x.txt" },
    ];
    const [one, two] = [await partner.send(parts, from), await partner.send(parts, from)];
    expect([one.id === two.id, await standing(partner, one.id)]).toEqual([false, "SUBMITTED"]);
    const { task, client } = await claim(worker);
    expect(task.input).toMatchObject({ topic: "bees", depth: 3, who: "Ann" });
    expect(await (await client.artifacts.get({ path: pathOf(task.input.paper) })).text()).toBe(
      "Paper",
    );
  });

  test("a partner cannot name one of the world's artifacts as a file (G10)", async () => {
    const { world, worker, partner } = await withPlan(plan, { inputs });
    await world.admin.artifacts.put({ path: "shared/payroll.csv", body: "inner" });
    await partner.send([{ data: { topic: "a", paper: "shared/payroll.csv" } }], from);
    const { task, client } = await claim(worker);
    const file = await client.artifacts.get({ path: pathOf(task.input.paper) });
    expect(await file.text()).toBe("shared/payroll.csv");
  });

  test("a bad input is the partner's to mend; a missing plan alerts the owner and is not named", async () => {
    const { world, partner } = await withPlan(plan, { inputs });
    const bad = await partner.refused([{ data: { topic: "a", depth: "deep", paper: "p" } }], from);
    expect(bad).toMatchObject({ code: -32602, message: expect.stringContaining("inputs.depth") });
    await world.admin.plans.delete({ name: "job" });
    const { message } = await partner.refused([{ raw: "AAEC" }]);
    expect(message).toBe("This skill cannot be started now. Its owner has been told.");
    expect(await world.events({ types: ["alert.raised"] })).toMatchObject([
      { data: { reason: "skill_failed", name: "help" } },
    ]);
    expect((await world.admin.runs.list({})).items).toEqual([]);
  });
});

describe("pushes", () => {
  const url = "https://hooks.example.com/secret-path";
  function receiving(answer = () => 204) {
    const got = [];
    const fetched = vi.spyOn(globalThis, "fetch").mockImplementation(async (_, init) => {
      const status = answer();
      if (status === 204) got.push({ headers: init.headers, body: JSON.parse(init.body) });
      return new Response(null, { status });
    });
    const logged = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => [fetched, logged].map((one) => one.mockRestore()));
    return got;
  }

  test("every update is posted in order with its authentication, through an outage and a restart", async () => {
    let status = 503;
    const got = receiving(() => status);
    const { world, worker, partner } = await published();
    const authentication = { scheme: "Bearer", credentials: "open-sesame" };
    const taskPushNotificationConfig = { url, token: "tok-42", authentication };
    const { id } = await partner.send("Go.", {}, { taskPushNotificationConfig });
    await finish(worker);
    await world.settle();
    expect((await world.admin.exchanges.get({ id })).pushes).toEqual([
      {
        id: "default",
        origin: "https://hooks.example.com",
        pending: true,
        error: "The receiver answered 503.",
      },
    ]);
    expect(JSON.stringify(await world.dump())).not.toMatch(/open-sesame|tok-42/);

    await evictDurableObject(world.stub);
    status = 204;
    await world.passAll("1m");
    expect(got.map(({ body }) => gist(body))).toEqual([
      "SUBMITTED",
      "WORKING",
      "artifact summary",
      "COMPLETED",
    ]);
    expect(got[0].headers).toEqual({
      "content-type": "application/a2a+json",
      authorization: "Bearer open-sesame",
      "x-a2a-notification-token": "tok-42",
    });
    expect(await alarmOf(world.stub)).toBeNull();
  });

  test("a 0.3 receiver is posted the whole task", async () => {
    const got = receiving();
    const { world, worker, partner } = await published();
    const { id: taskId } = await partner.send("Go.");
    const config = { taskId, pushNotificationConfig: { url } };
    await partner.call("tasks/pushNotificationConfig/set", config, { "a2a-version": "0.3" });
    await finish(worker);
    await world.settle();
    expect(got.at(-1).body).toMatchObject({
      kind: "task",
      status: { state: "completed" },
      artifacts: [{ parts: [{ kind: "text", text: "Done." }] }],
    });
  });

  test("nothing more is posted once it is deleted, its receiver is gone, or the token is revoked", async () => {
    let status = 410;
    const got = receiving(() => status);
    const { world, worker, partner } = await published();
    const push = { taskPushNotificationConfig: { url, id: "p" } };
    const gone = await partner.send("Go.", {}, push);
    await world.settle();
    status = 503;
    const deleted = await partner.send("Go.", {}, push);
    await partner.call("DeleteTaskPushNotificationConfig", { taskId: deleted.id, id: "p" });
    await world.settle();
    status = 204;
    for (const _ of range(2)) await finish(worker);
    expect((await world.admin.exchanges.get({ id: gone.id })).pushes[0].error).toContain("410");

    const { id: taskId } = await partner.send("Go.");
    await partner.call("CreateTaskPushNotificationConfig", { taskId, url });
    await world.admin.partners.revoke({ name: "acme" });
    await finish(worker);
    await world.passAll("1h");
    expect(got).toEqual([]);
  });
});

test("a model rejects, posts a status and asks through its tools", async () => {
  const { worker, partner } = await published();
  const message = messageOf("Go.");
  const events = Array.fromAsync(await partner.stream("SendStreamingMessage", { message }));
  const use = (name, values = {}) => worker.tools.call({ name, arguments: values });
  const { attempt } = await use("claim_task");
  await use("send_message", { toPartner: true, content: "Looking." });
  await use("give_up", { attempt, reason: "Not my field.", reject: true });
  expect((await events).map(gist).slice(2)).toEqual([
    "WORKING: Looking.",
    "REJECTED: Not my field.",
  ]);
  expect(stateIn(await partner.get((await events)[0].task.id))).toBe("REJECTED");
});
