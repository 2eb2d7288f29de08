import { NotYet } from "../../kernel/step.ts";
import type { WorldEvent } from "../../protocol/records/events.ts";
import type { Page } from "../../protocol/values.ts";
import type { Caller, Rule, World } from "../context.ts";
import { LOG_TOPIC } from "../log/append.ts";
import { type LogQuery, readLog, readLogBackwards, seqOf } from "../log/read.ts";
import { findName } from "../members/directory.ts";
import { metadataOfRun, visibleRun } from "../tasks/run-rows.ts";

/** The log stores ids; names and the run's metadata are joined in as it is read. */
function joiningIn(world: World) {
  const nameOf = remembering((id) => findName(world, id));
  const metadataOf = remembering((id) => metadataOfRun(world, id));
  return (event: WorldEvent): WorldEvent => ({
    ...event,
    actorName: nameOf(event.actor),
    metadata: (event.run === undefined ? null : metadataOf(event.run)) ?? undefined,
  });
}

export function eventsFor(world: World, caller: Caller, query: LogQuery): Page<WorldEvent> {
  return readLog(world, caller, query, joiningIn(world));
}

const startOf = (world: World, caller: Caller, run: string | undefined) =>
  run === undefined ? 0 : visibleRun(world, caller, run).events_after;

export const listLatest: Rule<"events.latest"> = (world, caller, query) =>
  readLogBackwards(
    world,
    caller,
    { ...query, after: startOf(world, caller, query.run) },
    joiningIn(world),
  );

export const listEvents: Rule<"events.list"> = (world, caller, { cursor, run, ...query }) => {
  const after = Math.max(seqOf(world, cursor), startOf(world, caller, run));
  const page = eventsFor(world, caller, { ...query, after, run });
  const isEmpty = page.items.length === 0 && !page.hasMore;
  return isEmpty ? new NotYet(page, [LOG_TOPIC], { cursor: page.cursor }) : page;
};

function remembering<Value>(find: (id: string) => Value): (id: string) => Value | undefined {
  const found = new Map<string, Value>();
  return (id) => {
    if (!found.has(id)) found.set(id, find(id));
    return found.get(id);
  };
}
