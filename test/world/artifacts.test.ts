import { createExecutionContext, waitOnExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { base64url } from "jose";
import { expect, test } from "vitest";
import { everyItem } from "../../src/client/index.ts";
import worker from "../../src/index.ts";
import { limits } from "../../src/protocol/limits.ts";
import { storeBytes } from "../../src/service/bytes.ts";
import { claim, codeOf, newWorld, planOf, range, refusal } from "../harness.ts";

const path = "shared/notes.md";
const keysInR2 = async (world) =>
  (await env.ARTIFACTS.list({ prefix: `${world.tenant.id}/${world.id}/` })).objects;

test("every write is a version with its checksum and base, and the old ones stay", async () => {
  const { admin } = await newWorld();
  expect(await admin.artifacts.put({ path, body: "abc" })).toMatchObject({
    ref: "artifact://shared/notes.md@1",
    sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    size: 3,
    contentType: "text/markdown",
  });
  await admin.artifacts.put({ path, body: "" });
  expect([await admin.artifacts.text(path), await admin.artifacts.text(`${path}@1`)]).toEqual([
    "",
    "abc",
  ]);
  expect((await admin.artifacts.versions({ path })).items).toMatchObject([
    { version: 1, base: 0, state: "published" },
    { version: 2, base: 1, state: "current" },
  ]);
});

test("If-Match refuses a stale write and gives the current version", async () => {
  const world = await newWorld();
  const put = (headers) => world.http("PUT", `/artifacts/${path}`, { body: "x", headers });
  expect((await put({ "if-match": "*" })).status).toBe(409);
  const etag = (await put({ "if-none-match": "*" })).headers.get("etag");
  const racers = await Promise.all(range(4).map(() => put({ "if-match": etag })));
  expect(racers.map((reply) => reply.status).sort()).toEqual([201, 409, 409, 409]);
  expect(await (await put({ "if-match": etag })).json()).toMatchObject({ currentVersion: 2 });
});

test.each([
  ["bytes=2-4", 206, "234", "bytes 2-4/10"],
  ["bytes=7-", 206, "789", "bytes 7-9/10"],
  ["bytes=-2", 206, "89", "bytes 8-9/10"],
  ["bytes=8-99", 206, "89", "bytes 8-9/10"],
  ["bytes=0-1,3-4", 200, "0123456789", null],
  ["bytes=10-", 416, expect.stringContaining("10 bytes"), "bytes */10"],
])("Range: %s answers %i", async (range, status, body, contentRange) => {
  const world = await newWorld();
  await world.admin.artifacts.put({ path, body: "0123456789" });
  const reply = await world.http("GET", `/artifacts/${path}`, { headers: { range } });
  expect([reply.status, await reply.text(), reply.headers.get("content-range")]).toEqual([
    status,
    body,
    contentRange,
  ]);
});

test.each(["text/html", "image/svg+xml", "text/javascript", "text/plain; a=b, text/html"])(
  "%s is served so that no browser runs it",
  async (contentType) => {
    const { admin } = await newWorld();
    await admin.artifacts.put({
      path: 'shared/页 "1".html',
      body: "<script>1</script>",
      contentType,
    });
    const reply = await admin.artifacts.get('shared/页 "1".html');
    expect(Object.fromEntries(reply.headers)).toMatchObject({
      "content-type": "application/octet-stream",
      "content-disposition": "attachment; filename*=UTF-8''%E9%A1%B5%20%221%22.html",
      "content-security-policy": "sandbox; default-src 'none'",
      "x-content-type-options": "nosniff",
    });
    await reply.body.cancel();
  },
);

test("a listing pages through a prefix, whatever its characters", async () => {
  const { admin } = await newWorld();
  const folder = `shared/${"long_%".repeat(12)}/`;
  const inside = ["a", "b/c", "😀"].map((name) => folder + name);
  for (const path of [...inside, "shared/z", `${folder.slice(0, -1)}0`])
    await admin.artifacts.put({ path, body: "x" });
  const items = await Array.fromAsync(
    everyItem(admin.artifacts.list, { prefix: folder, limit: 1 }),
  );
  expect(items.map((item) => item.path)).toEqual(inside);
});

test.each([
  "shared%2F..%2Fsystem%2Fx",
  "notes.md",
  "shared//x",
  "shared/x@3",
  "shared/a%00b",
  "shared/%ff",
])("the path %s is refused", async (path) => {
  const reply = await (await newWorld()).http("PUT", `/artifacts/${path}`, { body: "x" });
  expect(await reply.json()).toMatchObject({ status: 400, errors: [{ field: "path" }] });
});

test("outside a task only its owner replaces an artifact, and only a tenant key writes system/", async () => {
  const world = await newWorld();
  const [a, b] = [await world.agent("a"), await world.agent("b")];
  await a.artifacts.put({ path, body: "a's" });
  expect(await codeOf(b.artifacts.put({ path, body: "b's" }))).toBe("not_owner");
  expect(await codeOf(b.artifacts.transfer({ path, owner: "b" }))).toBe("not_owner");
  await a.artifacts.transfer({ path, owner: "b" });
  expect((await b.artifacts.put({ path, body: "b's" })).owner).toBe(b.id);

  await world.admin.artifacts.put({ path: "system/rules.md", body: "Be kind." });
  expect(await a.artifacts.text("system/rules.md")).toBe("Be kind.");
  expect(await codeOf(a.artifacts.put({ path: "system/new.md", body: "x" }))).toBe("not_permitted");
});

test("a draft is seen by its task's attempts alone until it is accepted (G10)", async () => {
  const world = await newWorld();
  const [a, b, other] = [
    await world.agent("a"),
    await world.agent("b"),
    await world.agent("other"),
  ];
  await world.admin.artifacts.put({ path, body: "old" });
  await world.admin.tasks.create({ title: "Edit", contract: { artifacts: [path] } });
  const first = await claim(a);
  expect((await first.put(path, "new")).state).toBe("draft");

  expect(await other.artifacts.text(path)).toBe("old");
  expect(await codeOf(other.artifacts.get(`${path}@2`))).toBe("not_found");
  expect((await other.artifacts.versions({ path })).items).toHaveLength(1);
  expect(await world.events({ types: ["artifact.drafted"] }, other)).toEqual([]);

  await first.release();
  const second = await claim(b);
  expect(await second.client.artifacts.text(path)).toBe("new");
  await second.submit();
  expect(await other.artifacts.text(path)).toBe("new");
});

async function twoEditors() {
  const world = await newWorld();
  const agent = await world.agent("a");
  await world.admin.runs.create(planOf({ fast: [], slow: [] }));
  const [fast, slow] = [await claim(agent), await claim(agent)];
  await slow.put("shared/extra.md", "extra");
  await slow.put(path, "slow");
  await fast.put(path, "fast");
  await fast.submit();
  return { world, agent, slow };
}

test("a draft whose base has moved is rework, and none of the task's drafts lands", async () => {
  const { world, agent, slow } = await twoEditors();
  await slow.put(path, "slow, again");
  expect(await slow.submit()).toMatchObject({
    state: "ready",
    result: null,
    lastAttempt: { outcome: "conflict" },
  });
  expect((await world.admin.artifacts.list()).items).toMatchObject([{ path, version: 2 }]);

  const again = await claim(agent);
  await again.put(path, `${await again.client.artifacts.text(path)} and slow`);
  await again.submit();
  expect(await agent.artifacts.text(path)).toBe("fast and slow");
});

test("a draft rests on the version that its attempt read, so no update is lost", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  await world.admin.artifacts.put({ path, body: "x" });
  await world.admin.runs.create(planOf({ fast: [], slow: [] }));
  const [fast, slow] = [await claim(agent), await claim(agent)];
  const read = await slow.client.artifacts.text(path);
  await fast.put(path, "x and fast");
  await fast.submit();

  expect((await slow.put(path, `${read} and slow`)).base).toBe(1);
  expect((await slow.submit()).lastAttempt.outcome).toBe("conflict");
});

