import type { Job } from "../../client/index.ts";
import { TOKEN_VARIABLE } from "../setup/coding-tools.ts";
import type { Checkout } from "./git/coding.ts";
import type { Handout } from "./handout.ts";

/** The data folder holds the tenant key. */
const SECRETS = ["SHAREDWORLD_DATA", "SHAREDWORLD_TOKEN", TOKEN_VARIABLE];

/** These would point git, in a worktree, at the checkout from which the worker was started. */
const GIT_PLACES = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

function inheritedBut(names: string[]): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !names.includes(name)));
}

/** For whatever runs in a worktree. Git is no exception, since its filters can run an agent's code. */
export const repositoryEnvironment = () => inheritedBut([...SECRETS, ...GIT_PLACES]);

export function environmentOf(
  { client, task, attempt, traceparent, tracestate }: Job,
  out: string,
  { mcpUrl, mcpConfig }: Handout,
  checkout: Checkout | undefined,
): NodeJS.ProcessEnv {
  const inherited = checkout
    ? { ...repositoryEnvironment(), PWD: checkout.folder, SHAREDWORLD_BASE: checkout.base }
    : inheritedBut(SECRETS);
  return {
    ...inherited,
    SHAREDWORLD_URL: client.url,
    SHAREDWORLD_WORLD: client.world,
    SHAREDWORLD_TOKEN: attempt.token,
    // The MCP entries that `init` writes into a repository read this one.
    [TOKEN_VARIABLE]: attempt.token,
    SHAREDWORLD_ATTEMPT: attempt.id,
    SHAREDWORLD_TASK: task.id,
    SHAREDWORLD_TASK_KEY: task.key,
    SHAREDWORLD_RUN: task.run,
    SHAREDWORLD_OUT: out,
    SHAREDWORLD_MCP_URL: mcpUrl,
    SHAREDWORLD_MCP_CONFIG: mcpConfig,
    // OpenTelemetry's names. They are unset for a run with no trace, whatever the worker's own is.
    TRACEPARENT: traceparent,
    TRACESTATE: tracestate,
  };
}
