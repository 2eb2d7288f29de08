import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { kebabCase } from "../../src/cli/flags.ts";
import { createProgram } from "../../src/cli/program.ts";
import { operationNames } from "../../src/protocol/catalogue.ts";
import { useWorlds } from "./world.ts";

const newWorld = useWorlds();

const words = (line: string) => line.split(" ");

test("every operation in the catalogue is a command", () => {
  const commands = createProgram().commands.flatMap((group) =>
    group.commands.map((verb) => `${group.name()}.${verb.name()}`),
  );
  expect(commands).toEqual(expect.arrayContaining(operationNames.map(kebabCase)));
});

test("no command has two flags of one name", () => {
  for (const verb of createProgram().commands.flatMap((group) => group.commands)) {
    const flags = verb.options.map((option) => option.long);
    expect(flags).toEqual([...new Set(flags)]);
  }
});

test("a task can be done by hand, with flags of every type", async () => {
  const world = await newWorld();
  const call = async (line: string) => JSON.parse(await world.output(words(`${line} --json`)));
  writeFileSync(join(world.folder, "input.yaml"), "n: 1");
  await call("agents create --name ada --role worker --skills a --skills b");
  expect(await world.output(words("me --as ada"))).toMatch(/name: ada.*skills:\n {2}- a\n {2}- b/s);

  const task = await call("tasks create --title 007 --priority -2 --input @input.yaml");
  expect(task).toMatchObject({ title: "007", priority: -2, input: { n: 1 } });
  const { attempt } = await call(`--as ada claims create --task ${task.id}`);
  const failed = await call(`attempts fail ${attempt.id} --as ada --reason no --no-retry`);
  expect(failed).toMatchObject({ state: "failed", stopReason: "gave_up" });
});

test("--from gives the input, flags override it, and an idempotency key repeats it", async () => {
  const world = await newWorld();
  const args = words("tasks create --from - --title Flag --idempotency-key k --json");
  const create = () => world.output(args, { input: "key: 1.10\ntitle: File" });
  const first = await create();
  expect(JSON.parse(first)).toMatchObject({ key: "1.10", title: "Flag" });
  expect(await create()).toBe(first);
});

test("lists are tables, and --all reads every page", async () => {
  const world = await newWorld();
  await world.plan(...["a", "b", "c"].map((key) => ({ key, title: `Do\x07 ${key}` })));
  const table = await world.output(words("tasks list --limit 2 --all"));
  expect(table).toMatch(/^ID +KEY +STATE .*\n(.* ready .*Do\\u0007 [abc]\n){3}$/);
});

test("operator operations use the operator's local token", async () => {
  const world = await newWorld();
  expect(await world.output(words("tenants create --name acme"))).toMatch(/name: acme/);
});

test("a refusal exits with 2, and with --json is printed as the problem", async () => {
  const command = (await newWorld()).start(words("tasks get nothing --json"));
  expect(await command.exited).toBe(2);
  expect(JSON.parse(command.stdout())).toMatchObject({ code: "not_found", status: 404 });
  expect(command.stderr()).toMatch(/^error: .*\n$/);
  expect(command.stderr()).not.toContain("The world asked for");
});

test("artifacts go up and come down byte for byte, by version, range and line", async () => {
  const world = await newWorld();
  const bytes = randomBytes(300_000);
  writeFileSync(join(world.folder, "in"), bytes);
  await world.output(words("artifacts put shared/x in"));
  await world.output(words("artifacts put shared/x -"), { input: "one\ntwo\nthree\n" });

  await world.output(words("artifacts get shared/x --version 1 -o out"));
  expect(readFileSync(join(world.folder, "out")).equals(bytes)).toBe(true);
  expect(await world.output(words("artifacts get shared/x --range 4-6"))).toBe("two");
  expect(await world.output(words("artifacts get artifact://shared/x@2#L2"))).toBe("two\n");
  const past = world.start(words("artifacts get artifact://shared/x#L4-L9 -o out"));
  expect([await past.exited, past.stderr()]).toEqual([
    2,
    "error: There is no line 4 in shared/x, which has 3 lines.\n",
  ]);
  expect(readFileSync(join(world.folder, "out"))).toHaveLength(bytes.length);

  const cut = world.start(words("artifacts get shared/x@1"));
  cut.child.stdout.destroy();
  expect([await cut.exited, cut.stderr()]).toEqual([0, ""]);
});

test("events are JSON Lines with --json, and resume from a cursor", async () => {
  const world = await newWorld();
  await world.plan({ key: "a", title: "A" }, { key: "b", title: "B" });
  const args = words("events --json --types task.created");
  const lines = (await world.output(args)).trim().split("\n");
  const { cursor } = JSON.parse(lines.at(-2) ?? "");
  expect(await world.output([...args, "--cursor", cursor])).toBe(`${lines.at(-1)}\n`);
});

test("local credentials never go to another service, and a dead one is reported soon", async () => {
  const world = await newWorld();
  let requests = 0;
  const other = createServer((_, response) => response.end(String(++requests)));
  await once(other.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(other.address() as AddressInfo).port}`;
  const tokenless = world.start(["status", "--url", url]);
  expect([await tokenless.exited, requests]).toEqual([2, 0]);

  await once(other.close(), "close");
  const began = Date.now();
  const worker = world.start(["work", "--url", url, "--token", "hush", "--", "true"]);
  expect(await worker.exited).toBe(5);
  expect(Date.now() - began).toBeLessThan(15_000);
  expect(worker.stderr()).toMatch(/^error: .*sharedworld serve.*\n$/);
  expect(worker.stderr()).not.toContain("hush");
});

test.each([
  [
    'tasks create --title x --input {"id":1234567890123456789}',
    /--input: .*789\. Put it in quotes/,
  ],
  ["cancel r", /Did you mean .*tasks cancel.*\?/],
  ["runs cancel r", /Did you mean .*tasks cancel.*\?/],
  ["status --world typo", /"typo", from --world\.$/m],
  ["tasks get t", /"gone", from SHAREDWORLD_WORLD\.$/m],
])("`%s` is refused with the fix", async (line, fix) => {
  const command = (await newWorld()).start(words(line), { env: { SHAREDWORLD_WORLD: "gone" } });
  expect([await command.exited, command.stderr()]).toEqual([2, expect.stringMatching(fix)]);
});

test("a prefix may be an argument, and localhost is the local server", async () => {
  const world = await newWorld();
  for (const path of ["shared/a/1", "shared/b/2"]) {
    await world.client.artifacts.put({ path, body: "x" });
  }
  const url = world.server.url.replace("127.0.0.1", "localhost");
  const page = await world.output(words(`artifacts list shared/a/ --url ${url} --json`));
  expect(JSON.parse(page).items).toMatchObject([{ path: "shared/a/1" }]);
});
