import { describe, expect, onTestFinished, test, vi } from "vitest";
import { everyItem } from "../../src/client/index.ts";
import { limits } from "../../src/protocol/limits.ts";
import { claim, codeOf, newWorld, planOf, refusal } from "../harness.ts";
import { sealedEarlier } from "../vault.ts";
import { partnerRun } from "./visibility/partners.ts";

const url = "https://files.example.com/hidden-base";
const MOUNTS = {
  https: { url, credentials: { headers: { authorization: "Bearer hidden-key" } } },
  s3: {
    url,
    region: "eu-west-1",
    credentials: { accessKeyId: "hidden-id", secretAccessKey: "hidden-key" },
  },
};
const FILES = { "open/a b.txt": "0123456789", "open/c.txt": "c", "open-not/d.txt": "d" };

function listing({ searchParams: query }) {
  const keys = Object.keys(FILES)
    .sort()
    .filter((key) => key.startsWith(query.get("prefix")) && key > (query.get("start-after") ?? ""));
  const entries = keys.map(
    (key) => `<Contents><Key>${key}</Key><Size>${FILES[key].length}</Size></Contents>`,
  );
  return new Response(`<ListBucketResult>${entries.join("")}</ListBucketResult>`);
}

/** Serves the files as a bucket does, claiming `size` for each if that is given. */
function serve(request, { size = undefined, etag = '"e"' } = {}) {
  const address = new URL(request.url);
  if (address.search) return listing(address);
  const text = FILES[decodeURIComponent(request.url.slice(url.length + 1))];
  if (text === undefined) return new Response(null, { status: 404 });
  const whole = String(size ?? text.length);
  const [, from, to] = /(\d+)-(\d+)/.exec(request.headers.get("range") ?? "") ?? [];
  if (from === undefined)
    return new Response(request.method === "HEAD" ? null : text, {
      headers: { etag, "content-length": whole },
    });
  const headers = { etag, "content-range": `bytes ${from}-${to}/${whole}` };
  return new Response(text.slice(Number(from), Number(to) + 1), { status: 206, headers });
}

async function mounted(type, charter = {}) {
  const world = await newWorld(charter);
  const source = { answer: serve, got: [] };
  const fetched = vi
    .spyOn(globalThis, "fetch")
    .mockImplementation(async (to, { method, headers }) => {
      source.got.push(new Request(to, { method, headers }));
      return source.answer(source.got.at(-1));
    });
  onTestFinished(() => fetched.mockRestore());
  const mount = await world.admin.mounts.put({ name: "docs", type, ...MOUNTS[type] });
  return { world, source, mount, agent: await world.agent("a") };
}

const path = "mounts/docs/open/a b.txt";

describe.each(["https", "s3"])("an %s mount", (type) => {
  test("is read as artifacts are, whole or by range, and cannot be written", async () => {
    const { world, source, agent } = await mounted(type);
    expect(await agent.artifacts.text(path)).toBe("0123456789");
    expect(source.got.map(({ headers }) => headers.get("authorization"))).toEqual([
      expect.stringMatching(/^Bearer hidden-key|^AWS4-HMAC-SHA256 Credential=hidden-id/),
    ]);
    const part = await agent.artifacts.get({ path, range: { start: 2, end: 4 } });
    expect([part.headers.get("content-range"), await part.text()]).toEqual(["bytes 2-4/10", "234"]);
    expect(await codeOf(agent.artifacts.get({ path, range: { start: 10 } }))).toBe(
      "range_unsatisfiable",
    );
    expect(await codeOf(agent.artifacts.text("mounts/docs/absent"))).toBe("not_found");
    for (const { artifacts } of [agent, world.admin]) {
      expect(await codeOf(artifacts.put({ path, body: "x" }))).toBe("not_permitted");
      await refusal(artifacts.delete({ path }));
    }
    expect(new Set(source.got.map(({ method }) => method))).toEqual(new Set(["GET", "HEAD"]));
  });

  test("shows its credentials to nobody, and stores them encrypted", async () => {
    const { world, mount, agent } = await mounted(type);
    const kept = [
      mount,
      await world.admin.mounts.list({}),
      await world.events(),
      await world.dump(),
    ];
    expect(JSON.stringify(kept)).not.toMatch(/hidden-key|hidden-id/);
    const { items } = await agent.mounts.list({});
    expect(items).toMatchObject([{ path: "mounts/docs/", hasCredentials: true }]);
    expect(JSON.stringify(items)).not.toContain("hidden");
  });

  test("says that its source failed, and nothing of where that is", async () => {
    const { source, agent } = await mounted(type);
    for (const answer of [
      () => new Response("hidden-key is wrong", { status: 403 }),
      () => new Response(null, { status: 302, headers: { location: `${url}/moved` } }),
      () => Promise.reject(new Error(`No route to ${url}`)),
    ]) {
      source.answer = answer;
      const problem = await refusal(agent.artifacts.text(path));
      expect(problem.code).toBe("source_failed");
      expect(JSON.stringify(problem)).not.toContain("hidden");
    }
  });
});

