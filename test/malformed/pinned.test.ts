import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { fetchService, newWorld, refusal } from "../harness.ts";

const proto = (value) => ({ ["__proto__"]: value });
/** NFC makes two characters of this one. */
const growing = (length) => "\u0958".repeat(length);
const tasks = [{ key: "one", title: "x" }];

test.each([
  ["tasks.create", { title: "x", budget: proto(5) }, "budget.__proto__ is a name that cannot"],
  ["plans.put", { name: "a", tasks, inputs: proto("json") }, "inputs.__proto__ is a name"],
  ["triggers.put", { name: "a", plan: "a", when: proto(1) }, "when.__proto__ is a name"],
  [
    "tasks.create",
    { title: "x", contract: { output: { properties: proto(false) } } },
    "properties.__proto__ is a name",
  ],
  [
    "pools.create",
    { name: "a", roles: ["a"], skills: [growing(limits.nameChars)] },
    "skills[0] is over the limit",
  ],
  ["state.set", { key: growing(limits.keyChars), value: 1 }, "key is over the limit"],
  ["artifacts.put", { path: `shared/${growing(300)}`, body: "a" }, "path is over the limit"],
  [
    "findings.create",
    { statement: "a", validFrom: "0000-01-01T00:00:00+23:59" },
    "not before the year 0",
  ],
])("%s refuses what it would lose, or could not give back (%#)", async (name, input, words) => {
  const { admin } = await newWorld();
  const [subject, verb] = name.split(".");
  expect((await refusal(admin[subject][verb](input))).detail).toContain(words);
});

test("a trigger's delivery that is not UTF-8 starts nothing", async () => {
  const { admin } = await newWorld();
  await admin.plans.put({ name: "a", tasks });
  const { url } = await admin.triggers.put({ name: "a", plan: "a", signature: "none" });
  const body = new Blob(['{"a":"', Uint8Array.of(0xff), '"}']);
  const response = await fetchService(url, {
    method: "POST",
    headers: { "idempotency-key": "1" },
    body,
  });
  expect((await response.json()).code).toBe("malformed_request");
  expect((await admin.runs.list()).items).toEqual([]);
});

test("a stray Attempt header gets no refusal for a change that was made (G1)", async () => {
  const { admin, http } = await newWorld();
  await admin.templates.put({ name: "a", goal: "Followed" });
  const headers = { attempt: "none" };
  const response = await http("PUT", "/template", { body: { name: "a" }, headers });
  expect(await response.json()).toMatchObject({ goal: "Followed" });
});
