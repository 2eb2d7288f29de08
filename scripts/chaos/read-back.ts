import { type Client, everyItem, limits, type WorldEvent } from "../../src/client/index.ts";
import type { Page } from "../../src/protocol/values.ts";
import type { Aftermath, Stored } from "./history.ts";
import { COUNTERS, LOOP_ROLE, type Seat, sha256 } from "./writes.ts";

type Paging = { limit: number; cursor?: string | undefined };

const all = <Item>(list: (paging: Paging) => Promise<Page<Item>>) =>
  Array.fromAsync(everyItem(list, { limit: limits.pageItems }));

/** Reads all that the load could have written, through the public API and without its journal. */
export async function readBack(tenant: Client, seats: Seat[]): Promise<Aftermath> {
  const stored = await Array.fromAsync(inWorld(tenant));
  for (const seat of seats) stored.push(...(await Array.fromAsync(atSeat(tenant, seat))));

  const counters: Aftermath["counters"] = {};
  for (const key of COUNTERS) {
    const versions = (await all((paging) => tenant.state.history({ key, ...paging }))).reverse();
    counters[key] = versions.map(({ ref, value }) => {
      const { count, mark } = value as { count: number; mark?: string };
      if (mark) stored.push({ kind: "counter", mark, receipt: ref });
      return count;
    });
  }

  const log = await all<WorldEvent>(tenant.events.list);
  for (const { type, cause, actorName, data } of log) {
    // The worker loop does not say what it has claimed, so only the log judges its attempts.
    if (type === "task.claimed" && cause === "call:claims.create" && actorName !== LOOP_ROLE)
      stored.push({ kind: "claim", receipt: String(data.attempt) });
  }
  return { stored, counters, log };
}

async function* inWorld(tenant: Client): AsyncGenerator<Stored> {
  const tasks = await all((paging) => tenant.tasks.list({ kind: "work", ...paging }));
  for (const { id, title, result } of tasks) {
    yield { kind: "task", mark: title, receipt: id };
    if (result) yield { kind: "submission", mark: result.summary, receipt: id };
  }
  for (const { id, statement } of await all((paging) => tenant.findings.list(paging)))
    yield { kind: "finding", mark: statement, receipt: id };
  yield* files(tenant, "artifact", "shared/");
}

async function* atSeat(tenant: Client, { token, peer, room }: Seat): AsyncGenerator<Stored> {
  const own = tenant.with({ token });
  const { messages } = tenant.with({ token: peer.token });
  for (const { id, content } of await all((paging) => messages.inbox(paging)))
    yield { kind: "mail", mark: String(content), receipt: id };
  for (const { key, value, version } of await all((paging) => own.memory.list(paging))) {
    for (let each = 1; each <= version; each++)
      yield { kind: "memory", mark: String(value), receipt: `${key}@${each}` };
  }
  for (const { seq, content } of await all((paging) => own.trajectory.list(paging)))
    yield { kind: "step", mark: String(content), receipt: `step ${seq}` };
  for (const { seq, content } of await all((paging) => own.rooms.messages({ id: room, ...paging })))
    yield { kind: "remark", mark: content, receipt: `remark ${seq}` };
  yield* files(own, "scratch", "scratch/");
}

/** A path is written once, so each version after the first is that write applied again. */
async function* files(
  client: Client,
  kind: Stored["kind"],
  prefix: string,
): AsyncGenerator<Stored> {
  const listed = await all((paging) => client.artifacts.list({ prefix, ...paging }));
  for (const { path, version } of listed) {
    const checksum = await client.artifacts
      .get(path)
      .then(async (reply) => sha256(new Uint8Array(await reply.arrayBuffer())))
      .catch((error) => `unreadable: ${error}`);
    for (let each = 1; each <= version; each++)
      yield { kind, mark: path.slice(prefix.length), receipt: `@${each} ${checksum}` };
  }
}
