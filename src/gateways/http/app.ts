import { Hono } from "hono";
import type { Bindings } from "../../kernel/bindings.ts";
import { refuse } from "../../kernel/refusal.ts";
import { secretsOf } from "../../kernel/secrets.ts";
import { quote } from "../../kernel/suggestions.ts";
import { SOCKET_PATH } from "../../protocol/calls.ts";
import { catalogue, operationNames } from "../../protocol/catalogue.ts";
import { takesTheRest } from "../../protocol/operation.ts";
import { CONSOLE_PATH } from "../../protocol/records/overviews.ts";
import { A2A_PATH } from "../../protocol/records/partners.ts";
import { CALLBACK_PATH } from "../../protocol/records/remotes.ts";
import { TRIGGER_PATH } from "../../protocol/records/stored-plans.ts";
import { takePush } from "../../service/remotes/callbacks.ts";
import { takeDelivery } from "../../service/triggers.ts";
import { serveConsole } from "./console.ts";
import { cors } from "./cors.ts";
import { serveSocket } from "./frames.ts";
import { nearestRoute } from "./nearest-route.ts";
import { openApi } from "./openapi.ts";
import { jsonReply, problemReply } from "./replies.ts";
import { bodyOf, bytesOf } from "./requests.ts";
import { serve } from "./routes.ts";
import { logVisit, problemFor } from "./visits.ts";

export const app = new Hono<{ Bindings: Bindings }>();

const routeOf = (path: string) =>
  path.replace(/\{(\w+)\}/g, (_, field) => `:${field}${takesTheRest(field) ? "{.+}" : ""}`);

app.use(logVisit);
app.use(async (context, next) => {
  await secretsOf(context.env);
  await next();
});

app.use("/v1/*", cors);

app.get("/healthz", () => jsonReply({ status: "ok" }));
app.get("/openapi.json", () => jsonReply(openApi()));
app.get("/", (context) => context.redirect(`${CONSOLE_PATH}/`));
app.get(`${CONSOLE_PATH}/*`, ({ req, env }) => serveConsole(req.raw, env));
// These are loaded on first use, as they would slow every cold start.
app.all(`${routeOf(A2A_PATH)}/*`, async (context) =>
  (await import("../a2a/endpoint.ts")).serveA2a(context),
);
app.all("/mcp", async (context) => (await import("../mcp/endpoint.ts")).serveMcp(context));

for (const name of operationNames) {
  app.on(catalogue[name].method, routeOf(catalogue[name].path), (context) => serve(name, context));
}

app.get(routeOf(SOCKET_PATH), serveSocket);

app.post(routeOf(TRIGGER_PATH), async ({ env, req }) => {
  const read = () => bytesOf(bodyOf(req.raw), "requestBytes");
  const answer = await takeDelivery(env, req.param("token") ?? "", req.raw.headers, read);
  return jsonReply(answer, answer.outcome === "started" ? 201 : 200);
});

app.all(routeOf(TRIGGER_PATH), () =>
  refuse("method_not_allowed", "A trigger's URL takes POST.", { allow: ["POST"] }),
);

app.post(routeOf(CALLBACK_PATH), async ({ env, req }) => {
  await takePush(env, req.param("token") ?? "");
  return new Response(null, { status: 204 });
});

const byPath = Map.groupBy(Object.values(catalogue), (operation) => operation.path);
for (const [path, operations] of byPath) {
  const allow = operations.map((operation) => operation.method);
  app.all(routeOf(path), () =>
    refuse("method_not_allowed", `${path} takes ${allow.join(" or ")}.`, { allow }),
  );
}

app.notFound((context) => {
  const meant = nearestRoute(context.req.path, [...byPath.keys()]);
  const fix = meant ? `did you mean ${quote(meant)}?` : "GET /openapi.json lists the routes.";
  refuse("no_such_route", `There is no such route; ${fix}`);
});

app.onError((error, { req }) => problemReply(problemFor(req.raw, error, "A request")));
