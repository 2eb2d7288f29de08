import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, test } from "vitest";
import { claim, fetchService, newWorld, URL as ORIGIN, planOf, range } from "../harness.ts";
import { partnerRun } from "../world/visibility/partners.ts";

const MODERN = { versionNegotiation: { mode: { pin: "2026-07-28" } } };

async function connect(token, options = {}, query = "") {
  const client = new Client({ name: "test", version: "1" }, options);
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  const url = new URL(`${ORIGIN}/mcp${query}`);
  await client.connect(
    new StreamableHTTPClientTransport(url, { fetch: fetchService, requestInit }),
  );
  const use = async (name, args = {}) => {
    const { content, ...rest } = await client.callTool({ name, arguments: args });
    return { text: content[0].text, ...rest };
  };
  return { client, use };
}

const attemptIn = ({ text }) => /as attempt (\w+)/.exec(text)[1];

const post = (headers, path = "/mcp") =>
  fetchService(ORIGIN + path, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }),
  });

test.each([
  ["2025-11-25", {}],
  ["2026-07-28", MODERN],
])("the official client works a run from claim to acceptance, at %s", async (revision, options) => {
  const world = await newWorld();
  const contract = { artifacts: ["shared/说明 1.md"], review: true };
  const run = await world.admin.runs.create(planOf({ notes: { contract } }));
  const ann = await connect((await world.agent("ann")).token, options);
  const vera = await connect((await world.agent("vera", "verifier")).token, options);
  expect(ann.client.getNegotiatedProtocolVersion()).toBe(revision);
  expect((await ann.client.listTools()).tools.map(({ name }) => name)).toContain("claim_task");

  const attempt = attemptIn(await ann.use("claim_task"));
  const refused = await ann.use("submit_result", { attempt, summary: "Done." });
  expect(refused.isError).toBe(true);
  expect(refused).not.toHaveProperty("structuredContent");
  await ann.use("write_file", { attempt, path: "shared/说明 1.md", content: "All is well.\n" });
  expect((await ann.use("submit_result", { attempt, summary: "Done." })).text).toMatch(/verifying/);

  const review = attemptIn(await vera.use("claim_task"));
  const [{ uri }] = (await vera.client.listResources()).resources;
  expect((await vera.client.readResource({ uri })).contents[0].text).toBe("All is well.\n");
  await vera.use("submit_result", { attempt: review, summary: "It holds.", verdict: "approve" });
  expect((await world.admin.runs.get({ id: run.id })).state).toBe("completed");
});

test("resources are paged, may be binary, and are only what the caller may read (G10)", async () => {
  const world = await newWorld();
  const put = (path, body, scope) => world.admin.artifacts.put({ path, body, scope });
  await Promise.all(range(100).map((n) => put(`shared/${n}.txt`, "a\nb\nc\n")));
  await put("shared/blob", new Uint8Array([255, 0]));
  await put("shared/hidden.md", "Hidden.", "role:verifier");
  const { client } = await connect((await world.agent("ann")).token, MODERN);
  const read = async (uri) => (await client.readResource({ uri })).contents[0];
  expect((await client.listResources()).resources).toHaveLength(101);
  expect(await read("artifact://shared/blob")).toMatchObject({ blob: "/wA=" });
  expect(await read("artifact://shared/1.txt@1#L2")).toMatchObject({ text: "b\n" });
  for (const uri of ["artifact://shared/hidden.md", "file:///shared/1.txt"])
    await expect(read(uri)).rejects.toMatchObject({ code: -32602, data: { uri } });
});

test("a member that holds two tasks still has resources", async () => {
  const world = await newWorld();
  await world.admin.artifacts.put({ path: "shared/a.md", body: "A." });
  await world.admin.runs.create(planOf({ a: [], b: [] }));
  const { client, use } = await connect((await world.agent("ann")).token);
  for (const _ of range(2)) await use("claim_task");
  expect((await client.listResources()).resources).toHaveLength(1);
});

test("a member's token has only the shareable resources while it holds a partner's task", async () => {
  const world = await newWorld();
  for (const scope of ["world", "shareable"])
    await world.admin.artifacts.put({ path: `shared/${scope}.md`, body: "A.", scope });
  await partnerRun(world, "acme", planOf({ a: [] }));
  const { id } = await world.admin.tasks.create({ title: "Ours" });
  const { client, use } = await connect((await world.agent("ann")).token);
  await use("claim_task");
  expect((await client.listResources()).resources).toMatchObject([{ name: "shared/shareable.md" }]);
  await use("claim_task", { task: id });
  await expect(client.readResource({ uri: "artifact://shared/world.md" })).rejects.toThrow(
    "outside partner",
  );
});

test("an attempt's token implies its attempt, and tools can be left out", async () => {
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "A" });
  const { token, release } = await claim(await world.agent("ann"));
  const { client, use } = await connect(token, {}, "?omit=submit_result");
  expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain("submit_result");
  expect((await use("submit_result", { summary: "Done." })).isError).toBe(true);
  expect(await world.stateOf(id)).toBe("running");
  await release();
  expect((await use("get_brief")).text).toMatch(/has ended[\s\S]*Do no more/);
});

test("a request with no token gets a Bearer challenge, and there is no OAuth to discover", async () => {
  const response = await post({});
  expect(response.status).toBe(401);
  expect(response.headers.get("www-authenticate")).toMatch(/^Bearer /);
  expect((await response.json()).detail).toContain("Authorization: Bearer TOKEN");
  for (const name of ["oauth-protected-resource", "oauth-authorization-server"])
    for (const tail of ["", "/mcp"])
      expect((await fetchService(`${ORIGIN}/.well-known/${name}${tail}`)).status).toBe(404);
});

test("a tenant key, a revoked token, another origin and an unknown tool to omit are refused", async () => {
  const world = await newWorld();
  const authorization = `Bearer ${(await world.agent("ann")).token}`;
  const codeOf = async (...request) => (await (await post(...request)).json()).code;
  expect((await post({ authorization, origin: ORIGIN })).status).toBe(200);
  expect(await codeOf({ authorization: `Bearer ${world.tenant.key}` })).toBe("wrong_caller");
  expect(await codeOf({ authorization, origin: "https://other.example" })).toBe("not_permitted");
  expect(await codeOf({ authorization }, "/mcp?omit=sumbit")).toBe("invalid_input");
  await world.admin.agents.revoke({ agent: "ann" });
  expect(await codeOf({ authorization })).toBe("token_revoked");
});

test("an unknown tool is a protocol error that names the nearest one", async () => {
  const { use } = await connect((await (await newWorld()).agent("ann")).token);
  await expect(use("claim_tasks")).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining('did you mean "claim_task"'),
  });
});
