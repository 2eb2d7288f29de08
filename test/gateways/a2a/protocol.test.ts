import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, test } from "vitest";
import service from "../../../src/index.ts";
import { limits } from "../../../src/protocol/limits.ts";
import { eventsIn, gist, messageOf, newPartner, published, SKILL, stateIn } from "../../a2a.ts";
import { claim, fetchService, finish, newWorld, range, skip, URL } from "../../harness.ts";

const CARD = ".well-known/agent-card.json";
const cardAt = (url, headers) => fetchService(url + CARD, { headers });

describe("cards", () => {
  test("a world is absent until its charter has a skill, and again once it has none", async () => {
    const world = await newWorld();
    const partner = await newPartner(world);
    const absent = async (url) => {
      const reply = await cardAt(url);
      return [reply.status, await reply.json()];
    };
    const unpublished = await absent(partner.url);
    expect(unpublished[0]).toBe(404);
    expect(await absent(`${URL}/a2a/nobody/main/`)).toEqual(unpublished);
    expect(await absent(`${URL}/a2a/${world.tenant.name}/other/`)).toEqual(unpublished);
    expect((await partner.post("ListTasks")).status).toBe(404);

    await world.admin.worlds.update({ skills: [SKILL] });
    expect((await cardAt(partner.url)).status).toBe(200);
    await world.admin.worlds.update({ skills: [] });
    expect(await absent(partner.url)).toEqual(unpublished);
  });

  test("behind a proxy, the card names the public origin and not an internal address", async () => {
    const { world } = await published();
    const request = new Request(`http://10.0.0.7:8787/a2a/${world.tenant.name}/main/${CARD}`, {
      headers: { "x-forwarded-host": "forged.example" },
    });
    const behind = { ...env, PUBLIC_ORIGIN: "https://agents.example.com" };
    const card = await (await service.fetch(request, behind, createExecutionContext())).text();
    const origins = card.match(/https?:\/\/[^/"]+/g);
    expect(new Set(origins)).toEqual(new Set(["https://agents.example.com"]));
  });

  test("the public card has only public skills and nothing of the inside; a partner's has its own", async () => {
    const vip = { id: "vip", name: "Secret", description: "Hush.", plan: "inner", public: false };
    const charter = { goal: "inner goal", skills: [{ ...SKILL, role: "inner" }, vip] };
    const world = await newWorld({ ...charter, card: { name: "Help desk" } });
    const [plain, special] = [
      await newPartner(world),
      await newPartner(world, "zeta", { skills: ["vip"] }),
    ];
    const card = await (await cardAt(plain.url, { "a2a-version": "1.0" })).json();
    expect(card).toMatchObject({ name: "Help desk", skills: [{ id: "help", tags: ["help"] }] });
    expect(JSON.stringify(card)).not.toMatch(/inner|vip/);
    expect(card).not.toHaveProperty("url");
    const skillsOf = async (one) =>
      (await one.call("GetExtendedAgentCard")).skills.map((s) => s.id);
    expect([await skillsOf(plain), await skillsOf(special)]).toEqual([["help"], ["vip"]]);
    const asking = (skillId) => plain.refused("Hi.", { metadata: { skillId } });
    expect((await asking("vip")).message).toBe((await asking("zip")).message.replace("zip", "vip"));
  });

  test("a card is cached by its ETag, and with no version also has 0.3's fields", async () => {
    const { world, partner } = await published();
    const reply = await cardAt(partner.url);
    expect(await reply.json()).toMatchObject({ protocolVersion: "0.3.0", url: partner.url });
    expect(reply.headers.get("cache-control")).toContain("max-age");
    const again = () => cardAt(partner.url, { "if-none-match": reply.headers.get("etag") });
    expect((await again()).status).toBe(304);
    expect((await cardAt(partner.url, { "if-none-match": "*" })).status).toBe(304);
    await world.admin.worlds.update({ card: { name: "New" } });
    expect((await again()).status).toBe(200);
  });
});

describe("versions", () => {
  const legacy = { message: { ...messageOf([{ kind: "text", text: "Hi." }]), role: "user" } };
  const at = (version) => ({ "a2a-version": version });

  test("99.0 is refused as unsupported, and no header means 0.3", async () => {
    const { partner } = await published();
    expect((await partner.rpc("ListTasks", {}, at("99.0"))).error).toMatchObject({
      code: -32009,
      data: [{ reason: "VERSION_NOT_SUPPORTED", domain: "a2a-protocol.org" }],
    });
    const rest = await partner.http("GET", "tasks", undefined, at("99.0"));
    expect(rest.status).toBe(400);
    expect((await rest.json()).error.details[0].reason).toBe("VERSION_NOT_SUPPORTED");

    const sending = { ...legacy, configuration: { blocking: false } };
    for (const none of [undefined, ""]) {
      const task = await partner.call("message/send", sending, at(none));
      expect(task).toMatchObject({ kind: "task", status: { state: "submitted" } });
      expect((await partner.rpc("ListTasks", {}, at(none))).error).toMatchObject({
        code: -32601,
        message: expect.stringContaining("A2A-Version: 1.0"),
      });
    }
  });

  test("a patch number is ignored, and the query may name the version", async () => {
    const { partner } = await published();
    expect((await partner.call("ListTasks", undefined, at("1.0.1"))).totalSize).toBe(0);
    const reply = await partner.http("GET", "tasks?A2A-Version=1.0", undefined, at(undefined));
    expect(reply.status).toBe(200);
    const card = await fetchService(`${partner.url}${CARD}?A2A-Version=1.0`);
    expect(await card.json()).toEqual(await (await cardAt(partner.url, at("1.0"))).json());
  });

  test("the last event of a 0.3 stream is marked final, at a question as at the end", async () => {
    const { worker, partner } = await published();
    const marks = async (stream) =>
      (await Array.fromAsync(stream))
        .filter(({ kind }) => kind === "status-update")
        .map(({ status, final }) => [status.state, final]);
    const sending = await partner.stream("message/stream", legacy, at("0.3"));
    const { id, client, task } = await claim(worker);
    const resubscribe = () => partner.stream("tasks/resubscribe", { id: task.run }, at("0.3"));
    const early = await resubscribe();
    await client.attempts.ask({ id, question: "To where?" });
    expect(await marks(sending)).toEqual([
      ["working", false],
      ["input-required", true],
    ]);
    expect(await marks(early)).toEqual([["input-required", true]]);

    const late = await resubscribe();
    await partner.call("CancelTask", { id: task.run });
    expect(await marks(late)).toEqual([["canceled", true]]);
  });
});

describe("HTTP+JSON routes", () => {
  test("neither a body nor a query overrides the path, and a POST's query is ignored", async () => {
    const { partner } = await published();
    const [one, other] = [await partner.send("One."), await partner.send("Two.")];
    const path = `tasks/${one.id}/pushNotificationConfigs`;
    const url = "https://hooks.example.com/in";
    const body = { taskId: other.id, task_id: other.id, id: "mine", url };
    const made = await (await partner.http("POST", `${path}?id=stray`, body)).json();
    expect(made).toEqual({ taskId: one.id, id: "mine", url });
    const listed = await partner.http("GET", `${path}?taskId=x&task_id=${other.id}`);
    expect((await listed.json()).configs).toEqual([made]);
  });

  test("HEAD is answered wherever GET reads, and opens no stream", async () => {
    const { partner } = await published();
    const { id } = await partner.send("Go.");
    for (const [path, status] of [
      ["tasks", 200],
      [`tasks/${id}`, 200],
      [`tasks/${id}/pushNotificationConfigs`, 200],
      ["extendedAgentCard", 200],
      ["tasks/t_none", 404],
      [`tasks/${id}:subscribe`, 405],
    ]) {
      const reply = await partner.http("HEAD", path);
      expect([path, reply.status, await reply.text()]).toEqual([path, status, ""]);
    }
  });
});

describe("bad requests", () => {
  test.each([
    ["{not json", -32700, null],
    ["", -32700, null],
    ["[]", -32600, null],
    ['{"id":3,"method":"GetTask"}', -32600, 3],
    ['{"jsonrpc":"2.0","id":{},"method":"GetTask"}', -32600, null],
    ['{"jsonrpc":"2.0","id":"a","method":"constructor"}', -32601, "a"],
    ['{"jsonrpc":"2.0","id":"a","method":"GetTask","params":[]}', -32602, "a"],
    ['{"jsonrpc":"2.0","id":"a","method":"GetTask"}', -32602, "a"],
    ['{"jsonrpc":"2.0","id":1.5,"method":"GetTask","params":{"id":"x"}}', -32001, 1.5],
  ])("%s is answered %d", async (body, code, id) => {
    const { partner } = await published();
    const reply = await partner.http("POST", "", body);
    expect([reply.status, await reply.json()]).toMatchObject([200, { id, error: { code } }]);
  });

  test("nothing is coerced, each fault names its field, and no task is made", async () => {
    const { world, partner } = await published();
    const before = await world.dump();
    const cases = [
      [[{ text: { a: 1 } }], {}, {}, "message.parts[0].text"],
      [[{ raw: "not base64!" }], {}, {}, "message.parts[0].raw"],
      [[{ text: "a", url: "https://a.example" }], {}, {}, "message.parts[0]"],
      [[{}], {}, {}, "message.parts[0]"],
      [[{ data: null }], {}, {}, "message.parts[0]"],
      [[], {}, {}, "message.parts"],
      [range(limits.a2aParts + 1).map(() => ({ text: "a" })), {}, {}, "message.parts"],
      ["Hi.", { messageId: "" }, {}, "message.messageId"],
      ["Hi.", { role: "ROLE_AGENT" }, {}, "message.role"],
      ["Hi.", {}, { returnImmediately: "false" }, "configuration.returnImmediately"],
      ["Hi.", {}, { historyLength: -1 }, "configuration.historyLength"],
      ["Hi.", {}, { taskPushNotificationConfig: { url: "ftp://a.example" } }, "url"],
    ];
    for (const [parts, more, configuration, field] of cases) {
      const { code, data } = await partner.refused(parts, more, configuration);
      expect([code, data[1].fieldViolations[0].field]).toEqual([-32602, field]);
    }
    expect((await partner.refused([{ raw: "", mediaType: "application/x-odd" }])).code).toBe(
      -32005,
    );
    expect(await world.dump()).toEqual(before);
  });

  test("office files and kinds of JSON are taken, though the card can list only whole types", async () => {
    const { partner } = await published();
    const parts = ["vnd.ms-excel", "ld+json"].map((type) => ({
      raw: "AA==",
      mediaType: `application/${type}`,
    }));
    expect((await partner.send(parts)).id).toBeTruthy();
    const { defaultInputModes } = await partner.call("GetExtendedAgentCard");
    expect(defaultInputModes.filter((mode) => /[^/]\*/.test(mode))).toEqual([]);
  });

  test("a message's id may be used again for another task, and is a repeat only there", async () => {
    const { partner } = await published();
    for (const { id } of [await partner.send("One."), await partner.send("Two.")]) {
      await partner.send("More.", { messageId: "again", taskId: id });
      await partner.send("More.", { messageId: "again", taskId: id });
      expect((await partner.get(id)).history).toHaveLength(2);
    }
  });

  test("snake_case, enums by number and unknown fields are taken", async () => {
    const { partner } = await published();
    const message = { message_id: "m", role: 1, parts: [{ text: "Hi.", odd: 1 }], context_id: "c" };
    const configuration = { return_immediately: true, history_length: "0" };
    const { task } = await partner.call("SendMessage", { message, configuration, odd: null });
    expect(task.contextId).toBe("c");
    expect(task).not.toHaveProperty("history");
  });

  test("over HTTP+JSON an error has Google's shape, and a stream's is an ordinary reply", async () => {
    const { partner } = await published();
    for (const [verb, path] of [
      ["GET", "tasks/t_none"],
      ["GET", "tasks/urn:uuid:1"],
      ["POST", "tasks/urn:uuid:1:cancel"],
      ["POST", "tasks/t_none:cancel"],
      ["GET", "tasks/t_none:subscribe"],
      ["GET", "tasks/t_none/pushNotificationConfigs"],
    ]) {
      const reply = await partner.http(verb, path);
      expect([reply.status, await reply.json()]).toMatchObject([
        404,
        { error: { code: 404, status: "NOT_FOUND", details: [{ reason: "TASK_NOT_FOUND" }] } },
      ]);
    }
    expect((await partner.http("PUT", "tasks")).headers.get("allow")).toBe("GET, HEAD");
    const asText = await partner.http("POST", "message:send", "{}", {
      "content-type": "text/plain",
    });
    expect((await asText.json()).error.details[0].reason).toBe("CONTENT_TYPE_NOT_SUPPORTED");
  });

  test("an ended task takes no message, cancel or subscription, and a context must be the task's", async () => {
    const { worker, partner } = await published();
    const { id } = await partner.send("Go.");
    expect((await partner.refused("More.", { taskId: id, contextId: "other" })).code).toBe(-32602);
    await finish(worker);
    expect((await partner.refused("More.", { taskId: id })).code).toBe(-32004);
    expect((await partner.rpc("SubscribeToTask", { id })).error.code).toBe(-32004);
    expect((await partner.rpc("CancelTask", { id })).error.code).toBe(-32002);
  });
});

describe("repeats and dropped streams", () => {
  test("a send that is repeated makes one task, and another partner with its id gets its own", async () => {
    const { world, worker, partner } = await published();
    const other = await newPartner(world, "zeta");
    const parts = [{ text: "Go." }, { raw: "AAEC" }];
    const send = (who) => who.send(parts, { messageId: "same" });
    const [first, twin] = await Promise.all([send(partner), send(partner)]);
    expect(twin.id).toBe(first.id);
    await finish(worker);
    expect(await send(partner)).toMatchObject({ id: first.id, artifacts: [{ name: "summary" }] });
    expect((await send(other)).id).not.toBe(first.id);
    expect((await world.admin.runs.list({})).items).toHaveLength(2);
  });

  test("after a stream drops the task goes on, and a subscription starts with every artifact so far", async () => {
    const { worker, partner } = await published({ outputs: { texts: ["*.md"], stream: true } });
    const reply = await partner.post("SendStreamingMessage", { message: messageOf("Write.") });
    const dropped = eventsIn(reply);
    const { id } = (await dropped.next()).value.task;
    await dropped.return();

    const attempt = await claim(worker);
    await attempt.put("shared/a.md", "One");
    await attempt.put("shared/b.md", "Alpha");
    await attempt.put("shared/a.md", "One two");
    const streams = await Promise.all([1, 2].map(() => partner.stream("SubscribeToTask", { id })));
    await attempt.put("shared/a.md", "One two three");
    await attempt.put("shared/b.md", "Beta");
    await attempt.submit({ artifacts: ["shared/a.md", "shared/b.md"] });

    const [events, same] = await Promise.all(streams.map((stream) => Array.fromAsync(stream)));
    expect(same).toEqual(events);
    const textsOf = ({ artifacts }) => artifacts.map(({ parts }) => parts[0].text);
    expect(textsOf(events[0].task)).toEqual(["One two", "Alpha"]);
    const chunks = events.flatMap(({ artifactUpdate: one }) =>
      one ? [[one.artifact.name, one.artifact.parts[0].text, !!one.append, !!one.lastChunk]] : [],
    );
    expect(chunks).toEqual([
      ["a.md", " three", true, false],
      ["b.md", "Beta", false, false],
      ["a.md", "", true, true],
      ["b.md", "", true, true],
      ["summary", "Done.", false, true],
    ]);
    expect(gist(events.at(-1))).toBe("COMPLETED");
    expect(textsOf(await partner.get(id))).toEqual(["One two three", "Beta", "Done."]);
  });

  test("a send that waits gives the task as it stands once its time is up", async () => {
    const { world, worker, partner } = await published();
    const sent = partner.call("SendMessage", { message: messageOf("Go.") });
    await world.waiting(1);
    skip(`${limits.a2aWaitMs}ms`);
    await claim(worker);
    expect(stateIn((await sent).task)).toBe("WORKING");
  });
});

test("tasks are listed by their latest status, in pages, with filters and a total", async () => {
  const { worker, partner } = await published();
  const empty = { tasks: [], pageSize: 50, totalSize: 0, nextPageToken: "" };
  expect(await partner.call("ListTasks")).toEqual(empty);
  const ids = [];
  for (const index of range(5)) {
    skip("1s");
    ids.push((await partner.send("Go.", { contextId: `c${index % 2}` })).id);
  }
  skip("1s");
  await finish(worker, { task: ids[0] });
  const list = async (query) => (await partner.http("GET", `tasks?${query}`)).json();
  const idsOf = ({ tasks }) => tasks.map((task) => ids.indexOf(task.id));

  const first = await list("pageSize=3");
  expect([idsOf(first), first.totalSize]).toEqual([[0, 4, 3], 5]);
  expect(Object.keys(first.tasks[0])).toEqual(["id", "contextId", "status"]);
  const last = await list(`pageSize=3&pageToken=${first.nextPageToken}`);
  expect([idsOf(last), last.nextPageToken]).toEqual([[2, 1], ""]);
  expect(await list("contextId=c0&status=TASK_STATE_SUBMITTED")).toMatchObject({ totalSize: 2 });
  const since = `statusTimestampAfter=${first.tasks[1].status.timestamp}`;
  const whole = await list(`${since}&includeArtifacts=true&historyLength=1`);
  expect(whole.tasks.map((task) => [task.artifacts.length, task.history.length])).toEqual([
    [1, 1],
    [0, 1],
  ]);
  for (const bad of [
    "pageSize=0",
    "pageSize=101",
    "status=DONE",
    "pageToken=x",
    "historyLength=-1",
  ])
    expect((await list(bad)).error.status, bad).toBe("INVALID_ARGUMENT");
});
