import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test, vi } from "vitest";
import worker from "../../src/index.ts";
import { withinTenant } from "../../src/kernel/scopes.ts";
import { signerFor } from "../../src/kernel/tokens.ts";
import { catalogue } from "../../src/protocol/catalogue.ts";
import { claim, newWorld, URL } from "../harness.ts";

const asleep = {
  getByName() {
    throw new Error("An object was woken.");
  },
};

/** Calls an operation on a Worker that has no objects to wake. */
async function codeFor({ method, path }, token) {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const url =
    URL +
    path
      .replace("{world}", "main")
      .replace("{path}", "shared/x")
      .replace(/\{\w+\}/, "x");
  const bindings = { ...env, WORLDS: asleep, TENANTS: asleep };
  const reply = await worker.fetch(
    new Request(url, { method, headers }),
    bindings,
    createExecutionContext(),
  );
  return (await reply.json()).code;
}

test("every operation refuses a missing, forged or wrong kind of token before any object wakes", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  await world.admin.tasks.create({ title: "x" });
  const { token: attempt } = await claim(agent);
  const tokens = {
    operator: env.OPERATOR_TOKEN,
    tenant: world.tenant.key,
    member: agent.token,
    attempt,
  };

  const [header, , signature] = agent.token.split(".");
  const claims = JSON.stringify(await (await signerFor(env.TOKEN_SECRET)).verify(world.tenant.key));
  const forged = [
    "nonsense",
    [header, world.tenant.key.split(".")[1], signature].join("."),
    agent.token.slice(0, -1) + String.fromCharCode(agent.token.at(-1).charCodeAt(0) + 1),
    await (await signerFor("another-secret-of-thirty-two-chars")).sign(claims),
    (await agent.tickets.create()).ticket,
  ];

  for (const [name, operation] of Object.entries(catalogue)) {
    expect(await codeFor(operation), name).toBe("token_missing");
    for (const token of forged) expect(await codeFor(operation, token), name).toBe("token_invalid");
    for (const [kind, token] of Object.entries(tokens)) {
      if (!operation.callers.includes(kind))
        expect(await codeFor(operation, token), name).toBe("wrong_caller");
    }
  }
});

test.each([
  ["TOKEN_SECRET", undefined],
  ["TOKEN_SECRET", "short"],
  ["OPERATOR_TOKEN", ""],
])("with %s as %j the service refuses to serve", async (name, value) => {
  for (const path of ["/healthz", "/v1/worlds"]) {
    const reply = await worker.fetch(
      new Request(URL + path),
      { ...env, [name]: value },
      createExecutionContext(),
    );
    expect(await reply.json()).toMatchObject({
      status: 503,
      detail: expect.stringContaining(name),
    });
  }
});

test("a world answers no key of another tenant, though a gateway let it through (G10)", async () => {
  const [ours, theirs] = [await newWorld(), await newWorld()];
  const signer = await signerFor(env.TOKEN_SECRET);
  const callWith = async ({ key }) => {
    const credential = await signer.verify(key);
    return ours.stub.call({ credential, operation: "worlds.get", rule: "worlds.get", input: {} });
  };
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  expect(await callWith(ours.tenant)).toMatchObject({ ok: true });
  expect(await callWith(theirs.tenant)).toMatchObject({ ok: false });
  logged.mockRestore();
});

test("claims for another tenant are never signed", () => {
  const asker = { kind: "tenant", tenant: "ours" };
  const own = JSON.stringify({ holder: asker });
  expect(withinTenant(asker, own)).toBe(own);
  for (const claims of [{ tenant: "theirs" }, { holder: { tenant: "theirs" } }, {}])
    expect(() => withinTenant(asker, JSON.stringify(claims))).toThrow("another tenant");
});
