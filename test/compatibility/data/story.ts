// What the fixture holds. All of it goes through the public API, and none of its secrets is real.
import { connect } from "./connections.ts";
import { know, talk } from "./knowledge.ts";
import { finishWork, leaveWorkUndone } from "./work.ts";

export const WORLD = "main";
const LEAKED = "a-leaked-secret-that-is-only-for-tests-0123";

const charter = {
  goal: "Keep the shop open. 店を開けておく。",
  rules: ["Cite what you read."],
  roles: {
    coordinator: {},
    worker: { instructions: "Work in small steps." },
    verifier: {},
    idle: {},
    outside: {},
  },
  actions: { deploy: { allow: ["coordinator"] }, refund: {} },
  concurrency: { world: 50 },
  retention: { after: "1d" },
  skills: [{ id: "shout", name: "Shout", description: "Says it louder.", role: "worker" }],
};

const MEMBERS = {
  lead: { role: "coordinator" },
  ada: { role: "worker", skills: ["sql"] },
  bob: { role: "worker" },
  vera: { role: "verifier" },
  pat: { role: "worker", kind: "person" },
  sleeper: { role: "idle" },
  hosted: { role: "idle" },
  sitter: { role: "worker" },
  leaver: { role: "worker" },
  sam: {
    stages: [
      { name: "clarify", role: "worker", contract: { artifacts: ["shared/spec.md"] } },
      { name: "review", role: "verifier" },
    ],
  },
};

/** A client for each member, and `admin` for the tenant key. */
export function castOf(server, { tokens }) {
  const admin = server.client.with({ world: WORLD, token: tokens.admin });
  return Object.fromEntries(
    Object.entries(tokens).map(([name, token]) => [name, admin.with({ token })]),
  );
}

/** Days ago, so that this history has moved to R2. Gives the notes that the rest adds to. */
export async function past(server) {
  const notes = { tokens: { admin: server.tenantKey }, repeats: [] };
  await server.client.worlds.create({ name: WORLD, ...charter });
  for (const [name, terms] of Object.entries(MEMBERS))
    notes.tokens[name] = (
      await castOf(server, notes).admin.agents.create({ name, ...terms })
    ).token;
  const cast = castOf(server, notes);
  const { admin, ada } = cast;
  await admin.agents.retire({ agent: "leaver" });
  await ada.artifacts.put({ path: "shared/leak.txt", body: `The key is ${LEAKED}.\n` });
  const erasure = await admin.erasures.create({ secret: LEAKED });
  await admin.erasures.get({ id: erasure.id, wait: "60s" });
  await finishWork(cast, "old");
  return notes;
}

/** An hour ago, so that its leases, rooms and idempotency keys are still live. */
export async function present(server, notes) {
  const cast = castOf(server, notes);
  await finishWork(cast, "new");
  await know(cast);
  notes.room = await talk(cast);
  Object.assign(notes, await connect(server, cast), await leaveWorkUndone(cast));

  const once = (as, name, input, idempotencyKey) => {
    notes.repeats.push({ world: WORLD, token: notes.tokens[as], name, input, idempotencyKey });
  };
  // Each kind of object remembers its own answers.
  once("lead", "tasks.create", { title: "Made once", role: "idle" }, "task");
  once("ada", "artifacts.put", { path: "shared/once.txt", body: "Written once.\n" }, "file");
  once("ada", "memory.set", { key: "once", value: 1 }, "memory");
  once("admin", "worlds.create", { name: "once" }, "world");
  // These are known again by a hash of the plan, for good.
  const tasks = [{ key: "one", title: "Planned once", role: "idle" }];
  once("lead", "runs.create", { key: "once", tasks });
  once("lead", "plans.put", { name: "once", tasks });
}