test.each([
  ["found no file", async () => {}, 0],
  [
    "read an earlier attempt's draft",
    async (world, attempt) => {
      await world.admin.artifacts.put({ path, body: "x" });
      await attempt.put(path, "x and a start");
    },
    1,
  ],
])("an attempt that %s does not overwrite what came after", async (_, prepare, base) => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const { tasks } = await world.admin.runs.create(planOf({ slow: [], fast: [] }));
  const earlier = await claim(agent, { task: tasks.slow });
  await prepare(world, earlier);
  await earlier.release();
  const slow = await claim(agent, { task: tasks.slow });
  await (await world.http("GET", `/artifacts/${path}`, { token: slow.token })).text();
  const fast = await claim(agent);
  await fast.put(path, "fast");
  await fast.submit();

  expect((await slow.put(path, "slow")).base).toBe(base);
  expect((await slow.submit()).lastAttempt.outcome).toBe("conflict");
  expect(await agent.artifacts.text(path)).toBe("fast");
});

test("naming the current version rebases a draft", async () => {
  const { slow } = await twoEditors();
  expect((await slow.put(path, "merged", { expectedVersion: 2 })).base).toBe(2);
  expect((await slow.submit()).state).toBe("completed");
});

test("a repeated upload makes one version, and other bytes under its key are refused (G2)", async () => {
  const world = await newWorld();
  const put = (body) =>
    world.admin.artifacts.put({ path, body, expectedVersion: 0 }, { idempotencyKey: "k" });
  expect(await put("one")).toEqual(await put("one"));
  expect(await codeOf(put("two"))).toBe("idempotency_mismatch");
  expect(await keysInR2(world)).toHaveLength(1);
});

