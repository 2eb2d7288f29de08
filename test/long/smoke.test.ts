import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { readable } from "../../src/cli/local/log-lines.ts";
import { ROOT, start } from "../e2e/programs.ts";
import {
  readCredentials,
  SERVING,
  type Server,
  sharedworld,
  startServer,
  tempFolder,
} from "../e2e/server.ts";

let server: Server;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

async function smoke(args: string[], { url, operatorToken } = server) {
  const env = { SHAREDWORLD_URL: url, SHAREDWORLD_TOKEN: operatorToken };
  const program = sharedworld(["smoke", "--json", ...args], { env });
  const code = await program.exited;
  const { checks } = JSON.parse(program.stdout());
  const failed = checks.filter(({ status }) => status === "failed");
  return { code, checks, failed, names: checks.map(({ check }) => check) };
}

const tenantOf = ({ checks }) => /smoke-\w+/.exec(checks[2].detail)[0];
const operator = () => server.client.with({ token: server.operatorToken });

test("it passes on the local server, which logs nothing, and its tenant is gone", async () => {
  const result = await smoke([]);
  expect(result).toMatchObject({ code: 0, failed: [] });
  expect(result.names.join()).toBe("service,console,tenant,world,task,alarm,socket,clean-up");
  await expect(operator().tenants.issueKey({ name: tenantOf(result) })).rejects.toThrow(
    "was deleted",
  );
  expect(server.program.stderr()).toBe("");
});

test("--keep leaves its tenant", async () => {
  const { key } = await operator().tenants.issueKey({ name: tenantOf(await smoke(["--keep"])) });
  const { items } = await server.client.with({ token: key, world: "smoke" }).tasks.list({});
  expect(items).toMatchObject([{ state: "completed" }]);
});

test.each([
  [["--token", "wrong"], "OPERATOR_TOKEN"],
  [["--jurisdiction", "eu"], "ARTIFACTS_EU"],
])("with %j it says what to put right", async (args, advice) => {
  expect(await smoke(args)).toMatchObject({
    code: 1,
    failed: [{ check: "tenant", detail: expect.stringContaining(advice) }],
  });
});

test("it tells another site from the service, and both from nothing", async () => {
  const site = createServer((_, reply) => reply.end("Sign in")).listen(0, "127.0.0.1");
  await once(site, "listening");
  const elsewhere = { ...server, url: `http://127.0.0.1:${site.address().port}` };
  expect((await smoke([], elsewhere)).failed[0].detail).toContain("not a sharedworld service");
  await once(site.close(), "close");
  expect((await smoke([], elsewhere)).failed[0].detail).toContain("No answer");
});

test("with a broken bucket it names the failure in the log, and goes on", async () => {
  const data = join(tempFolder(), "data");
  const serving = sharedworld(["serve", "--port", "0", "--data", data, "--log-level", "info"]);
  onTestFinished(() => void serving.child.kill());
  await serving.waitFor(SERVING);
  const blobs = join(data, "storage", "r2", "sharedworld-artifacts");
  rmSync(blobs, { recursive: true, force: true });
  writeFileSync(blobs, "");

  const { failed, names } = await smoke(["--keep"], readCredentials(data));
  expect(failed).toMatchObject([{ check: "task" }]);
  expect(names).toContain("socket");
  const [id] = /req_\w+/.exec(failed[0].detail);
  await serving.waitFor(new RegExp(`"event":"request","requestId":"${id}".*"status":500`));
  expect(serving.stderr()).toMatch(new RegExp(`"event":"failure".*${id}`));
  expect(serving.stderr()).not.toContain("sw_");
});

test("TRACEPARENT goes from the command that starts a run to the one that does its task", async () => {
  const TRACEPARENT = `00-${"1".repeat(32)}-${"2".repeat(16)}-01`;
  const create = (env) => sharedworld(["tasks", "create", "--title", "x"], { env }).exited;
  await create({ ...server.env, TRACEPARENT, TRACESTATE: "a=1" });
  await create(server.env);
  const echo = ["sh", "-c", 'echo "in $TRACEPARENT $TRACESTATE."'];
  const env = { ...server.env, TRACEPARENT: TRACEPARENT.replaceAll("1", "3") };
  await sharedworld(["work", "--exit-when-idle", "1s", "--", ...echo], { env }).exited;
  const { items } = await server.client.tasks.list({});
  const tasks = await Promise.all(items.map(({ id }) => server.client.tasks.get({ id })));
  expect(tasks.map(({ result }) => result.summary).sort()).toEqual([
    "in  .",
    `in ${TRACEPARENT} a=1.`,
  ]);
});

test("on a terminal a line is laid out for reading, and workerd's own are left alone", () => {
  const line = {
    time: "T",
    level: "error",
    event: "failure",
    during: "A commit",
    stack: ["f (a.js:1)"],
  };
  expect(readable(JSON.stringify(line))).toBe(
    'T error failure during="A commit"\n    at f (a.js:1)',
  );
  expect(readable("workerd/io: a warning")).toBe("workerd/io: a warning");
});

test("the cost script counts what each call uses", async () => {
  const program = start(process.execPath, [join(ROOT, "scripts/cost/main.js"), "1"]);
  expect(await program.exited).toBe(0);
  expect(program.stdout()).toMatch(/Read the artifact \| 1 \| 1 \| [1-9]\d* \| 0 \| 0 \| 1 \|/);
  expect(program.stdout()).toMatch(/Create a task \| 1 \| 1 \| [1-9]\d* \| [1-9]/);
});
