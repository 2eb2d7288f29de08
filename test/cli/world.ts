import { randomUUID } from "node:crypto";
import { afterAll, beforeAll } from "vitest";
import type { Client, Plan } from "../../src/client/index.ts";
import { outputOf, type ProgramOptions } from "../e2e/programs.ts";
import { type Program, type Server, sharedworld, startServer, tempFolder } from "../e2e/server.ts";

/** A world and a working folder for one test, with the command pointed at both. */
export interface TestWorld {
  server: Server;
  client: Client;
  folder: string;
  start(args: string[], options?: ProgramOptions): Program;
  /** Runs a command that must succeed, and gives what it printed. */
  output(args: string[], options?: ProgramOptions): Promise<string>;
  /** Starts a run, and gives its id and a way to read its tasks by key. */
  plan(...tasks: Plan["tasks"]): Promise<TestRun>;
}

interface TestRun {
  id: string;
  task(key: string): ReturnType<Client["tasks"]["get"]>;
}

/** Runs one server for the test file, and gives a way to make worlds in it. */
export function useWorlds(): () => Promise<TestWorld> {
  let server: Server;
  beforeAll(async () => {
    server = await startServer();
  });
  afterAll(() => server.stop());

  return async () => {
    const { name } = await server.client.worlds.create({ name: `world-${randomUUID()}` });
    const client = server.client.with({ world: name });
    const folder = tempFolder();
    const env = { SHAREDWORLD_DATA: server.dataDir, SHAREDWORLD_WORLD: name };
    const start: TestWorld["start"] = (args, options) =>
      sharedworld(args, { cwd: folder, ...options, env: { ...env, ...options?.env } });
    return {
      server,
      client,
      folder,
      start,
      output: (args, options) => outputOf(start(args, options)),
      async plan(...tasks) {
        const run = await client.runs.create({ tasks });
        return { id: run.id, task: (key) => client.tasks.get({ id: run.tasks[key] ?? key }) };
      },
    };
  };
}
