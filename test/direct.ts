import { runInDurableObject } from "cloudflare:test";
import { decodeJwt } from "jose";
import { expect } from "vitest";
import { catalogue } from "../src/protocol/catalogue.ts";

/** Calls the world's rules as a member without going through HTTP, which would take most of the time. */
export function callsAs(world, { token }) {
  const credential = decodeJwt(token.slice("sw_".length));
  return (operation, inputs) =>
    runInDurableObject(world.stub, async ({ host }) => {
      const call = (input) =>
        host.call({
          credential,
          operation,
          rule: operation,
          attempt: operation.startsWith("attempts.") ? input.id : undefined,
          input: catalogue[operation].input.parse(input),
        });
      const answers = await Promise.all(inputs.map(call));
      expect(answers.find((answer) => !answer.ok)).toBeUndefined();
      return answers.map(({ output }) => output);
    });
}
