import { beforeAll, describe, expect, test } from "vitest";
import { examplesFor } from "../catalogue/examples.ts";
import { newScene } from "../catalogue/scene.ts";
import { WRONG_CALLERS } from "./callers.ts";
import { GATEWAYS } from "./gateways.ts";
import { sweep } from "./sweep.ts";
import { variantsOf } from "./variants.ts";
import { MISDIRECTED } from "./verdicts.ts";

describe.each(Object.entries(GATEWAYS))("every operation by %s (G3, G10)", (way, gateway) => {
  let scene = null;
  let examples = null;
  beforeAll(async () => {
    scene = await newScene();
    examples = await examplesFor(scene);
    if (way === "HTTP") examples.unshift(...variantsOf(examples));
  }, 300_000);

  test.each(WRONG_CALLERS)("refuses %s, shows nothing and changes nothing", async (_, make) => {
    expect(await sweep(scene, gateway, await make(scene), examples)).toEqual([]);
  });

  test("then takes the same inputs from the right callers, if it carries them", async () => {
    const faults = [];
    for (const example of examples) {
      const isCarried = gateway.carries(example.name);
      const token = isCarried ? example.token : scene.tenant.key;
      const [{ outcome }] = await gateway.send(scene, [{ ...example, token }]);
      if (isCarried ? !/^(101|20\d)$/.test(outcome) : outcome !== MISDIRECTED)
        faults.push(`${example.label ?? example.name}: ${outcome}`);
    }
    expect(faults).toEqual([]);
  });
});
