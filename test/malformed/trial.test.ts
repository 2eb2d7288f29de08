import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { refusal } from "../harness.ts";
import { newTrial } from "./trial.ts";

test("a trial notices each way in which a refusal can fall short", async () => {
  const trial = await newTrial();
  const { ann, admin } = trial.scene;
  const clear = await refusal(ann.tasks.get({ id: "t_none" }));
  const refused = (more) => ({ status: 404, refusal: { ...clear, ...more } });
  const after = (work) => async () => {
    await work();
    return refused();
  };
  const cases = [
    [/answered 500/, () => ({ status: 500 })],
    [/was accepted/, () => ({ status: 200 }), { mustRefuse: true }],
    [/misfit/, () => ({ status: 200, misfit: { path: ["id"] } })],
    [/has the code/, () => refused({ code: "invented" })],
    [/gave no reason/, () => refused({ detail: "" })],
    [/at length/, () => refused({ echo: "a".repeat(100_000) })],
    [/logged/, after(() => console.error("It broke."))],
    [/kept .*INTO memory/, after(() => ann.memory.set({ key: "a", value: 1 }))],
    [/kept A put in R2/, after(() => env.ARTIFACTS.put("a", "a"))],
    [/ran \d+ statements/, after(() => admin.tasks.list()), { mostStatements: 0 }],
  ];
  await trial.judge("A sound refusal", refused);
  for (const [, send, demands] of cases) await trial.judge("A call", send, demands);
  expect(trial.faults).toEqual(cases.map(([fault]) => expect.stringMatching(fault)));
});
