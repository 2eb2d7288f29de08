import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = join(ROOT, "bin", "sharedworld.js");

export interface ProgramOptions {
  /** Added to a clean environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined> | undefined;
  cwd?: string | undefined;
  /** Its standard input, which is then closed. */
  input?: string | Uint8Array | undefined;
  /** Makes it the leader of a process group, as a shell does with a job. */
  detached?: boolean | undefined;
  /** Another copy of the command, for `sharedworld`. */
  bin?: string | undefined;
}

export interface Program {
  child: ChildProcessWithoutNullStreams;
  stdout(): string;
  stderr(): string;
  /** Its exit code, or 128 plus its signal, once its output has been read to the end. */
  exited: Promise<number>;
  /** Resolves once stdout or stderr matches, and rejects if the program ends first. */
  waitFor(pattern: RegExp): Promise<RegExpExecArray>;
}

const running = new Set<ChildProcessWithoutNullStreams>();
let home: string | undefined;

export function tempFolder(): string {
  const parent = process.env.SHAREDWORLD_TEST_TMP ?? tmpdir();
  return realpathSync(mkdtempSync(join(parent, "sharedworld-")));
}

/** Spawns the built command. Unless told otherwise it stands in an empty folder. */
export function sharedworld(args: string[], options?: ProgramOptions): Program {
  return start(process.execPath, [options?.bin ?? BIN, ...args], options);
}

export function start(command: string, args: string[], options: ProgramOptions = {}): Program {
  home ??= tempFolder();
  const { cwd = home, detached = false, input = "" } = options;
  const env = { ...cleanEnvironment(), XDG_STATE_HOME: join(home, "state"), ...options.env };
  const child = spawn(command, args, { cwd, env, detached });
  running.add(child);
  child.once("exit", () => running.delete(child));
  // A program may well exit without reading its input.
  child.stdin.on("error", () => {}).end(input);

  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  const exited = new Promise<number>((resolve, reject) => {
    child.once("error", reject);
    child.once("close", (code, signal) => {
      resolve(signal ? 128 + constants.signals[signal] : (code ?? 1));
    });
  });

  const waitFor = (pattern: RegExp) =>
    new Promise<RegExpExecArray>((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(output.stdout) ?? pattern.exec(output.stderr);
        if (!match) return;
        child.stdout.off("data", look);
        child.stderr.off("data", look);
        resolve(match);
      };
      child.stdout.on("data", look);
      child.stderr.on("data", look);
      look();
      exited.then((code) => {
        reject(new Error(`Exit ${code} before ${pattern}:\n${output.stdout}${output.stderr}`));
      }, reject);
    });

  return { child, stdout: () => output.stdout, stderr: () => output.stderr, exited, waitFor };
}

/** The program's standard output, or an error with all that it said if it did not exit with 0. */
export async function outputOf(program: Program): Promise<string> {
  const code = await program.exited;
  if (code === 0) return program.stdout();
  const command = program.child.spawnargs.join(" ");
  throw new Error(`Exit ${code} from ${command}:\n${program.stdout()}${program.stderr()}`);
}

/** Ends whatever a test left running. */
export function killPrograms(): void {
  for (const child of running) child.kill("SIGKILL");
}

/** For a script: however it ends, its programs and their files go with it. */
export function leaveNothingBehind(): void {
  const scratch = tempFolder();
  process.env.SHAREDWORLD_TEST_TMP = scratch;
  // A killed program cannot remove its own temporary files.
  process.env.TMPDIR = scratch;
  process.on("exit", () => {
    killPrograms();
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(130));
}

/** Without what npm, the test runner or the developer's own set-up put there. */
function cleanEnvironment() {
  const isOurs = /^(npm_|SHAREDWORLD_|VITEST|(INIT_CWD|NODE_ENV|FORCE_COLOR|NO_COLOR)$)/;
  const isRegistrySetting = /^npm_config_(registry|cache|cafile|(https_)?proxy)$/;
  const kept = ([name]: [string, unknown]) => !isOurs.test(name) || isRegistrySetting.test(name);
  return Object.fromEntries(Object.entries(process.env).filter(kept));
}
