// Whatever an example starts or makes is undone when it ends, however it ends.
import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** 1 is left for an example's own verdict. */
export const EXIT_TROUBLE = 2;

const INTERRUPTED = new Error("Stopped.");
const undoings: (() => unknown)[] = [];
const stopping = new AbortController();

/** Aborts on Ctrl-C, and when the example has ended. */
export const stopped = stopping.signal;

/** Ends the example over a fault that its main function would otherwise wait out for ever. */
export function abandon(fault: unknown): void {
  stopping.abort(fault);
}

export function atEnd(undo: () => unknown): void {
  undoings.push(undo);
}

const lastResorts: (() => void)[] = [];

/** For a crash, which leaves no time to wait. */
process.once("exit", () => {
  for (const undo of lastResorts.reverse()) undo();
});

/** Has a child end with the example, by this signal. */
export function endedAtEnd(child: ChildProcess, signal: NodeJS.Signals): ChildProcess {
  atEnd(() => child.kill(signal) && once(child, "exit"));
  lastResorts.push(() => child.kill(signal));
  return child;
}

export function temporaryFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "sharedworld-example-")));
  const remove = () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  atEnd(remove);
  lastResorts.push(remove);
  return folder;
}

export function startNode(
  args: string[],
  env: Record<string, string>,
  options: SpawnOptions = {},
): ChildProcess {
  const child = spawn(process.execPath, args, {
    env: { ...process.env, ...env },
    stdio: ["ignore", "inherit", "inherit"],
    ...options,
  });
  return endedAtEnd(child, "SIGTERM");
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Starts something that would exit at once on a signal, as Miniflare does, and takes that from it. */
export async function keepingSignals<Started>(start: () => Promise<Started>): Promise<Started> {
  const ours = new Set(SIGNALS.flatMap((name) => process.listeners(name)));
  const starting = start();
  for (const name of SIGNALS)
    for (const listener of process.listeners(name))
      if (!ours.has(listener)) process.off(name, listener);
  return starting;
}

export async function runExample(main: () => Promise<void>): Promise<void> {
  for (const name of SIGNALS) {
    process.on(name, () => stopping.abort(INTERRUPTED));
  }
  try {
    await main();
    if (stopped.reason !== INTERRUPTED) stopped.throwIfAborted();
  } catch (error) {
    console.error(messageOf(error));
    process.exitCode = EXIT_TROUBLE;
  } finally {
    stopping.abort(new Error("The example has ended."));
    for (const undo of undoings.reverse()) await undo();
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function verify(isTrue: boolean, claim: string): void {
  if (!isTrue) throw new Error(`It is not so that ${claim}`);
  console.log(`Verified: ${claim}`);
}