test("a file that is too large to read whole is read by range", async () => {
  const { source, agent } = await mounted("https");
  source.answer = (request) => serve(request, { size: limits.artifactBytes + 1 });
  expect(await codeOf(agent.artifacts.text(path))).toBe("source_failed");
  expect(await agent.artifacts.text({ path, range: { start: 0, end: 2 } })).toBe("012");
});

test("an unchanged file is not fetched, and a range of one that changes is refused", async () => {
  const { world, source, agent } = await mounted("https");
  const headers = { "if-none-match": '"e"' };
  expect((await world.http("GET", `/artifacts/${path}`, { headers })).status).toBe(304);
  expect(source.got.map(({ method }) => method)).toEqual(["HEAD"]);
  source.answer = (request) => serve(request, { etag: `"${request.method}"` });
  expect(await codeOf(agent.artifacts.text({ path, range: { start: 1 } }))).toBe("source_failed");
});

test("a bucket is listed in pages, and an HTTPS mount says that it cannot be", async () => {
  const { world, agent } = await mounted("s3");
  const query = { prefix: "mounts/docs/open/", limit: 1 };
  expect(await Array.fromAsync(everyItem(agent.artifacts.list, query))).toMatchObject([
    { path, size: 10 },
    { path: "mounts/docs/open/c.txt", size: 1 },
  ]);
  await world.admin.mounts.put({ name: "docs", type: "https", url });
  expect(await codeOf(agent.artifacts.list(query))).toBe("unacceptable");
});

test("a role reads only its own folders of a mount, and the source is asked for no other", async () => {
  const roles = {
    worker: { read: ["mounts/docs/open"], write: [] },
    outsider: { read: ["shared/"] },
  };
  const { world, source, agent } = await mounted("s3", { roles });
  const outsider = await world.agent("b", "outsider");
  for (const call of [
    () => agent.artifacts.text("mounts/docs/open-not/d.txt"),
    () => agent.artifacts.list({ prefix: "mounts/docs/" }),
    () => agent.artifacts.list({ prefix: "mounts/docs/open" }),
    () => outsider.artifacts.text(path),
  ])
    expect(await codeOf(call())).toBe("not_found");
  expect([source.got, (await outsider.mounts.list({})).items]).toEqual([[], []]);
  expect(await agent.artifacts.text(path)).toBe("0123456789");
  expect((await agent.artifacts.list({ prefix: "mounts/docs/open/" })).items).toHaveLength(2);
});

test("only a tenant key declares a mount, a bad one is refused, and a deleted one is gone", async () => {
  const { world, agent } = await mounted("s3");
  const { mounts } = world.admin;
  const terms = { name: "other", type: "s3", url };
  const lead = await world.agent("lead", "coordinator");
  expect(await codeOf(lead.mounts.put(terms))).toBe("wrong_caller");
  for (const [field, change] of [
    ["url", { url: "http://files.example.com/" }],
    ["url", { url: `${url}?key=1` }],
    ["prefix", { prefix: "a/../b" }],
    ["credentials", { credentials: { accessKeyId: "id" } }],
    ["region", { type: "https", region: "eu-west-1" }],
  ])
    expect((await refusal(mounts.put({ ...terms, ...change }))).errors[0].field).toBe(field);
  await mounts.delete({ name: "docs" });
  expect(await codeOf(agent.artifacts.text(path))).toBe("not_found");
  expect((await world.dump()).mounts).toEqual([]);
});

test("a mount whose credentials are under an earlier TOKEN_SECRET says to declare it again", async () => {
  const { world, agent } = await mounted("https");
  const query = "UPDATE mounts SET source = json_set(source, '$.credentials', ?)";
  await world.query(query, sealedEarlier("{}"));
  expect(await refusal(agent.artifacts.text(`artifact://mounts/docs/open/c.txt`))).toMatchObject({
    code: "wrong_state",
    detail: expect.stringContaining("declared again"),
  });
});

test("work for a partner reads a mount only once it is shareable", async () => {
  const { world } = await mounted("https");
  const declare = (shareable) =>
    world.admin.mounts.put({ name: "tariffs", type: "https", url, shareable });
  await partnerRun(world, "acme", planOf({ a: [] }));
  const { client } = await claim(await world.agent("quoter"));
  await declare(false);
  expect(await codeOf(client.artifacts.text("mounts/tariffs/open/c.txt"))).toBe("not_found");
  await declare(true);
  expect(await client.artifacts.text("mounts/tariffs/open/c.txt")).toBe("c");
});
