import { expect, test } from "vitest";
import { outputOf, ROOT, start } from "../e2e/programs.ts";

test("G1, G2, G3, G7: through SIGKILLs under load, no write or event is lost or doubled", async () => {
  const args = ["run", "chaos", "--prefix", ROOT, "--", "--kills", "8", "--seed", "1"];
  const output = await outputOf(start("npm", args));
  expect(Number(/SIGKILLs under load: (\d+)/.exec(output)?.[1])).toBeGreaterThanOrEqual(8);
  expect(output).toContain("No write was lost or applied twice");
});