test("an attempt that ends during its upload records nothing, and leaves no bytes", async () => {
  const world = await newWorld();
  await world.admin.tasks.create({ title: "Work" });
  const attempt = await claim(await world.agent("a"));
  const { readable, writable } = new TransformStream();
  const upload = codeOf(attempt.put(path, readable));
  await expect
    .poll(() => world.query("SELECT 1 FROM timers WHERE kind = 'upload'"))
    .toHaveLength(1);
  await attempt.release();
  await new Blob(["late"]).stream().pipeTo(writable);

  expect(await upload).toBe("attempt_ended");
  await world.pass("1h");
  await expect.poll(() => keysInR2(world)).toEqual([]);
});

test("bytes that no version came to name are swept", async () => {
  const world = await newWorld();
  await world.admin.artifacts.put({ path, body: "kept" });
  const problem = await refusal(
    world.admin.artifacts.put({ path, body: "x", sha256: "0".repeat(64) }),
  );
  expect(problem.errors[0].field).toBe("sha256");
  expect(await keysInR2(world)).toHaveLength(2);

  await world.pass("1h");
  await expect.poll(() => keysInR2(world)).toHaveLength(1);
  expect(await world.admin.artifacts.text(path)).toBe("kept");
});

test("bytes that arrive after their sweep are deleted", async () => {
  const world = await newWorld();
  const { readable, writable } = new TransformStream();
  const upload = codeOf(world.admin.artifacts.put({ path, body: readable }));
  await expect.poll(() => world.query("SELECT 1 FROM timers")).toHaveLength(1);
  await world.pass("1h");
  await expect.poll(() => world.query("SELECT 1 FROM outbox")).toEqual([]);
  await new Blob(["late"]).stream().pipeTo(writable);

  expect(await upload).toBe("wrong_state");
  expect(await keysInR2(world)).toEqual([]);
});

test("recorded bytes stay when the reply is lost and the repeat is refused (G1)", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const call = async (request) => {
    const answer = await world.stub.call(request);
    if (request.rule !== "upload.close" || !answer.ok) return answer;
    await world.admin.agents.revoke({ agent: agent.id });
    throw Object.assign(new Error("The reply was lost."), { retryable: true });
  };
  const lossy = { ...env, WORLDS: { getByName: () => ({ call }) } };
  const context = createExecutionContext();
  const fetch = (url, init) => worker.fetch(new Request(url, init), lossy, context);

  const put = agent.with({ fetch }).artifacts.put({ path, body: "kept" });
  expect(await codeOf(put)).toBe("token_revoked");
  await waitOnExecutionContext(context);
  await world.pass("1h");
  expect(await world.admin.artifacts.text(path)).toBe("kept");
});

