import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { claim, codeOf, newWorld, planOf, range, refusal } from "../harness.ts";

const key = "build/current";

async function team() {
  const world = await newWorld();
  return { world, ann: await world.agent("ann"), bob: await world.agent("bob") };
}

const keysOf = async (reader, filter) =>
  (await reader.state.list(filter)).items.map((one) => one.key);

test("two agents read one entry and both write: one wins, and the other gets the current value and succeeds on its next try", async () => {
  const { world, ann, bob } = await team();
  await world.admin.state.set({ key, value: [] });
  const add = (agent, name, { value, version }) =>
    agent.state.set({ key, value: [...value, name], expectedVersion: version });
  const [byAnn, byBob] = [await ann.state.get({ key }), await bob.state.get({ key })];

  await add(ann, "ann", byAnn);
  const conflict = await refusal(add(bob, "bob", byBob));
  expect(conflict).toMatchObject({
    code: "version_conflict",
    currentVersion: 2,
    current: { value: ["ann"], updatedBy: { name: "ann" } },
  });
  expect(await add(bob, "bob", conflict.current)).toMatchObject({
    value: ["ann", "bob"],
    version: 3,
  });
});

test("of many who create one entry at once, one does (G8)", async () => {
  const { ann } = await team();
  const outcomes = await Promise.allSettled(range(8).map((value) => ann.state.set({ key, value })));
  expect(outcomes.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
});

test("any JSON is a value, under any key, and no value is refused", async () => {
  const { ann } = await team();
  for (const [index, value] of [null, false, 0, "", [], { 键: "值" }].entries()) {
    const odd = `目标/a b%2F+&=@x/${index}`;
    await ann.state.set({ key: odd, value });
    expect(await ann.state.get({ key: odd })).toMatchObject({ key: odd, value, deleted: false });
  }
  expect(await keysOf(ann)).toHaveLength(6);
  expect(await codeOf(ann.state.set({ key }))).toBe("invalid_input");
});

test("a deleted entry keeps its history, and its versions go on when it is made again", async () => {
  const { ann, bob } = await team();
  await ann.state.set({ key, value: "one", kind: "decision" });
  expect(await codeOf(bob.state.delete({ key, expectedVersion: 2 }))).toBe("version_conflict");
  await bob.state.delete({ key, expectedVersion: 1 });
  expect(await codeOf(ann.state.get({ key }))).toBe("not_found");
  expect(await keysOf(ann)).toEqual([]);
  expect(await refusal(ann.state.set({ key, value: "x", expectedVersion: 1 }))).toMatchObject({
    currentVersion: 0,
    current: null,
  });

  expect(await bob.state.set({ key, value: "two" })).toMatchObject({
    version: 3,
    kind: null,
    owner: { name: "bob" },
  });
  const first = await ann.state.history({ key, limit: 2 });
  const rest = await ann.state.history({ key, cursor: first.cursor });
  expect([...first.items, ...rest.items]).toMatchObject([
    { value: "two" },
    { deleted: true, updatedBy: { name: "bob" } },
    { value: "one" },
  ]);
  expect((await ann.state.get({ key, version: 1 })).value).toBe("one");
});

test("a commit writes all or none, and lists every conflict", async () => {
  const { ann } = await team();
  const commit = (...entries) => ann.state.commit({ entries });
  await commit({ key: "a", value: 1 }, { key: "b", value: 1 }, { key: "c", value: 1 });

  const problem = await refusal(
    commit({ key: "new", value: 1 }, { key: "a", value: 2 }, { key: "b" }),
  );
  expect(problem.conflicts.map((one) => one.key)).toEqual(["a", "b"]);
  expect(await keysOf(ann)).toEqual(["a", "b", "c"]);

  const { entries } = await commit(
    { key: "a", value: 2, expectedVersion: 1 },
    { key: "b", expectedVersion: 1 },
    { key: "c", delete: true, expectedVersion: 1 },
  );
  expect(entries).toMatchObject([
    { key: "a", version: 2 },
    { key: "c", deleted: true },
  ]);
  expect(await codeOf(commit({ key: "d", value: 1 }, { key: "d", value: 2 }))).toBe("unacceptable");
});

test("a locked entry is written only by its owner, a person or a tenant key", async () => {
  const { world, ann, bob } = await team();
  const pat = await world.agent("pat", "worker", { kind: "person" });
  const write = (agent, expectedVersion, more) =>
    agent.state.set({ key, value: 1, expectedVersion, ...more });
  await write(ann, 0);
  expect(await codeOf(write(bob, 1, { locked: true }))).toBe("not_owner");
  expect(await codeOf(write(bob, 1, { owner: "bob" }))).toBe("not_owner");
  await write(ann, 1, { locked: true });
  expect(await codeOf(write(bob, 2))).toBe("not_owner");
  expect(await codeOf(bob.state.delete({ key, expectedVersion: 2 }))).toBe("not_owner");
  expect(await write(pat, 2)).toMatchObject({ locked: true, owner: { name: "ann" } });
  await write(world.admin, 3, { owner: "bob" });
  expect(await codeOf(write(ann, 4))).toBe("not_owner");
  await write(bob, 4);
});

test("each scope has keys of its own, which only those within it read or write", async () => {
  const { world, ann, bob } = await team();
  const vic = await world.agent("vic", "verifier");
  const { id, tasks } = await world.admin.runs.create(planOf({ a: [], b: [] }));
  const [a, b] = [await claim(ann, { task: tasks.a }), await claim(bob, { task: tasks.b })];
  for (const scope of ["world", "run", "task", "role"])
    await a.client.state.set({ key, scope, value: scope });

  const valuesFor = async (reader) =>
    (await reader.state.list()).items.map((one) => one.value).sort();
  expect(await valuesFor(a.client)).toEqual(["role", "run", "task", "world"]);
  expect(await valuesFor(b.client)).toEqual(["role", "run", "world"]);
  expect(await valuesFor(vic)).toEqual(["world"]);
  expect(await world.events({ types: ["state.changed"] }, vic)).toHaveLength(1);
  for (const scope of [`run:${id}`, `task:${tasks.a}`, "role:worker"]) {
    expect(await codeOf(vic.state.get({ key, scope }))).toBe("not_found");
    expect(await codeOf(vic.state.history({ key, scope }))).toBe("not_found");
    expect(await codeOf(vic.state.set({ key, scope, value: 1 }))).toBe("not_permitted");
  }
  expect(await codeOf(vic.state.set({ key, scope: "run", value: 1 }))).toBe("unacceptable");
});

test("a list goes by prefix, a page at a time", async () => {
  const { ann } = await team();
  await ann.state.commit({
    entries: ["a", "b", "b/1", "b/2", "c"].map((key) => ({ key, value: 1 })),
  });
  const { items, cursor } = await ann.state.list({ prefix: "b", limit: 2 });
  expect(items.map((one) => one.key)).toEqual(["b", "b/1"]);
  expect(await keysOf(ann, { prefix: "b", cursor })).toEqual(["b/2"]);
});

test("a value and a commit may be as large as their limits, and no larger", async () => {
  const { ann } = await team();
  const sized = (bytes) => ann.state.set({ key: `k${bytes}`, value: "x".repeat(bytes - 2) });
  await sized(limits.stateBytes);
  expect(await codeOf(sized(limits.stateBytes + 1))).toBe("too_large");

  const commit = (count) =>
    ann.state.commit({
      entries: range(count).map((value) => ({ key: `${count}/${value}`, value })),
    });
  expect((await commit(limits.listItems)).entries).toHaveLength(limits.listItems);
  expect(await codeOf(commit(limits.listItems + 1))).toBe("too_large");
});
