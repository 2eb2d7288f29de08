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

export function temporaryFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "sharedworld-example-")));
  atEnd(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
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
  atEnd(() => child.kill("SIGTERM") && once(child, "exit"));
  return child;
}

export async function runExample(main: () => Promise<void>): Promise<void> {
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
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
