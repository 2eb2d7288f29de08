import { type Client, everyItem, type Plan, type WorldEvent } from "../../src/client/index.ts";
import { outputOf } from "../../test/e2e/programs.ts";
import { type Server, sharedworld, startServer } from "../../test/e2e/server.ts";

export const WORKERS = 8;

/** The shares of the tasks that have been claimed when each blow falls. */
const WORKER_KILLS = [0.15, 0.3, 0.45, 0.75];
const SERVER_KILL = 0.6;

/** Runs the plan through the real commands, and returns its log as read back afterwards. */
export async function drain(plan: Plan) {
  const server = await startServer();
  const crew = new Crew(server);
  await Promise.all(Array.from({ length: WORKERS }, () => crew.hire()));

  const startedAt = Date.now();
  const run = sharedworld(["run", "-"], { env: server.env, input: JSON.stringify(plan) });
  const [blows] = await Promise.all([sabotage(server, crew, plan.tasks.length), outputOf(run)]);
  const wallMs = Date.now() - startedAt;

  const log = await readLog(server.client);
  await crew.dismiss();
  await server.stop();
  return { ...blows, wallMs, log };
}

/** Follows the run to its end, striking at a worker just as it has claimed. */
async function sabotage(server: Server, crew: Crew, tasks: number) {
  const kills = WORKER_KILLS.map((share) => share * tasks);
  let claims = 0;
  let outageMs: number | undefined;
  const types = ["task.claimed", "run.ended"];
  for await (const { type, actorName = "" } of server.client.events.follow({ types })) {
    if (type === "run.ended") break;
    claims++;
    if (claims >= (kills[0] ?? Infinity) && crew.replace(actorName)) kills.shift();
    if (claims >= SERVER_KILL * tasks && outageMs === undefined) {
      const killedAt = Date.now();
      await server.restart();
      outageMs = Date.now() - killedAt;
    }
  }
  return { workersKilled: WORKER_KILLS.length - kills.length, outageMs: outageMs ?? Number.NaN };
}

async function readLog(client: Client): Promise<WorldEvent[]> {
  const log: WorldEvent[] = [];
  const page = ({ cursor }: { cursor?: string }) => client.events.list({ cursor, limit: 1000 });
  for await (const event of everyItem(page, {})) {
    if (event.run !== undefined) log.push(event);
  }
  return log;
}

class Crew {
  readonly #server: Server;
  readonly #workers = new Map<string, ReturnType<typeof sharedworld>>();
  #hired = 0;

  constructor(server: Server) {
    this.#server = server;
  }

  /** Resolves once the new worker is at work. */
  hire(): Promise<unknown> {
    const name = `worker-${++this.#hired}`;
    const args = ["work", "--agent", name, "--", "echo", "done"];
    const worker = sharedworld(args, { env: this.#server.env });
    this.#workers.set(name, worker);
    return worker.waitFor(/Working as/);
  }

  replace(name: string): boolean {
    if (!this.#workers.get(name)?.child.kill("SIGKILL")) return false;
    this.#workers.delete(name);
    // One that starts during the outage may give up; the others then do its share.
    this.hire().catch(() => {});
    return true;
  }

  async dismiss(): Promise<void> {
    const workers = [...this.#workers.values()];
    for (const { child } of workers) child.kill("SIGTERM");
    await Promise.all(workers.map((worker) => worker.exited));
  }
}
