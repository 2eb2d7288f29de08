import { Agent, Pool, Room, Tenant, World } from "../../../src/index.ts";
import { placed } from "../../../src/kernel/placement.ts";
import { problemFrom } from "../../../src/kernel/refusal.ts";
import { secretsOf } from "../../../src/kernel/secrets.ts";
import { getArtifact, putArtifact } from "../../../src/service/artifacts.ts";
import { call } from "../../../src/service/call.ts";
import { authenticate } from "../../../src/service/session.ts";
import { bucket, namespace, streamOf } from "./network.ts";

export const OPERATOR_TOKEN = "an-operator-token-that-is-only-for-simulations";
export const WORLD = "main";

const CLASSES = { TENANTS: Tenant, WORLDS: World, AGENTS: Agent, ROOMS: Room, POOLS: Pool };
const NEVER = new AbortController().signal;

/** The service and its objects as they are deployed, less the gateways. */
export async function deploy(sim) {
  const bindings = {
    OPERATOR_TOKEN,
    TOKEN_SECRET: "a-token-secret-that-is-only-for-simulations",
    ARTIFACTS: bucket(sim),
  };
  for (const [name, Class] of Object.entries(CLASSES))
    bindings[name] = namespace(sim, (ctx) => new Class(ctx, bindings));
  const env = placed(bindings);
  // Importing a key is the one step that Node may finish in its own time, and it is done once.
  await secretsOf(env);

  async function perform({ token, operation, input, ...more }) {
    const envelope = { env, operation, origin: "https://sharedworld.test", world: WORLD };
    const waitUntil = (work) => work.catch(() => {});
    const session = await authenticate({ ...envelope, signal: NEVER, waitUntil, ...more }, token);
    if (operation === "artifacts.put") {
      const { body, ...fields } = input;
      const bytes = Buffer.from(body);
      return putArtifact(session, fields, { stream: streamOf(bytes), length: bytes.length });
    }
    if (operation !== "artifacts.get") return call(session, input);
    const { artifact, bytes } = await getArtifact(session, input);
    const content = await bytes();
    const chunks = content instanceof Uint8Array ? [content] : await Array.fromAsync(content);
    return { ...artifact, body: String(Buffer.concat(chunks)) };
  }

  return {
    /** Takes what a gateway would have read from a request, and gives `{ output }` or `{ problem }`. */
    serve: (request) =>
      perform(request).then(
        (output) => ({ output }),
        (error) => ({ problem: problemFrom(error, request.operation) }),
      ),
    world: (tenant) => bindings.WORLDS.places.get(`${tenant}/${WORLD}`),
    places: () => Object.keys(CLASSES).flatMap((name) => [...bindings[name].places]),
  };
}
