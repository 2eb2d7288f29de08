import { fork } from "node:child_process";
import { once } from "node:events";
import { Command, InvalidArgumentError, Option } from "commander";
import { LOG_LEVELS, type LogLevel } from "../../protocol/log-levels.ts";
import { originIn } from "../../protocol/origins.ts";
import { defaultDataDir } from "./credentials.ts";

const DEFAULT_PORT = 8787;
const STOP_GRACE_MS = 3000;

interface Options {
  port: number;
  data?: string;
  publicOrigin?: string;
  logLevel: LogLevel;
}

export function serveCommand(): Command {
  return new Command("serve")
    .description("Run the service on this machine, at 127.0.0.1.")
    .option("--port <N>", "the port to listen on; 0 picks a free one", parsePort, DEFAULT_PORT)
    .option("--data <DIR>", "where the data is kept (default: ./.sharedworld)", parseFolder)
    .option("--public-origin <URL>", "where outsiders reach it, if through a proxy", parseOrigin)
    .addOption(
      new Option("--log-level <LEVEL>", "log failures, refusals too, or every request")
        .choices(LOG_LEVELS)
        .default("error"),
    )
    .action(async (_options, command: Command) => {
      const { port, data, publicOrigin, logLevel } = command.optsWithGlobals<Options>();
      const terms = [String(port), data ?? defaultDataDir(), publicOrigin ?? "", logLevel];
      process.exitCode = await supervise(terms);
    });
}

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError("A port is a whole number from 0 to 65535.");
}

function parseOrigin(text: string): string {
  const origin = originIn(text);
  if (origin !== undefined) return origin;
  throw new InvalidArgumentError("Write it like https://agents.example.com, with no path.");
}

function parseFolder(text: string): string {
  if (text.trim() !== "") return text;
  throw new InvalidArgumentError("Name a folder.");
}

/**
 * workerd outlives a parent that is SIGKILLed. So Miniflare runs in a child that leads a process
 * group of its own and ends that group when its channel to us closes, however we went.
 */
async function supervise(terms: string[]): Promise<number> {
  const runtime = fork(new URL("./runtime.js", import.meta.url), terms, {
    detached: true,
    stdio: ["ignore", "inherit", "inherit", "ipc"],
    // For node:sqlite, which holds the lock on the data folder.
    execArgv: ["--disable-warning=ExperimentalWarning"],
  });
  let stopping = false;
  const stop = () => {
    stopping = true;
    if (runtime.connected) runtime.disconnect();
    setTimeout(() => runtime.kill("SIGKILL"), STOP_GRACE_MS).unref();
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);

  await once(runtime, "exit");
  if (stopping) return 0;
  if (runtime.signalCode) console.error(`sharedworld: the server died of ${runtime.signalCode}.`);
  return runtime.exitCode ?? 1;
}
