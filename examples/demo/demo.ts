// Three processes measure this repository's source. One is killed while it holds a task.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createClient, type WorldEvent } from "sharedworld";
import { planFor } from "./plan.ts";
import { verifyReport } from "./verify.ts";

const PATIENCE_MS = 60_000;

process.chdir(fileURLToPath(new URL("../..", import.meta.url)));
const scratch = mkdtempSync(join(tmpdir(), "sharedworld-demo-"));
const children: ChildProcess[] = [];
const stopped = new AbortController();

function startNode(args: string[], env: object, stdout: "pipe" | "inherit"): ChildProcess {
  const child = spawn(process.execPath, args, {
    env: { ...process.env, ...env },
    stdio: ["ignore", stdout, "inherit"],
  });
  children.push(child);
  return child;
}

async function startServer(): Promise<{ url: string; tenantKey: string }> {
  const args = ["bin/sharedworld.js", "serve", "--port", "0", "--data", scratch];
  // Its own state folder, so that it does not become the server that commands find by default.
  const server = startNode(args, { XDG_STATE_HOME: scratch }, "pipe");
  for await (const _greeting of server.stdout ?? []) {
    return JSON.parse(readFileSync(join(scratch, "credentials.json"), "utf8"));
  }
  throw new Error("The server did not start.");
}

function narrate({ type, actorName, data }: WorldEvent): void {
  if (type === "task.claimed") console.log(`  ${actorName} claims ${data.key}`);
  if (type === "task.completed") console.log(`  ${data.key} meets its contract, and is accepted`);
  if (type === "attempt.ended") console.log(`  ${data.key} frees itself: ${data.outcome}`);
}

async function demo(signal: AbortSignal): Promise<void> {
  const { url, tenantKey } = await startServer();
  console.log(`A server is running at ${url}.`);
  const client = createClient({ url, token: tenantKey, world: "default" });
  const env = { SHAREDWORLD_URL: url, SHAREDWORLD_TOKEN: tenantKey, SHAREDWORLD_WORLD: "default" };
  const startWorker = (...args: string[]) =>
    startNode(["examples/demo/worker.ts", ...args], env, "inherit");

  const folders = readdirSync("src", { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => `src/${entry.name}`);
  const { id } = await client.runs.create(planFor(folders));
  console.log(`The plan: measure ${folders.length} folders, then merge a report.\n`);

  const ada = startWorker("ada", "--hang");
  for await (const event of client.events.follow({ run: id }, { signal })) {
    narrate(event);
    if (event.type === "run.ended") break;
    if (event.type === "task.claimed" && !ada.killed) {
      ada.kill("SIGKILL");
      console.log(`  ada is SIGKILLed while holding ${event.data.key}; bob and cy start`);
      startWorker("bob");
      startWorker("cy");
    }
  }
  signal.throwIfAborted();
  await verifyReport(client, await client.runs.get({ id }), folders);
}

async function cleanUp(): Promise<void> {
  for (const child of children.reverse()) {
    if (child.kill("SIGTERM")) await once(child, "exit");
  }
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}

for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(name, () => stopped.abort(new Error("The demo was stopped.")));
}
setTimeout(() => stopped.abort(new Error("The demo is stuck.")), PATIENCE_MS).unref();
await demo(stopped.signal).finally(cleanUp);
