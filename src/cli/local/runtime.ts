// The program that `serve` forks, as the leader of a process group that workerd then joins.
import { ChildProcess, spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { openDataFolder } from "./data-folder.ts";
import { type LocalServer, startServer } from "./server.ts";

const [port = "", dataDir = "", publicOrigin = "", logLevel = ""] = process.argv.slice(2);
let server: LocalServer | undefined;

async function stop(): Promise<never> {
  const running = server;
  server = undefined;
  await running?.stop();
  process.exit(0);
}

function fail(error: unknown): never {
  const message = error instanceof Error ? error.message : String(error);
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : undefined;
  console.error(`sharedworld: ${message}${cause ? `\n  ${cause.message.split("\n")[0]}` : ""}`);
  process.exit(1);
}

/** The shell's input ends when we do, even if we and `serve` are SIGKILLed in the same instant. */
function endGroupWithUs(): void {
  spawn("/bin/sh", ["-c", "read line; kill -s KILL 0"], { stdio: ["pipe", "ignore", "ignore"] });
}

/** Miniflare would restart workerd unseen. A crash should show, and free the port and the data. */
function endWithWorkerd(): void {
  subscribe("child_process", (message) => {
    const child = message instanceof Object && "process" in message ? message.process : undefined;
    if (!(child instanceof ChildProcess)) return;
    child.prependOnceListener("exit", (code, signal) => {
      if (server && !child.killed)
        fail(`workerd died (${signal ?? code}). Start the server again.`);
    });
  });
}

function greeting({ url, link }: LocalServer, folder: string): string {
  const command = process.env.npm_lifecycle_event ? "npx sharedworld" : "sharedworld";
  return `sharedworld is serving at ${url}
Data and credentials.json are in ${folder}

Open the console; this link works once, and \`${command} console\` prints another:
  ${link}

Next, in another terminal:
  ${command} run PLAN.yaml      start a plan and watch it
  ${command} work -- COMMAND    let a program do its tasks
  ${command} status             see where things stand`;
}

if (!process.connected) await stop();
process.on("disconnect", stop);
endGroupWithUs();
endWithWorkerd();
try {
  const folder = openDataFolder(dataDir);
  server = await startServer(folder, Number(port), publicOrigin, logLevel);
  console.log(greeting(server, folder.path));
} catch (error) {
  fail(error);
}
