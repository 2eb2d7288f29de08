import { runInDurableObject } from "cloudflare:test";
import { expect, test } from "vitest";
import { factsOf } from "../../src/kernel/logging.ts";
import { published } from "../a2a.ts";
import { fetchService, newWorld, planOf, URL } from "../harness.ts";
import { logLines } from "../logs.ts";

const TRACE = "0af7651916cd43dd8448eb211c80319c";

test("every reply has an id of its own, which a problem repeats", async () => {
  const world = await newWorld();
  const replies = [
    await fetchService(`${URL}/healthz`),
    await fetchService(`${URL}/console/`),
    await world.http("GET", "/tasks", { headers: { "request-id": "req_mine" } }),
    await world.http("GET", "/tasks/t_absent"),
    await world.http("GET", "/tasks", { token: "wrong" }),
    await fetchService(`${URL}/nowhere`),
  ];
  const ids = replies.map((reply) => reply.headers.get("request-id"));
  expect(new Set(ids.filter((id) => /^req_\w{12}$/.test(id))).size).toBe(replies.length);
  for (const reply of replies.slice(3))
    expect((await reply.json()).requestId).toBe(reply.headers.get("request-id"));
});

test.each([
  [undefined, []],
  ["warn", [404]],
  ["info", [200, 404]],
  ["loud", []],
])("at the level %s, the requests that are logged are %j", async (level, statuses) => {
  const world = await newWorld();
  const lines = logLines(level);
  expect((await world.http("GET", "/tasks")).status).toBe(200);
  await world.http("GET", "/tasks/t_absent");
  expect(lines("request").map(({ status }) => status)).toEqual(statuses);
  expect(lines("setting.ignored")).toHaveLength(level === "loud" ? 1 : 0);
});

test("a request's line says who did what, by ids", async () => {
  const world = await newWorld();
  const { id, token } = await world.agent("ann");
  const lines = logLines("info");
  const headers = { traceparent: `00-${TRACE}-b7ad6b7169203331-01` };
  const reply = await world.http("GET", "/tasks/t_absent", { token, headers });
  expect(lines()).toEqual([
    {
      ...{ time: expect.any(String), level: "warn", event: "request" },
      ...{ requestId: reply.headers.get("request-id"), traceId: TRACE, operation: "tasks.get" },
      ...{ caller: "member", tenant: world.tenant.id, world: world.id, member: id },
      ...{ method: "GET", route: "/v1/worlds/:world/tasks/:id" },
      ...{ status: 404, code: "not_found", ms: expect.any(Number) },
    },
  ]);
});

test("no line holds a token, a ticket, a signed address, a query or a user's text", async () => {
  const { world, partner } = await published();
  const { admin } = world;
  await admin.plans.put({ name: "p", ...planOf({ a: [] }) });
  const trigger = await admin.triggers.put({ name: "t", plan: "p", signature: "none" });
  const { ticket } = await admin.tickets.create({});
  const lines = logLines("info");
  const headers = { "idempotency-key": "private", traceparent: "private" };
  await fetchService(trigger.url, { method: "POST", headers });
  await fetchService(`${URL}/v1/worlds/main/events?ticket=${ticket}`);
  await world.http("GET", "/search?query=private");
  await world.http("PUT", "/artifacts/shared/private.md", { body: "private" });
  await world.http("POST", "/tasks", { body: { private: "private" }, headers });
  await fetchService(`${URL}/private/${world.tenant.key}`);
  await partner.http("GET", `files/${partner.token}`);
  await partner.rpc("private");

  expect(lines().map(({ status }) => status)).toEqual([201, 200, 200, 201, 400, 404, 404, 200]);
  expect(lines().at(-1)).toMatchObject({ level: "warn", code: "method_not_found" });
  expect(JSON.stringify(lines())).not.toMatch(new RegExp(`sw_|private|main|${world.tenant.name}`));
});

test("a failure inside a world is logged under its request's id, without the data that it met", async () => {
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "x" });
  await runInDurableObject(world.stub, (_, { storage }) => {
    storage.sql.exec("UPDATE runs SET metadata = 'private words'");
  });
  const lines = logLines();
  const { requestId, code } = await (await world.http("GET", `/runs/${id}`)).json();
  expect(code).toBe("internal_error");
  expect(lines()).toMatchObject([
    {
      event: "failure",
      requestId,
      during: "runs.get",
      within: world.tenant.id,
      error: "SyntaxError",
    },
    { event: "request", requestId, level: "error", status: 500 },
  ]);
  expect(lines()[0].stack.join()).toContain("runView");
  expect(JSON.stringify(lines())).not.toContain("private");
});

test.each([
  ["t_1 cannot go from ready to completed.", "t_1 cannot go from ready to completed."],
  ["no such table: world: SQLITE_ERROR", "no such table: world: SQLITE_ERROR"],
  ["Invalid URL: private", "Invalid URL …"],
  ["Cannot load https://example.com/private", "Cannot load …"],
  ['Unexpected "private"\n    at private', "Unexpected …"],
  [`The key ${"k".repeat(40)} is wrong`, "The key … is wrong"],
])("the message %j is logged as %j", (message, logged) => {
  const facts = factsOf(new Error(message));
  expect(facts.message).toBe(logged);
  expect(facts.stack.join()).not.toContain("private");
});
