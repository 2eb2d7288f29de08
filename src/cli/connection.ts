import { type Client, type ClientOptions, createClient, isRefusal } from "../client/index.ts";
import { toDuration } from "../protocol/durations.ts";
import type { Operation } from "../protocol/operation.ts";
import { badInput } from "./exits.ts";
import type { SharedFlags } from "./flags.ts";
import { namingMissingWorld } from "./missing-world.ts";
import { findTarget } from "./target.ts";
import { note } from "./terminal/output.ts";
import { shellWords } from "./terminal/text.ts";

/** How long a service that has not answered yet is given: enough for one that is starting. */
const FIRST_ANSWER_MS = 2000;

export interface Connection {
  client: Client;
  /** The token that the client calls with. */
  token: string;
  /** A command line that reaches the same world from another terminal. */
  commandLine(words: string[], rest?: string[]): string;
}

interface Needs {
  /** The operation to be called, which decides between the local server's two credentials. */
  operation?: Operation;
  /** How long an outage is waited out, once the service has answered. */
  patience?: string;
  /** Commands use HTTP unless they say otherwise. */
  transport?: ClientOptions["transport"];
}

export async function connect(flags: SharedFlags, needs: Needs = {}): Promise<Connection> {
  const { operation, patience = toDuration(FIRST_ANSWER_MS) } = needs;
  checkHeader("--attempt", flags.attempt);
  checkHeader("--idempotency-key", flags.idempotencyKey);
  const forOperator = operation?.callers.every((caller) => caller === "operator");
  const target = findTarget(flags, forOperator ? "operatorToken" : "tenantKey");
  const { url, world } = target;

  const { fetch, onRetry } = outages(url);
  const own = createClient({
    url,
    world,
    token: target.token,
    retryFor: patience,
    fetch: namingMissingWorld(fetch, target),
    transport: needs.transport,
    onRetry,
    traceparent: process.env.TRACEPARENT,
    tracestate: process.env.TRACESTATE,
  });
  const { token } =
    flags.as === undefined ? target : await own.agents.issueToken({ agent: flags.as });
  const program = process.env.npm_command === "exec" ? ["npx", "sharedworld"] : ["sharedworld"];
  return {
    client: own.with({ token, attempt: flags.attempt }),
    token: token.trim(),
    commandLine: (words, rest = []) => shellWords([...program, ...words, ...target.flags, ...rest]),
  };
}

function checkHeader(flag: string, value: string | undefined): void {
  if (value === undefined || /^[ -~]+$/.test(value)) return;
  throw badInput(`${flag} must be one line of plain ASCII.`);
}

/** Gives up soon on a service that never answered, and tells of each later outage once. */
function outages(url: string) {
  let state: "unknown" | "up" | "down" = "unknown";
  let giveUpAt: number | undefined;
  return {
    async fetch(address: string, init: RequestInit) {
      const response = await fetch(address, init);
      if (response.status >= 500 || response.status === 429) return response;
      if (state === "down") note("The service is back.");
      state = "up";
      return response;
    },
    onRetry(error: unknown) {
      giveUpAt ??= Date.now() + FIRST_ANSWER_MS;
      if (state === "unknown" && Date.now() > giveUpAt) throw error;
      if (isRefusal(error, "quota_exceeded")) note(error.message, "yellow");
      if (state !== "up" || (isRefusal(error) && error.status === 429)) return;
      state = "down";
      const trouble = isRefusal(error, "internal_error")
        ? "failed with a fault of its own, which its log will show. Trying again."
        : "is not answering. Waiting for it.";
      note(`The service at ${url} ${trouble}`, "yellow");
    },
  };
}
