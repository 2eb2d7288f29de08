import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { descendants, type Process, survivors } from "../../test/e2e/processes.ts";
import { type Program, SERVING, sharedworld, tempFolder } from "../../test/e2e/server.ts";
import type { Kill } from "./history.ts";

/** `serve` forks the runtime, which relays the port and starts workerd. */
export const VICTIMS = {
  workerd: /workerd serve/,
  runtime: /runtime\.js/,
  serve: /sharedworld\.js serve/,
  all: /./,
};
export type Victim = keyof typeof VICTIMS;

const PORTS = { least: 20_000, count: 10_000, tries: 20 };
const DYING_MS = 30_000;

/** The local server, on one port and one data folder through all its lives. */
export class Target {
  readonly dataDir = join(tempFolder(), "data");
  readonly kills: Kill[] = [];
  /** What the service logged as errors. */
  readonly errors: string[] = [];
  readonly #port: number;
  #program: Program | undefined;
  #family: Process[] = [];
  #upAt = 0;

  constructor(port: number) {
    this.#port = port;
  }

  /** Resolves with how long the start took. */
  async start(): Promise<number> {
    await this.#spawn().waitFor(SERVING);
    const tookMs = Date.now() - this.#upAt;
    // Listing processes holds up the clients, so it must not come just before a kill.
    this.#family = this.#processes();
    this.#upAt = Date.now();
    return tookMs;
  }

  /** Tells whether the server was still starting when it was killed. */
  async startAndKill(afterMs: number, victim: Victim): Promise<boolean> {
    const program = this.#spawn();
    await Promise.race([sleep(afterMs), program.waitFor(SERVING)]);
    this.#family = this.#processes();
    const isBorn = this.#family.some(({ command }) => VICTIMS[victim].test(command));
    const times = await this.#strike(isBorn ? victim : "all");
    if (SERVING.test(program.stdout())) return false;
    this.kills.push({ ...times, during: "start-up" });
    return true;
  }

  async kill(victim: Victim): Promise<void> {
    this.kills.push({ ...(await this.#strike(victim)), during: "load" });
  }

  /** A kill that is not counted, since nothing is being asked of the server. */
  async end(): Promise<void> {
    await this.#strike("all");
  }

  #spawn(): Program {
    this.#upAt = Date.now();
    this.#program = sharedworld(["serve", "--port", String(this.#port), "--data", this.dataDir]);
    return this.#program;
  }

  #processes(): Process[] {
    const { pid, spawnargs = [] } = this.#program?.child ?? {};
    if (pid === undefined) throw new Error("The server was not started.");
    return [{ pid, parent: process.pid, command: spawnargs.join(" ") }, ...descendants(pid)];
  }

  /** Only the victim is struck: the rest must follow it by themselves. */
  async #strike(victim: Victim): Promise<Omit<Kill, "during">> {
    const program = this.#program;
    if (!program || program.child.exitCode !== null || program.child.signalCode !== null)
      throw new Error(`The server ended by itself:\n${program?.stderr()}`);
    const at = Date.now();
    const struck = this.#family.filter(({ command }) => VICTIMS[victim].test(command));
    if (struck.length === 0) throw new Error(`The server has no ${victim} to kill.`);
    for (const { pid } of struck.toReversed()) sigkill(pid);

    const isLate = () => Date.now() > at + DYING_MS;
    await Promise.race([program.exited, sleep(DYING_MS, undefined, { ref: false })]);
    while (survivors(this.#family).length > 0 && !isLate()) await sleep(50);
    const left = survivors(this.#family);
    for (const { pid } of left) sigkill(pid);
    if (left.length > 0) throw new Error(`${left[0]?.command} outlived a kill of ${victim}.`);

    const lines = program.stderr().split("\n");
    this.errors.push(...lines.filter((line) => line.includes('"level":"error"')));
    return { victim, upAt: this.#upAt, at, goneAt: Date.now() };
  }
}

function sigkill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if (!(error instanceof Error && "code" in error && error.code === "ESRCH")) throw error;
  }
}

/** Below the ports that the system hands out, one of which could be taken during an outage. */
export async function freePort(): Promise<number> {
  for (let tried = 0; tried < PORTS.tries; tried++) {
    const port = PORTS.least + Math.floor(Math.random() * PORTS.count);
    const probe = createServer().listen(port, "127.0.0.1");
    const isFree = await once(probe, "listening").then(Boolean, () => false);
    if (isFree) return once(probe.close(), "close").then(() => port);
  }
  throw new Error(`None of ${PORTS.tries} ports was free.`);
}
