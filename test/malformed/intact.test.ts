// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are placeholders of plans.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { NAME } from "../catalogue/scene.ts";
import { claim, fetchService, newWorld } from "../harness.ts";
import { oddJson } from "./damage.ts";
import { RUNS, SEED } from "./trial.ts";

const fresh = () => crypto.randomUUID();
const asText = (value) => `a${typeof value === "string" ? value : JSON.stringify(value)}z`;

/** Each stores a value and reads it back by another call. `shape` makes it one that the field takes. */
const KEEPERS = {
  "a state entry": [
    (value) => value,
    async ({ ann }, value) => {
      const { key } = await ann.state.set({ key: fresh(), value });
      return (await ann.state.get({ key })).value;
    },
  ],
  "a memory entry": [
    (value) => value,
    async ({ ann }, value) => {
      await ann.memory.set({ key: NAME, value });
      return (await ann.memory.get({ key: NAME })).value;
    },
  ],
  "a task's input": [
    (value) => value,
    async ({ admin }, input) => {
      const { id } = await admin.tasks.create({ title: "x", input });
      return (await admin.tasks.get({ id })).input;
    },
  ],
  "a task's description": [
    asText,
    async ({ admin }, description) => {
      const { id } = await admin.tasks.create({ title: "x", description });
      return (await admin.tasks.get({ id })).description;
    },
  ],
  "a run's metadata": [
    (value) => ({ value }),
    async ({ admin }, metadata) => {
      const { id } = await admin.tasks.create({ title: "x", metadata });
      return (await admin.runs.get({ id })).metadata;
    },
  ],
  "a result's output": [
    (value) => value,
    async ({ admin, ann }, output) => {
      const { id } = await admin.tasks.create({ title: "x" });
      await (await claim(ann, { task: id })).submit({ output });
      return (await admin.tasks.get({ id })).result.output;
    },
  ],
  "a finding's statement": [
    (value) => asText(value) + fresh(),
    async ({ ann }, statement) => {
      const { id } = await ann.findings.create({ statement });
      return (await ann.findings.get({ id })).statement;
    },
  ],
  "a message": [
    (value) => ({ value }),
    async ({ ann, bob }, content) => {
      const { id } = await bob.messages.send({ to: "ann", type: "progress", content });
      return (await ann.messages.get({ id })).content;
    },
  ],
  "a file": [
    asText,
    async ({ ann }, body) => {
      const { ref } = await ann.artifacts.put({ path: `shared/${fresh()}.txt`, body });
      return ann.artifacts.text(ref);
    },
  ],
  "a stored plan's input": [
    (value) => value,
    async ({ admin }, value) => {
      const tasks = [{ key: "one", title: "x", input: "${inputs.value}" }];
      await admin.plans.put({ name: NAME, inputs: { value: "json" }, tasks });
      const run = await admin.runs.create({ plan: NAME, inputs: { value } });
      return (await admin.tasks.get({ id: run.tasks.one })).input;
    },
  ],
  "a trigger's payload": [
    (value) => value,
    async ({ admin }, value) => {
      const tasks = [{ key: "one", title: "x", input: "${inputs.value}" }];
      await admin.plans.put({ name: NAME, inputs: { value: "json" }, tasks });
      const inputs = { value: "${payload.value}" };
      const { url } = await admin.triggers.put({
        name: NAME,
        plan: NAME,
        signature: "none",
        inputs,
      });
      const headers = { "idempotency-key": fresh() };
      const response = await fetchService(url, {
        method: "POST",
        headers,
        body: JSON.stringify({ value }),
      });
      const { items } = await admin.tasks.list({ run: (await response.json()).run });
      return (await admin.tasks.get({ id: items.find(({ key }) => key === "one").id })).input;
    },
  ],
};

const PINNED = [{ ["__proto__"]: { a: 1 } }, "a\0b", "\ufeff", [1e21, 5e-324], { toJSON: 1 }];

test.each(Object.entries(KEEPERS))(
  "%s reads back as it was sent, however odd",
  async (_, [shape, keep]) => {
    const world = await newWorld({ sharing: { secrets: false }, limits: { mailHops: 1000 } });
    const members = {
      admin: world.admin,
      ann: await world.agent("ann"),
      bob: await world.agent("bob"),
    };
    const property = fc.asyncProperty(oddJson, async (odd) => {
      const value = shape(odd);
      expect(JSON.stringify(await keep(members, value))).toBe(JSON.stringify(value));
    });
    await fc.assert(property, {
      seed: SEED,
      numRuns: 20 * RUNS,
      examples: PINNED.map((one) => [one]),
    });
  },
  600_000,
);
