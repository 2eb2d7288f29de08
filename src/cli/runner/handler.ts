import { isRefusal, type Job, type ResultDraft } from "../../client/index.ts";
import { parseArtifact } from "../../protocol/references.ts";
import { openForUpload } from "../files.ts";
import { type Launch, runProcess } from "./process.ts";
import { resultOf } from "./result.ts";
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
    for (const path of new Set([...expected, ...listedPaths(result)])) {
      await upload(job, path, workspace);
    }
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

/** A reference with a version names something that is already in the world. */
function listedPaths({ artifacts }: ResultDraft): string[] {
  return (Array.isArray(artifacts) ? artifacts : []).flatMap((text) => {
    const reference = parseArtifact(String(text));
    return reference.kind === "artifact" && reference.version === undefined ? reference.path : [];
  });
}

/** A file that is missing is left for the world to refuse, in the contract's own words. */
async function upload(job: Job, path: string, workspace: Workspace): Promise<void> {
  const file = await workspace.find(path);
  if (file === undefined || (await wasUploaded(job, path))) return;
  await job.client.artifacts.put({ path, body: await openForUpload(file) }, { signal: job.signal });
}

/** Whether the program wrote the artifact itself, in this attempt and not an earlier one. */
async function wasUploaded({ client, task, signal }: Job, path: string): Promise<boolean> {
  try {
    const [found] = (await client.artifacts.list({ prefix: path, limit: 1 }, { signal })).items;
    if (found?.path !== path || found.task !== task.id || !task.attempt) return false;
    return Date.parse(found.createdAt) > Date.parse(task.attempt.startedAt);
  } catch (error) {
    if (isRefusal(error, "not_permitted")) return false;
    throw error;
  }
}
