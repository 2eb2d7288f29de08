import { randomUUID } from "node:crypto";
import { type Client, isRefusal, UnreachableError } from "../../client/index.ts";
import type { Jurisdiction } from "../../protocol/jurisdictions.ts";
import { checkConsole, checkService, WORLD_CHECKS } from "./checks.ts";

export interface SmokeOptions {
  jurisdiction?: Jurisdiction;
  keep?: boolean;
}

export interface Outcome {
  check: string;
  status: "ok" | "failed";
  /** What was found and, on a failure, what to do. */
  detail: string;
  ms: number;
}

const WORLD = "smoke";

const ADVICE: Record<string, string> = {
  token_invalid: "Give the deployment's OPERATOR_TOKEN, with --token or SHAREDWORLD_TOKEN.",
  wrong_caller: "Give the deployment's OPERATOR_TOKEN, with --token or SHAREDWORLD_TOKEN.",
};

/** Works in a tenant of its own, and so touches nobody's data. It goes on past a failure where it can. */
export async function* smokeTest(operator: Client, options: SmokeOptions): AsyncGenerator<Outcome> {
  const service = await outcomeOf("service", () => checkService(operator.url));
  yield service;
  if (service.status === "failed") return;
  yield await outcomeOf("console", () => checkConsole(operator.url));

  const name = `smoke-${randomUUID().slice(0, 8)}`;
  const { jurisdiction } = options;
  let admin: Client | undefined;
  yield await outcomeOf("tenant", async () => {
    const { key } = await operator.tenants.create({ name, jurisdiction });
    admin = operator.with({ token: key, world: WORLD });
    return `Made ${name}${jurisdiction ? `, in the jurisdiction ${jurisdiction}` : ""}.`;
  });
  if (!admin) return;
  yield* inWorld(admin);
  if (!options.keep) yield await outcomeOf("clean-up", () => cleanUp(operator, name));
}

async function cleanUp(operator: Client, name: string): Promise<string> {
  const { state } = await operator.tenants.delete({ name, confirm: name, wait: "60s" });
  if (state === "deleted") return `Deleted ${name}, with its objects and bytes.`;
  throw new Error(
    `Deleting ${name} has not ended. Follow it with: sharedworld tenants deletion ${name}`,
  );
}

async function* inWorld(admin: Client): AsyncGenerator<Outcome> {
  let agent: Client | undefined;
  yield await outcomeOf("world", async () => {
    await admin.worlds.create({ name: WORLD });
    const { token } = await admin.agents.create({ name: "smoker", role: "worker" });
    agent = admin.with({ token });
    return "Made a world, and an agent in it.";
  });
  if (!agent) return;
  const clients = { admin, agent };
  for (const [name, check] of Object.entries(WORLD_CHECKS))
    yield await outcomeOf(name, () => check(clients));
}

async function outcomeOf(check: string, work: () => Promise<string>): Promise<Outcome> {
  const startedAt = Date.now();
  const found = await work().then(
    (detail) => ({ status: "ok", detail }) as const,
    (error: unknown) => ({ status: "failed", detail: explain(error) }) as const,
  );
  return { check, ...found, ms: Date.now() - startedAt };
}

function explain(error: unknown): string {
  if (error instanceof UnreachableError)
    return `${error.message} Check the URL that the deploy printed.`;
  if (!isRefusal(error)) return error instanceof Error ? error.message : String(error);
  const { code, detail, status, requestId } = error.problem;
  const inLog =
    status >= 500 && requestId ? `The service's log has it as ${requestId}.` : undefined;
  return [detail, ADVICE[code] ?? inLog].filter(Boolean).join(" ");
}
