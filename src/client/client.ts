import type { Input, Output } from "../protocol/catalogue.ts";
import type { WorldImport } from "../protocol/records/archives.ts";
import type { WorldEvent } from "../protocol/records/events.ts";
import type { Transcript } from "../protocol/records/rooms.ts";
import type { Wake } from "../protocol/records/sleep.ts";
import type { Run } from "../protocol/records/tasks.ts";
import { type ApplyOptions, apply } from "./apply/apply.ts";
import type { Applied, Declaration } from "./apply/declaration.ts";
import { type Archive, exportWorld, importWorld } from "./archives.ts";
import { artifactBytes } from "./artifacts.ts";
import { type ClientOptions, changed, connectionOf } from "./connection.ts";
import {
  callJson,
  type Group,
  groupOf,
  groups,
  type JsonOperation,
  type Operations,
} from "./operations.ts";
import { type AiSdkTool, aiSdkTools } from "./tools.ts";
import { trajectoryLines } from "./trajectory.ts";
import type { CallOptions, Connection } from "./transport.ts";
import {
  type FollowQuery,
  followEvents,
  followRoom,
  sleep,
  type WaitOptions,
  waitForRun,
} from "./waiting.ts";
import type { Handler } from "./worker/job.ts";
import { type WorkOptions, work } from "./worker/loop.ts";

export interface Client extends Operations {
  readonly url: string;
  readonly world: string;
  artifacts: Operations["artifacts"] & ReturnType<typeof artifactBytes>;
  events: Operations["events"] & {
    /** Yields each event once and in order until the signal aborts. Outages are waited out. */
    follow(query?: FollowQuery, options?: WaitOptions): AsyncGenerator<WorldEvent>;
  };
  rooms: Operations["rooms"] & {
    /** Yields each page of the transcript that has news, until the room closes or the signal aborts. */
    follow(
      query: { id: string; cursor?: string | undefined },
      options?: WaitOptions,
    ): AsyncGenerator<Transcript>;
  };
  runs: Operations["runs"] & {
    /** Resolves with the run once it has ended, however it ended. */
    wait(input: { id: string }, options?: WaitOptions): Promise<Run>;
  };
  tools: Operations["tools"] & {
    /** The caller's tools, as the `tools` of the AI SDK's `generateText` or an agent. */
    forAiSdk(): Promise<Record<string, AiSdkTool>>;
  };
  trajectory: Operations["trajectory"] & {
    /** Yields the whole trajectory as JSON Lines: each step as one line, with its newline. */
    export(query?: { after?: number | undefined }, options?: WaitOptions): AsyncGenerator<string>;
  };
  worlds: Operations["worlds"] & {
    /** Yields the world's archive, as it is now: each line with its newline. */
    export(options?: WaitOptions): AsyncGenerator<string>;
    /** Makes a new world from an archive. If that fails, nothing is left of it. */
    import(input: Archive, options?: WaitOptions): Promise<WorldImport>;
  };
  /** Makes a world match a declaration. It is safe to repeat, and deletes nothing. */
  apply(declaration: Declaration, options?: ApplyOptions): Promise<Applied>;
  /** Calls an operation by its name in the catalogue. */
  call<Name extends JsonOperation>(
    name: Name,
    input: Input<Name>,
    options?: CallOptions,
  ): Promise<Output<Name>>;
  /** Starts a plan, whole or stored, and resolves with its run once that has ended, however it ended. */
  run(plan: Input<"runs.create">, options?: CallOptions): Promise<Run>;
  /** Sleeps, and resolves with the wake. Aborting stops the waiting, and not the sleep. */
  sleep(terms?: Input<"me.sleep">, options?: CallOptions): Promise<Wake>;
  /** Claims tasks and runs the handler on each, until `options.signal` aborts. */
  work(options: WorkOptions, handler: Handler): Promise<void>;
  /** A client like this one, but for another world, token or attempt. */
  with(options: ClientOptions): Client;
}

export function createClient(options: ClientOptions = {}): Client {
  return clientOn(connectionOf(options));
}

/** What a group has besides its operations. */
const extras: { [Name in Group]?: (api: Client, connection: Connection) => Partial<Client[Name]> } =
  {
    artifacts: (_, connection) => artifactBytes(connection),
    events: (api) => ({ follow: (query, options) => followEvents(api, query, options) }),
    rooms: (api) => ({ follow: (query, options) => followRoom(api, query, options) }),
    runs: (api) => ({ wait: ({ id }, options) => waitForRun(api, id, options) }),
    tools: (api) => ({ forAiSdk: () => aiSdkTools(api) }),
    trajectory: (api) => ({ export: (query, options) => trajectoryLines(api, query, options) }),
    worlds: (api) => ({
      export: (options) => exportWorld(api, options),
      import: (input, options) => importWorld(api, input, options),
    }),
  };

/** A worker makes a client for each attempt, so each group of methods is made when it is first used. */
class Groups {
  readonly #connection: Connection;
  readonly #made: Partial<Record<Group, object>> = {};

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  static {
    for (const group of groups) {
      Object.defineProperty(Groups.prototype, group, {
        get(this: Groups & Client) {
          this.#made[group] ??= {
            ...groupOf(this.#connection, group),
            ...extras[group]?.(this, this.#connection),
          };
          return this.#made[group];
        },
      });
    }
  }
}

function clientOn(connection: Connection): Client {
  const own: Omit<Client, Group> = {
    url: connection.url,
    world: connection.world,
    apply: (declaration, options) => apply(connection, declaration, options),
    call: (name, input, options) => callJson(connection, name, input, options),
    async run(plan, options) {
      const { id } = await client.runs.create(plan, options);
      return waitForRun(client, id, options);
    },
    sleep: (terms, options) => sleep(client, terms, options),
    work: (options, handler) =>
      work(client, options, handler, () => connection.lines.hold(connection)),
    with: (changes) => clientOn(changed(connection, changes)),
  };
  const client = Object.assign(new Groups(connection) as Groups & Client, own);
  return client;
}
