import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { codeOf, fetchService, newWorld, URL } from "../harness.ts";

const APP = "https://app.example.com";

const from = (origin, token, route, init = {}) =>
  fetchService(URL + route, { ...init, headers: { origin, authorization: `Bearer ${token}` } });
const TASK = { method: "POST", body: '{"title": "From a page"}' };

test("a preflight passes for anyone, and the request acts only for an origin that its tenant named", async () => {
  const [world, other] = [await newWorld(), await newWorld()];
  const set = await world.admin.origins.set({ origins: ["HTTPS://App.example.com:443/"] });
  expect([set, await world.admin.origins.get()]).toEqual([{ origins: [APP] }, set]);
  const route = "/v1/worlds/main/tasks";
  const preflight = await fetchService(URL + route, {
    method: "OPTIONS",
    headers: { origin: APP },
  });
  expect(preflight.status).toBe(204);
  expect(preflight.headers.get("access-control-allow-headers")).toContain("authorization");

  const made = await from(APP, world.tenant.key, route, TASK);
  expect([made.status, made.headers.get("access-control-allow-origin")]).toEqual([201, APP]);
  const { token } = await world.agent("a");
  const { ticket } = await world.admin.tickets.create();
  const events = `/v1/worlds/main/events?ticket=${ticket}`;
  const refused = await Promise.all([
    from("https://elsewhere.example", world.tenant.key, route, TASK),
    from("https://elsewhere.example", world.tenant.key, "/v1/keys"),
    from("https://elsewhere.example", "", events),
    from("null", token, route),
    from(APP, other.tenant.key, route, TASK),
    from(APP, env.OPERATOR_TOKEN, "/v1/tenants", { method: "POST", body: '{"name": "x"}' }),
    fetchService(URL + route, {
      ...TASK,
      headers: { origin: APP, upgrade: "websocket", authorization: `Bearer ${other.tenant.key}` },
    }),
  ]);
  for (const reply of refused) expect((await reply.json()).code).toBe("origin_not_allowed");
  expect((await world.admin.tasks.list()).items).toHaveLength(1);
  expect((await other.admin.tasks.list()).items).toEqual([]);

  for (const [holder, path] of [
    [token, route],
    [world.tenant.key, "/v1/keys"],
    ["", events],
  ])
    expect((await from(APP, holder, path)).status).toBe(200);
  expect((await from(URL, other.tenant.key, route)).status).toBe(200);
  await world.admin.origins.set({ origins: [] });
  expect((await from(APP, token, route)).status).toBe(403);
});

test("a page can read refusals, and an artifact's headers", async () => {
  const world = await newWorld();
  await world.admin.origins.set({ origins: [APP] });
  await world.admin.artifacts.put({ path: "shared/a.txt", body: "text" });
  const file = "/v1/worlds/main/artifacts/shared/a.txt";
  const replies = [await from(APP, world.tenant.key, file), await from(APP, "wrong", file)];
  expect(replies.map(({ status }) => status)).toEqual([200, 401]);
  expect(await replies[0].text()).toBe("text");
  for (const { headers } of replies) {
    expect(headers.get("access-control-allow-origin")).toBe(APP);
    expect(headers.get("access-control-expose-headers")).toBe("*");
  }
  for (const origin of ["*", "https://*.example.com", "https://example.com/app"])
    expect(await codeOf(world.admin.origins.set({ origins: [origin] }))).toBe("invalid_input");
});
