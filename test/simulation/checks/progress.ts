import { isFinal } from "../../../src/protocol/records/tasks.ts";
import { edgesIn } from "./dependencies.ts";
import { answersTo, LATENESS_MS, named, timeOf } from "./model.ts";

/** G6: all has ended, with a reason, in time, and with no request to prompt it. */
export function checkEndings({ runs, tasks, idleAt, events }, fail) {
  for (const { id, state, stopReason, endedAt } of [...runs, ...tasks.values()]) {
    if (!isFinal(state) || !stopReason) fail("G6", "everything ends", `${id} is still ${state}`);
    else if (Date.parse(endedAt) > idleAt) fail("G6", "everything ends unprompted", id);
  }
  const ends = Map.groupBy(events("run.ended"), (event) => event.subject);
  for (const { id, endedAt, deadline } of runs) {
    if (ends.get(id)?.length !== 1) fail("G6", "a run's end is logged once", id);
    if (Date.parse(endedAt) > Date.parse(deadline) + LATENESS_MS)
      fail("G6", "a deadline holds", id);
  }
}

export function checkExplanations({ calls }, fail) {
  for (const { call, output } of answersTo(calls("tasks.why"))) {
    const { task, causes } = output;
    const isExplained = causes.length > 0 && causes.every(({ who, detail }) => who && detail);
    if (!isFinal(task.state) && !isExplained)
      fail("G6", "an unfinished task says what it waits for", `${named(call)}: ${output.summary}`);
  }
}

/** The deadline would end a forgotten task too, so it must be seen to move well before that. */
export function checkMovement(model, fail) {
  const freedAt = (id) => {
    const unsealing = model.eventsOn(id).find(({ type }) => type === "task.unsealed");
    return Math.max(...[model.endOf(id), unsealing].map((event) => (event ? timeOf(event) : 0)));
  };
  for (const [id, edges] of Map.groupBy(edgesIn(model), (edge) => edge.dependant)) {
    const [created, next] = model.eventsOn(id).filter(({ data }) => data.state ?? data.from);
    const isLinked = model.eventsOn(id).some(({ type }) => type === "task.linked");
    if (created?.data.state !== "waiting" || !next || isLinked) continue;
    const dueAt = Math.max(timeOf(created), ...edges.map(({ task }) => freedAt(task)));
    if (timeOf(next) > dueAt + LATENESS_MS) fail("G6", "a dependant moves on", id);
  }
  for (const { subject, at } of [
    ...model.events("task.stopping"),
    ...model.events("run.stopping"),
  ]) {
    const end = model.endOf(subject);
    if (end && timeOf(end) > Date.parse(at) + LATENESS_MS)
      fail("G6", "a stop is carried out", subject);
  }
}
