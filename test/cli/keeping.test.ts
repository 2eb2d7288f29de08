import { expect, test } from "vitest";
import { useWorlds } from "./world.ts";

const newWorld = useWorlds();
const SECRET = "Qz7vK9w2Xj4pLm8R";

test("a secret is erased from standard input, and never from a flag", async () => {
  const { client, start, output } = await newWorld();
  await client.artifacts.put({ path: "shared/notes.md", body: `Try ${SECRET}.` });

  const careless = start(["erasures", "create", "--secret", SECRET]);
  expect(await careless.exited).not.toBe(0);
  expect(careless.stderr()).toContain("@FILE or @-");

  const begun = await output(["erasures", "create", "--secret", "@-"], { input: `${SECRET}\n` });
  const [id = ""] = /er_\w+/.exec(begun) ?? [];
  expect(await output(["erasures", "get", id, "--wait", "60s"])).toMatch(/state: done.*files: 1/s);
  expect(await client.artifacts.text("shared/notes.md")).toBe("Try erased1-xxxxxxxx.");
  expect((await client.erasures.list()).items).toHaveLength(1);
});

test("retention is set, and the size read, by command", async () => {
  const { output } = await newWorld();
  await output(["worlds", "update", "--retention", '{"after": "30d"}']);
  expect(await output(["worlds", "size"])).toMatch(/state: ok.*full at 8192 MB.*nextMoveAt: \d/s);
});
