import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sharedworld } from "../e2e/server.ts";
import { withConsole } from "./console/browser.ts";

const { shared } = withConsole();

/** A page of an origin of its own, on this machine. */
async function foreignPage() {
  const site = createServer((_, response) => response.end("A customer's page"));
  await new Promise((listening) => site.listen(0, "127.0.0.1", listening));
  const origin = `http://127.0.0.1:${site.address().port}`;
  const page = await shared.browser.newPage();
  onTestFinished(() => page.close().then(() => site.close()));
  await page.goto(origin);
  return { page, origin };
}

async function run(...args) {
  const program = sharedworld([...args, "--data", shared.server.dataDir]);
  await program.exited;
  return program.stdout() + program.stderr();
}

test("a browser calls from an origin once it is named, and reads Retry-After", async () => {
  const { url, client } = shared.server;
  const { page, origin } = await foreignPage();
  const { key, world } = JSON.parse(await run("keys", "create", "--world", "default", "--json"));
  expect(world).toBe("default");
  const create = () =>
    page.evaluate(
      async ([url, key]) => {
        const reply = await fetch(`${url}/v1/worlds/default/tasks`, {
          method: "POST",
          headers: {
            authorization: `Bearer ${key}`,
            "content-type": "application/json",
            "idempotency-key": crypto.randomUUID(),
          },
          body: '{"title": "From a page"}',
        });
        return [reply.status, reply.headers.has("retry-after")];
      },
      [url, key],
    );
  expect(await create()).toEqual([403, false]);
  await run("origins", "set", origin);
  await run("worlds", "set-quotas", "default", "--per-month", '{"runs": 1}');
  expect([await create(), await create()]).toEqual([
    [201, false],
    [429, true],
  ]);
  expect((await client.tasks.list()).items).toHaveLength(1);
  expect(await run("tasks", "create", "--title", "More")).toContain("quota perMonth.runs is 1");
  expect(await run("worlds", "usage")).toMatch(/PERIOD +RUNS +TASKS.*\n[\d-]+ +1 +1 /);
});

test("the local server's secret is rotated as the docs say", async () => {
  const { server } = shared;
  const { client, dataDir } = server;
  const file = join(dataDir, "secrets.json");
  const { tokenSecret: previousTokenSecret, operatorToken } = JSON.parse(
    readFileSync(file, "utf8"),
  );
  const secrets = { tokenSecret: "another-secret-that-is-only-for-tests", operatorToken };
  const hook = { name: "h", url: `${server.url}/unused`, events: ["room.closed"] };
  const { secret } = await client.webhooks.put(hook);

  writeFileSync(file, JSON.stringify({ ...secrets, previousTokenSecret }));
  await server.restart();
  expect(await run("tenants", "reseal", "local")).toContain("state: done");
  const { renewed } = await client.tokens.renew({ previous: server.tenantKey });

  writeFileSync(file, JSON.stringify(secrets));
  await server.restart();
  await expect(client.worlds.get()).rejects.toMatchObject({ code: "token_invalid" });
  expect((await client.with({ token: renewed }).webhooks.put(hook)).secret).toBe(secret);
});
