import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { freshCopy, USER_PATH } from "../e2e/checkout.ts";
import { descendants, survivors } from "../e2e/processes.ts";
import { outputOf, ROOT, start, tempFolder } from "../e2e/programs.ts";
import { SERVING } from "../e2e/server.ts";

const EXAMPLE = "node_modules/sharedworld/examples/quickstart";

const CONSUMER = `
import { createClient, everyItem, type Run } from "sharedworld";

const client = createClient({ url: "http://127.0.0.1:8787", token: "token" });
export const run: Promise<Run> = client.run({ tasks: [{ key: "a", title: "A" }] });
// @ts-expect-error A task needs a title.
client.tasks.create({ key: "a" });
// @ts-expect-error A state is not a number.
export const state: number = (await run).state;

for await (const event of everyItem(client.events.list, { limit: 5 })) {
  // @ts-expect-error The item is inferred, and its seq is a number.
  event.seq satisfies string;
}
for await (const task of everyItem(client.tasks.list, { run: "r" })) task.title satisfies string;
`;

const IMPORTER = `
import { readFileSync } from "node:fs";
import { createClient } from "sharedworld";

const { url, tenantKey } = JSON.parse(readFileSync(".sharedworld/credentials.json", "utf8"));
console.log(await createClient({ url, token: tenantKey }).artifacts.text("shared/report.md"));
`;

const asUser = (cwd: string, command: string, ...args: string[]) =>
  start(command, args, { cwd, env: { PATH: USER_PATH } });

const sources = {
  async "npm pack"() {
    const destination = tempFolder();
    await outputOf(asUser(await freshCopy(), "npm", "pack", "--pack-destination", destination));
    return join(destination, ...readdirSync(destination));
  },
  async "a local git URL"() {
    const repository = await freshCopy();
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    for (const args of [["init"], ["add", "."], [...identity, "commit", "-m", "Copy"]]) {
      await outputOf(asUser(repository, "git", ...args));
    }
    return `git+file://${repository}`;
  },
};

describe.each(Object.entries(sources))("installed from %s", (_name, source) => {
  const project = tempFolder();
  const sharedworld = (...args: string[]) => asUser(project, "npx", "--no", "sharedworld", ...args);

  beforeAll(async () => {
    await outputOf(asUser(project, "npm", "install", "--prefix", project, await source()));
  });

  test("it serves the console, runs a plan, and keeps its data outside node_modules", async () => {
    const server = sharedworld("serve", "--port", "0");
    try {
      await server.waitFor(SERVING);
      const [link = ""] = await server.waitFor(/http\S+#ticket=\S+/);
      const page = await (await fetch(link)).text();
      const files = page.match(/\/console\/\w+\.\w+/g) ?? [];
      const replies = await Promise.all(files.map((file) => fetch(new URL(file, link))));
      expect(
        replies.map(({ headers }) => headers.get("content-type")?.split(";")[0]).sort(),
      ).toEqual(["image/svg+xml", "text/css", "text/javascript"]);

      const run = sharedworld("run", `${EXAMPLE}/plan.yaml`);
      await run.waitFor(/^Run /);
      const worker = ["node", `${EXAMPLE}/worker.mjs`];
      await outputOf(sharedworld("work", "--exit-when-idle", "1s", "--", ...worker));
      expect(await outputOf(run)).toContain("17 words in all");
      expect(existsSync(join(project, ".sharedworld", "storage"))).toBe(true);

      writeFileSync(join(project, "importer.mjs"), IMPORTER);
      expect(await outputOf(asUser(project, "node", "importer.mjs"))).toContain("fox: 9 words");
    } finally {
      const family = descendants(server.child.pid);
      server.child.kill("SIGTERM");
      await expect.poll(() => survivors(family), { timeout: 30_000 }).toEqual([]);
    }
  });

  test("its types check a consumer", async () => {
    writeFileSync(join(project, "consumer.mts"), CONSUMER);
    const tsc = join(ROOT, "node_modules", ".bin", "tsc");
    const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
    expect(await outputOf(asUser(project, tsc, ...flags, "consumer.mts"))).toBe("");
  });
});
