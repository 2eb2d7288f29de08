import type { Job, ResultDraft } from "../../client/index.ts";
import { type Launch, runProcess } from "./process.ts";
import { resultOf } from "./result.ts";
import { uploadFiles } from "./uploads.ts";
import { createWorkspace, type Workspace } from "./workspace.ts";

/** Does one attempt by running a program, as docs/workers.md describes. */
export async function runJob(command: Launch["command"], job: Job): Promise<ResultDraft> {
  const { task, signal } = job;
  const expected = task.contract.artifacts ?? [];
  const input = `${JSON.stringify({ ...task, dependencies: await job.dependencies() })}\n`;
  const workspace = await createWorkspace(expected);
  try {
    const exit = await runProcess({ command, input, env: environmentOf(job, workspace), signal });
    // A program that was stopped has not finished, whatever its exit code.
    signal.throwIfAborted();
    const result = resultOf(exit);
    await uploadFiles(job, result, workspace);
    return result;
  } finally {
    await workspace.remove();
  }
}

function environmentOf({ client, task, attempt }: Job, { out }: Workspace): NodeJS.ProcessEnv {
  // The data folder holds the tenant key.
  const { SHAREDWORLD_DATA: _, ...inherited } = process.env;
  return {
    ...inherited,
    SHAREDWORLD_URL: client.url,
    SHAREDWORLD_WORLD: client.world,
    SHAREDWORLD_TOKEN: attempt.token,
    SHAREDWORLD_ATTEMPT: attempt.id,
    SHAREDWORLD_TASK: task.id,
    SHAREDWORLD_TASK_KEY: task.key,
    SHAREDWORLD_RUN: task.run,
    SHAREDWORLD_OUT: out,
  };
}
