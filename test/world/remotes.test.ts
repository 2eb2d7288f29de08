import { runInDurableObject } from "cloudflare:test";
import { describe, expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { newPartner, published, SKILL } from "../a2a.ts";
import {
  alarmOf,
  claim,
  codeOf,
  fetchService,
  finish,
  newWorld,
  planOf,
  range,
  refusal,
} from "../harness.ts";
import {
  BUSY,
  CREDENTIAL,
  cardAt,
  done,
  OUTSIDE,
  register,
  remoteTask,
  routeOutbound,
  scripted,
  until,
  working,
} from "../remotes.ts";

const textAt = (world, path) => world.admin.artifacts.text(path);
const base64 = (text) => new TextEncoder().encode(text).toBase64();

describe("registering", () => {
  test.each(["/", "", "/.well-known/agent-card.json"])(
    "takes an address that ends in %j",
    async (end) => {
      const { partner } = await published();
      routeOutbound();
      const url = partner.url.replace(/\/$/, "") + end;
      const far = await register(await newWorld(), { url, credential: partner.token });
      expect(far.card).toMatchObject({ url: partner.url, version: "1.0", skills: ["help"] });
    },
  );

  test("keeps the credential encrypted, and only while the origin is the same", async () => {
    const elsewhere = "https://other.example.com";
    const other = () => Response.json(cardAt(elsewhere));
    const { world, far } = await scripted({}, { other });
    const put = (more) =>
      world.admin.remotes.put({ name: "far", role: "outside", url: OUTSIDE, ...more });
    expect(JSON.stringify([far, await world.dump()])).not.toContain(CREDENTIAL);
    expect(await put({})).toEqual(far);
    expect(await put({ credential: CREDENTIAL })).toEqual(far);
    expect(await put({ url: elsewhere })).toMatchObject({ hasCredential: false, version: 2 });
  });

  test.each([
    ["no card", () => undefined, /url gives no agent card at .* 404/],
    ["a page", () => new Response("<html>"), /url .* not JSON/],
    [
      "gRPC alone",
      () => Response.json({ name: "x", url: "x:1", preferredTransport: "GRPC" }),
      /offers neither/,
    ],
    [
      "a private endpoint",
      () => Response.json(cardAt("https://rpc.internal/")),
      /endpoint .* public host/,
    ],
    [
      "another origin",
      () => Response.json(cardAt("https://other.example.com")),
      /endpoint .* another origin/,
    ],
  ])("refuses %s, and makes no member", async (_, answer, words) => {
    routeOutbound(answer);
    const world = await newWorld();
    const put = register(world, { url: OUTSIDE, credential: CREDENTIAL });
    expect((await refusal(put)).detail).toMatch(words);
    expect((await world.admin.agents.list()).items).toEqual([]);
  });

  test("takes no other member's name, and gives a remote agent no model", async () => {
    const { world } = await scripted({});
    await world.agent("ada");
    expect(await codeOf(world.admin.remotes.put({ name: "ADA", role: "r", url: OUTSIDE }))).toBe(
      "name_taken",
    );
    const hosting = { agent: "far", provider: "anthropic", model: "m", apiKey: "k" };
    expect(await codeOf(world.admin.hosting.put(hosting))).toBe("unacceptable");
  });

  test("is a section of a declaration, which can be applied again", async () => {
    const { world } = await scripted({});
    const remotes = { second: { role: "outside", url: OUTSIDE, credential: CREDENTIAL } };
    const actions = async () =>
      (await world.admin.apply({ remotes })).changes.map(({ path, action }) => `${path} ${action}`);
    expect(await actions()).toEqual(
      expect.arrayContaining(["remotes.second created", "remotes.far left"]),
    );
    expect(await actions()).toContain("remotes.second unchanged");
    expect((await actions()).join()).not.toContain("agents.");
  });
});

describe.each([
  ["JSONRPC", "1.0"],
  ["HTTP+JSON", "1.0"],
  ["JSONRPC", "0.3"],
])("another world, over %s %s", (binding, version) => {
  async function pair() {
    const {
      world: theirs,
      worker,
      partner,
    } = await published({ outputs: { files: ["*"], data: true } });
    routeOutbound(async ({ url }) => {
      if (!url.endsWith(".json")) return undefined;
      const card = await (await fetchService(url)).json();
      const isWanted = (one) => one.protocolBinding === binding && one.protocolVersion === version;
      return Response.json({
        ...card,
        supportedInterfaces: card.supportedInterfaces.filter(isWanted),
      });
    });
    const ours = await newWorld();
    const { card } = await register(ours, { url: partner.url, credential: partner.token });
    expect(card).toMatchObject({ binding, version });
    const both = (read) => until([ours, theirs], read);
    const ready = () =>
      both(async () => (await theirs.admin.tasks.list({ state: "ready" })).items).toHaveLength(1);
    return { ours, theirs, worker, both, ready };
  }

  test("takes a file, asks a question, and gives a large file back", async () => {
    const { ours, worker, both, ready } = await pair();
    await ours.admin.artifacts.put({ path: "shared/in.txt", body: "one two" });
    const { id } = await ours.admin.tasks.create({
      ...{ title: "Count them", role: "outside", input: { file: "artifact://shared/in.txt" } },
      contract: { artifacts: ["shared/out.bin"], output: { required: ["words"] } },
    });
    await ready();
    const first = await claim(worker);
    const { data, files, folder } = first.task.input;
    expect(data).toEqual({ file: "in.txt" });
    expect(await first.client.artifacts.text(files[0].ref)).toBe("one two");
    await first.client.attempts.ask({ id: first.id, question: "In English?" });

    await both(() => ours.stateOf(id)).toBe("waiting");
    const [{ text, task: question }] = (await ours.task(id)).requests;
    expect(text).toBe("In English?");
    await (await ours.agent("pat", "outside")).tasks.answer({ id: question, summary: "Yes." });
    expect((await ours.task(id)).attempt.agentName).toBe("far");
    await ready();
    const second = await claim(worker);
    expect(second.task.requests[0].answer).toBe("Yes.");
    const bytes = new Uint8Array(limits.a2aRawBytes + 1).fill(7, 1);
    await second.put(`${folder}out.bin`, bytes);
    await second.submit({ summary: "Two.", output: { words: 2 } });

    await both(() => ours.stateOf(id)).toBe("completed");
    expect((await ours.task(id)).result).toMatchObject({ summary: "Two.", output: { words: 2 } });
    const copy = await (await ours.admin.artifacts.get({ path: "shared/out.bin" })).bytes();
    expect(copy.toBase64()).toBe(bytes.toBase64());
  });

  test("is told of a cancel", async () => {
    const { ours, theirs, both, ready } = await pair();
    const { id } = await ours.admin.tasks.create({ title: "Count them", role: "outside" });
    await ready();
    await both(
      async () => (await ours.admin.remotes.get({ name: "far" })).calls[0].remoteTask,
    ).toBeTruthy();
    expect((await ours.admin.tasks.cancel({ id })).state).toBe("cancelled");
    await both(async () => (await theirs.admin.runs.list()).items[0].state).toBe("cancelled");
  });
});

test("worlds that delegate in a circle stop at the hop limit, with one run for each hop", async () => {
  routeOutbound();
  const worlds = await Promise.all(
    range(2).map(() => newWorld({ skills: [{ ...SKILL, role: "outside" }] })),
  );
  for (const [index, world] of worlds.entries()) {
    const { url, token } = await newPartner(worlds[1 - index]);
    await register(world, { url, credential: token });
  }
  const { id } = await worlds[0].admin.tasks.create({ title: "Pass it on", role: "outside" });
  await until(worlds, () => worlds[0].stateOf(id)).toBe("failed");
  expect((await worlds[0].task(id)).stopDetail).toMatch(/in a circle/);
  const runs = await Promise.all(worlds.map(({ admin }) => admin.runs.list()));
  expect(runs.flatMap(({ items }) => items)).toHaveLength(limits.a2aHops + 1);
});

describe("what goes out", () => {
  async function sentWith(fields) {
    const { world, made, reaches } = await scripted(
      { SendMessage: { task: done({ text: "Two." }) } },
      fields,
    );
    const ada = await world.agent("ada");
    await ada.findings.create({ statement: "Count them slowly, says a finding." });
    await ada.artifacts.put({ path: "shared/in.txt", body: "above\nby Falcon\nbelow\n" });
    const input = { part: "artifact://shared/in.txt#L2", note: "Falcon" };
    const contract = { criteria: ["In words"] };
    const second = { title: "Count them", role: "outside", input, contract, dependsOn: ["first"] };
    const { tasks } = await world.admin.runs.create(planOf({ first: { role: "worker" }, second }));
    await world.admin.worlds.update({ goal: "A hidden goal.", sharing: { patterns: ["Falcon"] } });
    await finish(ada, {}, { summary: "Upstream." });
    await reaches(tasks.second, "completed");
    return made("SendMessage")[0];
  }

  test("is the task's own inputs, after the sharing policy as it now stands", async () => {
    const { params, headers } = await sentWith({ skill: "count" });
    const [file] = params.message.parts.splice(-1);
    expect(params.message.parts).toEqual([
      { text: "Count them" },
      { text: "The work must meet these:\n- In words" },
      { data: { part: "in.txt", note: expect.stringMatching(/redacted/i) } },
    ]);
    expect(atob(file.raw)).toMatch(/^by \S*redacted.*\n$/i);
    expect(params.message.metadata).toEqual({ "sharedworld.hops": 1, skillId: "count" });
    expect(params.configuration.returnImmediately).toBe(true);
    expect(headers.authorization).toBe(`Bearer ${CREDENTIAL}`);
  });

  test("has upstream results if it is declared to, and the credential in its header", async () => {
    const { params, headers } = await sentWith({ sends: ["dependencies"], header: "X-API-Key" });
    expect(params.message.parts[3].data.dependencies).toMatchObject([
      { key: "first", summary: "Upstream." },
    ]);
    expect([headers["x-api-key"], headers.authorization]).toEqual([CREDENTIAL, undefined]);
  });

  test("has an upstream result's files, and none that its words only name", async () => {
    const script = { SendMessage: { task: done({ text: "Two." }) } };
    const { world, made, reaches } = await scripted(script, { sends: ["dependencies"] });
    await world.admin.artifacts.put({ path: "shared/other.txt", body: "Not an input." });
    const second = { role: "outside", dependsOn: ["first"] };
    const { tasks } = await world.admin.runs.create(planOf({ first: { role: "worker" }, second }));
    const { put, submit } = await claim(await world.agent("ada"));
    await put("shared/made.txt", "Made.");
    const named = "artifact://shared/other.txt";
    await submit({ summary: named, output: { named } });
    await reaches(tasks.second, "completed");
    const { parts } = made("SendMessage")[0].params.message;
    expect(parts.flatMap(({ filename }) => filename ?? [])).toEqual(["made.txt"]);
    expect(parts[1].data.dependencies[0].artifacts).toEqual(["made.txt"]);
  });

  test("is nothing, if it refers to a file that the role may not read", async () => {
    const charter = { roles: { outside: { read: ["shared/open/"] } } };
    const { world, give, made, reaches } = await scripted(BUSY, { charter });
    await world.admin.artifacts.put({ path: "shared/closed.txt", body: "Closed." });
    const id = await give({ input: ["artifact://shared/closed.txt"], maxAttempts: 1 });
    await reaches(id, "failed");
    expect((await world.task(id)).stopDetail).toMatch(/closed.txt cannot be read/);
    expect(made("SendMessage")).toEqual([]);
  });
});

describe("what comes back", () => {
  test("is judged like any result, and rework is a new remote task", async () => {
    const script = { SendMessage: { task: done({ text: "Tw" }, { text: "o." }) } };
    const { world, give, made, reaches, until } = await scripted(script, { sends: ["feedback"] });
    const id = await give({ contract: { review: true, artifacts: ["shared/count.md"] } });
    const vera = await world.agent("vera", "verifier");
    await reaches(id, "verifying");
    await finish(vera, { kinds: ["review"] }, { verdict: "reject", summary: "Count again." });
    await until(() => made("SendMessage")).toHaveLength(2);
    await reaches(id, "verifying");
    await finish(vera, { kinds: ["review"] }, { verdict: "approve" });
    expect(await textAt(world, "shared/count.md")).toBe("Two.");
    const [first, second] = made("SendMessage").map(({ params }) => params.message);
    expect(second.messageId).not.toBe(first.messageId);
    expect(second.parts.at(-1).text).toContain("Count again.");
    expect(JSON.stringify(second)).not.toContain("vera");
  });

  test("may be a bare message, or partial with its gaps", async () => {
    const metadata = { "sharedworld.partial": true, "sharedworld.gaps": ["The last page."] };
    const message = { messageId: "m", role: "ROLE_AGENT", parts: [{ text: "Some." }], metadata };
    const { world, give, reaches } = await scripted({ SendMessage: { message } });
    const id = await give();
    await reaches(id, "partial");
    expect((await world.task(id)).result).toMatchObject({
      summary: "Some.",
      blockedBy: ["The last page."],
    });
  });

  test("has its files copied under plain names, and the credential follows no redirect abroad", async () => {
    const proofs = [];
    function other({ url, headers }) {
      proofs.push(headers.get("authorization"));
      return url.startsWith(OUTSIDE)
        ? Response.redirect("https://cdn.example.com/f")
        : new Response("Far.");
    }
    const files = [
      { url: `${OUTSIDE}/f`, filename: "../../system/a.txt" },
      { raw: base64("Near."), filename: "a.txt" },
      { raw: "", filename: ".." },
    ];
    const { world, give, reaches } = await scripted(
      { SendMessage: { task: done(...files) } },
      { other },
    );
    const id = await give();
    await reaches(id, "completed");
    const texts = ["a.txt", "2-a.txt", "file"].map((name) =>
      textAt(world, `shared/remote/${id}/${name}`),
    );
    expect(await Promise.all(texts)).toEqual(["Far.", "Near.", ""]);
    expect(proofs).toEqual([`Bearer ${CREDENTIAL}`, null]);
  });
});

test.each([
  [
    "is down",
    () => Promise.reject(new Error("No route.")),
    /out of reach for 2m. The connection failed/,
  ],
  ["is failing", () => new Response("Oops.", { status: 503 }), /out of reach .* answered 503/],
  ["never finishes", { task: working }, /timeout of 10m/],
  [
    "refuses the credential",
    () => Response.json({ error: { message: CREDENTIAL } }, { status: 401 }),
    /401: "\[credential]" Check/,
  ],
  ["says too much", () => new Response("x".repeat(limits.a2aBytes + 1)), /larger than \d+ bytes/],
  ["sends a page", () => new Response("<html>"), /not JSON/],
  ["sends other JSON", () => Response.json([1]), /there is no result/],
  ["makes up a state", { task: remoteTask("MUSING") }, /task.status.state/],
  ["sends an object as text", { task: done({ text: {} }) }, /parts\[0].text/],
  ["fails", { task: remoteTask("FAILED", { text: "No disk." }) }, /task failed: "No disk."/],
  ["rejects", { task: remoteTask("REJECTED") }, /rejected the task/],
  ["wants a login", { task: remoteTask("AUTH_REQUIRED") }, /authorisation/],
  [
    "links to a private host",
    { task: done({ url: "https://files.internal/a" }) },
    /could not be copied.* public host/,
  ],
  [
    "links to a file that never comes",
    { task: done({ url: `${OUTSIDE}/f` }) },
    /out of reach for 2m.* could not be copied.* 503/,
  ],
  [
    "breaks the contract",
    { task: done({ data: { letters: 3 } }) },
    /does not meet the contract.*words/,
  ],
])("a remote agent that %s costs an attempt, with a reason", async (_, SendMessage, words) => {
  const script = { ...BUSY, SendMessage, GetTask: SendMessage.task };
  const other = () => new Response(null, { status: 503 });
  const { world, give, reaches } = await scripted(script, { timeout: "10m", other });
  const id = await give({ maxAttempts: 1, contract: { output: { required: ["words"] } } });
  await reaches(id, "failed", "20s");
  const { stopReason, lastAttempt } = await world.task(id);
  expect(stopReason).toBe("attempts_exhausted");
  expect(lastAttempt.reason).toMatch(words);
  expect((await world.admin.remotes.get({ name: "far" })).calls).toEqual([]);
});

describe("one task makes one remote task", () => {
  test("though its object is evicted before the send is answered", async () => {
    let contextId = "";
    const { world, far, give, made, reaches } = await scripted({
      SendMessage({ message }) {
        contextId = message.contextId;
        return scheduler.wait(20_000);
      },
      ListTasks: () => ({ tasks: [{ ...working, contextId }] }),
      GetTask: done({ text: "Two." }),
    });
    const id = await give();
    await expect.poll(() => contextId).toBeTruthy();
    await runInDurableObject(world.agentStub(far.id), (_, state) =>
      state.abort("Evicted by a test."),
    ).catch(() => {});
    await reaches(id, "completed", "5s");
    expect([made("SendMessage").length, (await world.task(id)).attempts]).toEqual([1, 1]);
  });

  test("though an outage outlasts an attempt", async () => {
    const script = { ...BUSY, GetTask: () => new Response(null, { status: 502 }) };
    const { world, give, made, reaches, until } = await scripted(script, { patience: "5s" });
    const id = await give();
    await until(async () => (await world.task(id)).attempts).toBe(2);
    script.GetTask = done({ text: "Two." });
    await reaches(id, "completed");
    expect([made("SendMessage").length, made("CancelTask").length]).toEqual([1, 0]);
  });
});

test("a server that refuses a proposed context is sent the message without one", async () => {
  const refused = { error: { code: -32602, message: "No such context." } };
  const SendMessage = ({ message }) =>
    message.contextId ? refused : { task: done({ text: "Two." }) };
  const { world, give, reaches } = await scripted({ SendMessage });
  const id = await give();
  await reaches(id, "completed");
  expect((await world.task(id)).attempts).toBe(1);
});

test("a push brings the next reading forward, and its body is not believed", async () => {
  const script = { ...BUSY };
  const card = { capabilities: { pushNotifications: true } };
  const { world, give, made, until } = await scripted(script, { card });
  const id = await give();
  await until(() => made("GetTask").length, "1m").toBeGreaterThan(6);
  const { url } = made("SendMessage")[0].params.configuration.taskPushNotificationConfig;
  const push = (to) =>
    fetchService(to, { method: "POST", body: JSON.stringify({ task: done({ text: "Forged." }) }) });
  script.GetTask = done({ text: "Two." });
  expect([(await push(`${url}x`)).status, (await push(url)).status]).toEqual([404, 204]);
  await until(async () => (await world.task(id)).result?.summary, "1ms").toBe("Two.");
});

test.each([
  ["its run is cancelled", ({ admin }, id) => admin.tasks.cancel({ id })],
  ["the world is stopped", ({ admin }) => admin.worlds.stop({})],
  ["it is deleted", ({ admin }) => admin.remotes.delete({ name: "far" })],
  ["it is revoked", ({ admin }) => admin.agents.revoke({ agent: "far" })],
])("a remote task is cancelled when %s", async (_, act) => {
  const { world, give, made, until } = await scripted(BUSY);
  const id = await give();
  await until(() => made("GetTask").length).toBeGreaterThan(0);
  await act(world, id);
  await until(() => made("CancelTask").map(({ params }) => params.id)).toEqual(["r1"]);
  expect((await world.task(id)).attempt).toBeNull();
});

test("a question that is cancelled with its task cancels the remote task", async () => {
  const asking = remoteTask("INPUT_REQUIRED", { text: "Which?" });
  const { world, give, made, reaches, until } = await scripted({
    ...BUSY,
    SendMessage: { task: asking },
  });
  const id = await give();
  await reaches(id, "waiting");
  await world.admin.tasks.cancel({ id });
  await until(() => made("CancelTask")).toHaveLength(1);
});

test("a question that still shows after its answer is neither asked nor answered again", async () => {
  const asking = remoteTask("INPUT_REQUIRED", { text: "Which?" });
  const { world, give, made, reaches, until } = await scripted({
    SendMessage: { task: asking },
    GetTask: asking,
  });
  const id = await give();
  await reaches(id, "waiting");
  await (await world.agent("pat")).tasks.answer({
    id: (await world.task(id)).requests[0].task,
    summary: "Both.",
  });
  await until(() => made("GetTask").length).toBeGreaterThan(3);
  expect(made("SendMessage").slice(1)).toMatchObject([
    { params: { message: { taskId: "r1", parts: [{ text: "Both." }] } } },
  ]);
  expect((await world.task(id)).requests).toHaveLength(1);
});

test("it holds no more tasks than its concurrency, keeps short leases, and then has no alarm", async () => {
  const script = { ...BUSY };
  const { world, far, give, made, reaches, until } = await scripted(script, { concurrency: 2 });
  const ids = await Promise.all(range(3).map(() => give({ lease: "6s" })));
  await until(() => made("GetTask").length, "250ms").toBeGreaterThan(24);
  expect(made("SendMessage")).toHaveLength(2);
  script.GetTask = done({ text: "Two." });
  for (const id of ids) await reaches(id, "completed", "250ms");
  expect(await world.events({ types: ["task.claimed"] })).toHaveLength(3);
  await until(() => alarmOf(world.agentStub(far.id))).toBeNull();
});

test("the credential is taken out of a file that repeats it", async () => {
  const files = [
    { raw: base64(`Inline ${CREDENTIAL}.`), filename: "a.txt" },
    { url: `${OUTSIDE}/b`, filename: "b.txt" },
  ];
  const other = () => new Response(`Fetched ${CREDENTIAL}.`);
  const { world, give, reaches } = await scripted(
    { SendMessage: { task: done(...files) } },
    { other },
  );
  const id = await give();
  await reaches(id, "completed");
  for (const name of ["a.txt", "b.txt"])
    expect(await textAt(world, `shared/remote/${id}/${name}`)).toMatch(/^\w+ \S*redacted\S*$/i);
});

test.each([
  ["a file of another kind", { raw: base64("Oops."), filename: "error.log" }],
  ["words", { text: "I could not." }],
])("%s cannot stand in for the PDF that a contract names", async (_, part) => {
  const { world, give, reaches } = await scripted({ SendMessage: { task: done(part) } });
  const id = await give({ maxAttempts: 1, contract: { artifacts: ["shared/report.pdf"] } });
  await reaches(id, "failed");
  expect((await world.task(id)).stopDetail).toMatch(/lacks "shared\/report.pdf"/);
});

test("a task whose contract no remote agent could meet is not sent", async () => {
  const { world, give, made, reaches } = await scripted(BUSY);
  const id = await give({ contract: { evidence: true } });
  await reaches(id, "failed");
  expect((await world.task(id)).stopDetail).toMatch(/not sent.* evidence/);
  expect(made("SendMessage")).toEqual([]);
});

test("a credential that ends midway can be put again, and why says what is wrong meanwhile", async () => {
  const script = { ...BUSY, GetTask: () => new Response(null, { status: 401 }) };
  const { world, give, reaches, until } = await scripted(script);
  const id = await give();
  await until(async () => (await world.admin.tasks.why({ id })).summary).toMatch(
    /"far" is out of reach.* 401/,
  );
  script.GetTask = done({ text: "Two." });
  await reaches(id, "completed");
  expect((await world.task(id)).attempts).toBe(1);
});

test("a declaration is refused if a skill names a plan that there will not be", async () => {
  const { admin } = await newWorld();
  const skills = [{ ...SKILL, role: undefined, plan: "nope" }];
  expect((await refusal(admin.apply({ skills }, { dryRun: true }))).errors).toMatchObject([
    { field: "skills[0].plan" },
  ]);
});
