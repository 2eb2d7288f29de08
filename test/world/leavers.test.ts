import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { callsAs } from "../direct.ts";
import { newWorld, planOf, range } from "../harness.ts";
import { verifyAll } from "../integrity.ts";

const many = range(limits.cascadeBatch + 1);

test.each(["revoke", "retire"])("%s frees more tasks than one batch holds", async (operation) => {
  const world = await newWorld();
  const asAnn = callsAs(world, await world.agent("ann"));
  await world.admin.runs.create(planOf({ ...many.map(() => []) }));
  await asAnn(
    "claims.create",
    many.map(() => ({ lease: "1h" })),
  );
  await world.admin.agents[operation]({ agent: "ann" });
  expect((await verifyAll(world.admin)).faults).toEqual([]);
  await world.settle();
  expect(await world.query("SELECT outcome, count(*) AS count FROM attempts GROUP BY 1")).toEqual([
    { outcome: "revoked", count: many.length },
  ]);
});

test("retiring withdraws more questions than one batch holds", async () => {
  const world = await newWorld();
  const asAnn = callsAs(world, await world.agent("ann"));
  for (const name of ["bob", "cyd"]) await world.agent(name);
  const question = { type: "question", content: "Which port?", replyWithin: "1h" };
  await asAnn(
    "messages.send",
    many.map((at) => ({ ...question, to: at % 2 ? "bob" : "cyd" })),
  );
  await world.admin.agents.retire({ agent: "ann" });
  await world.settle();
  expect(await world.query("SELECT state, count(*) AS count FROM tasks GROUP BY 1")).toEqual([
    { state: "cancelled", count: many.length },
  ]);
});