test("a chunked upload takes memory by its size, and a large one arrives whole", async () => {
  const held = [];
  const bucket = { put: async (_, bytes) => held.push(bytes.buffer.byteLength) };
  await storeBytes(bucket, "key", { chunks: new Blob(["small"]).stream(), length: undefined });
  expect(held).toEqual([10]);

  const { admin } = await newWorld();
  const chunks = range(9).map((n) => String(n).repeat(700_001));
  const body = ReadableStream.from(chunks.map((chunk) => new TextEncoder().encode(chunk)));
  await admin.artifacts.put({ path, body });
  expect((await admin.artifacts.text(path)) === chunks.join("")).toBe(true);
});

test.each([
  ["Content-Encoding", "gzip", "uncompressed"],
  ["Content-Type", "multipart/form-data; boundary=x", "--data-binary"],
])("an upload with %s: %s is refused with the fix", async (field, value, fix) => {
  const world = await newWorld();
  const headers = { [field]: value };
  const reply = await world.http("PUT", `/artifacts/${path}`, { body: "x", headers });
  expect(await reply.json()).toMatchObject({
    status: 400,
    errors: [{ field, message: expect.stringContaining(fix) }],
  });
  expect(await keysInR2(world)).toEqual([]);
});

async function worldWithGuest() {
  const world = await newWorld({ roles: { guest: { read: ["shared/open/"], write: [] } } });
  return { world, guest: await world.agent("guest", "guest") };
}

test("a hidden artifact changes nothing in what a reader is told (G10)", async () => {
  const { world, guest } = await worldWithGuest();
  const hidden = "shared/secret/layoffs.md";
  await world.admin.artifacts.put({ path: "shared/open/a", body: "x" });
  const look = async () => [
    await guest.artifacts.list(),
    await guest.artifacts.list({ limit: 1 }),
    await guest.artifacts.list({ prefix: "shared/secret/l" }),
    await guest.artifacts.versions({ path: hidden, cursor: btoa('["versions",0]') }),
    await refusal(guest.artifacts.versions({ path: hidden })),
    await refusal(guest.artifacts.get(hidden)),
  ];
  const before = await look();
  await world.admin.artifacts.put({ path: hidden, body: "x" });
  expect(await look()).toEqual(before);
});

test("a page of hidden rows moves on with a sealed cursor, good in its world alone (G10)", async () => {
  const { world, guest } = await worldWithGuest();
  await world.admin.artifacts.put({ path: "shared/open/a", body: "x" });
  await world.query(
    "INSERT INTO artifacts (path, latest) SELECT 'shared/hr/' || value, 1 FROM json_each(?)",
    JSON.stringify(range(limits.rowsScanned + 1)),
  );
  const { items, cursor, hasMore } = await guest.artifacts.list();
  expect([items, hasMore]).toEqual([[], true]);
  const decoded = cursor
    .split(".")
    .slice(1)
    .map((part) => new TextDecoder().decode(base64url.decode(part)));
  expect(decoded.join()).not.toMatch(/shared|hidden/);

  expect(await guest.artifacts.list({ cursor })).toMatchObject({
    items: [{ path: "shared/open/a" }],
    hasMore: false,
  });
  expect(await codeOf((await newWorld()).admin.artifacts.list({ cursor }))).toBe("invalid_cursor");
});

test("a path with an endless run of marks is found by its own reference", async () => {
  const { admin } = await newWorld();
  const { ref } = await admin.artifacts.put({ path: `shared/a${"\u0316".repeat(40)}`, body: "A" });
  const finding = await admin.findings.create({ statement: "It is there.", evidence: [ref] });
  expect(finding.evidence).toMatchObject([{ ref }]);
});
