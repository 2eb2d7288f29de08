import { createHash, randomBytes } from "node:crypto";
import { beforeAll, expect, test } from "vitest";
import { limits } from "../../src/client/index.ts";
import { rawRequest, replyTo } from "./http.ts";
import { type Server, startServer } from "./server.ts";

let server: Server;
beforeAll(async () => {
  server = await startServer();
});

const sha256 = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");
const stored = async (prefix: string) => (await server.client.artifacts.list({ prefix })).items;

test("the largest artifact goes up and comes down whole, and by ranges", async () => {
  const { artifacts } = server.client;
  const body = randomBytes(limits.artifactBytes);
  const path = "shared/largest.bin";
  const checksum = sha256(body);
  expect(await artifacts.put({ path, body })).toMatchObject({
    size: body.length,
    sha256: checksum,
  });
  expect(sha256(await (await artifacts.get(path)).bytes())).toBe(checksum);

  for (const start of [0, 50_000_000, body.length - 1000]) {
    const end = start + 999;
    const part = await artifacts.get({ path, range: { start, end } });
    expect(part.status).toBe(206);
    expect(part.headers.get("content-range")).toBe(`bytes ${start}-${end}/${body.length}`);
    expect(sha256(await part.bytes())).toBe(sha256(body.subarray(start, end + 1)));
  }
});

test("one byte more is refused before any of it is sent", async () => {
  const headers = { "content-length": limits.artifactBytes + 1 };
  const upload = rawRequest(server, "PUT", "artifacts/shared/over.bin", headers);
  upload.flushHeaders();
  expect(await replyTo(upload)).toMatchObject({ status: 413, body: { code: "too_large" } });
  upload.destroy();
  expect(await stored("shared/over")).toEqual([]);
});

test("the client is told of that refusal, though it is still sending", async () => {
  const body = new Uint8Array(limits.artifactBytes + 1);
  const upload = server.client.artifacts.put({ path: "shared/over.bin", body }, { retryFor: "0s" });
  await expect(upload).rejects.toMatchObject({ code: "too_large" });
});

test("a chunked upload needs no Content-Length", async () => {
  const chunks = Array.from({ length: 12 }, () => randomBytes(1_000_003));
  const headers = { "transfer-encoding": "chunked" };
  const upload = rawRequest(server, "PUT", "artifacts/shared/chunked.bin", headers);
  for (const chunk of chunks) upload.write(chunk);
  const checksum = sha256(Buffer.concat(chunks));
  expect(await replyTo(upload.end())).toMatchObject({ status: 201, body: { sha256: checksum } });
  const download = await server.client.artifacts.get("shared/chunked.bin");
  expect(sha256(await download.bytes())).toBe(checksum);
});

test.each(["shared/a%2F..%2Fdots.txt", "shared/../../artifacts/dots.txt"])(
  "the path %s is refused, and nothing is written",
  async (path) => {
    const before = await stored("");
    const { status } = await replyTo(rawRequest(server, "PUT", `artifacts/${path}`).end("text"));
    expect(status).toBe(400);
    expect(await stored("")).toEqual(before);
  },
);

// workerd resolves these as any URL parser does, so the Worker never sees the dots.
test.each(["..", "%2e%2e"])("a raw %s is checked as the path that it leads to", async (dots) => {
  const { token } = await server.client.agents.create({ name: `w${dots.length}`, role: "worker" });
  const headers = { authorization: `Bearer ${token}` };
  const put = (path: string) =>
    replyTo(rawRequest(server, "PUT", `artifacts/shared/${path}`, headers).end("text"));

  const name = `${dots.length}.txt`;
  expect(await put(`a/${dots}/${name}`)).toMatchObject({ body: { path: `shared/${name}` } });
  expect(await put(`${dots}/system/${name}`)).toMatchObject({ status: 403 });
  expect(await stored("system/")).toEqual([]);
});
