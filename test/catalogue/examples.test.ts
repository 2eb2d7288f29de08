import { expect, test } from "vitest";
import { examplesFor } from "./examples.ts";
import { request } from "./requests.ts";
import { newScene } from "./scene.ts";

test("every operation has an example that succeeds", async () => {
  const failures = [];
  for (const example of await examplesFor(await newScene())) {
    const response = await request(example);
    const text = new TextDecoder().decode(await response.arrayBuffer());
    if (!response.ok) failures.push(`${example.name}: ${JSON.parse(text).detail}`);
  }
  expect(failures).toEqual([]);
});
