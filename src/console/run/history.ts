import { limits, type TaskState, type WorldEvent } from "../../client/index.ts";
import { taskState } from "../../protocol/records/tasks.ts";
import { useQuery } from "../query.ts";
import { useWorld } from "../world.ts";

interface History {
  events: WorldEvent[];
  cursor: string | undefined;
}

/** A run's events. Each reading takes only what is new, and none goes on past the run's end. */
export function useHistory(run: string) {
  const { client } = useWorld();
  async function load(last: History = { events: [], cursor: undefined }): Promise<History> {
    let { events, cursor } = last;
    for (let hasMore = true; hasMore && !events.some(({ type }) => type === "run.ended"); ) {
      const page = await client.events.list({ run, cursor, limit: limits.pageItems });
      events = page.items.length > 0 ? [...events, ...page.items] : events;
      ({ cursor, hasMore } = page);
    }
    return { events, cursor };
  }
  return useQuery(load, [run], { on: (event) => event.run === run });
}

/** The state into which an event put its task, if it did. */
function stateAfter({ type, data }: WorldEvent): TaskState | undefined {
  const [subject, verb] = type.split(".");
  if (subject !== "task") return undefined;
  const state = verb === "created" ? data.state : verb === "claimed" ? "running" : verb;
  return taskState.options.find((one) => one === state);
}

export function statesAfter(events: WorldEvent[]): Map<string, TaskState> {
  const states = new Map<string, TaskState>();
  for (const event of events) {
    const state = stateAfter(event);
    if (state) states.set(event.subject, state);
  }
  return states;
}

/** The judges that said no. Their tasks are `completed`, which alone would read as a pass. */
export const rejectionsIn = (events: WorldEvent[]) =>
  new Set(
    events.flatMap(({ type, subject, data }) =>
      type === "task.completed" && data.verdict === "reject" ? subject : [],
    ),
  );

/** An attempt, from its claim to the next move of its task. */
export interface Span {
  attempt: string;
  task: string;
  agent: string;
  outcome: string;
  from: WorldEvent;
  /** Unset while it is live. */
  to?: WorldEvent;
}

export function spansIn(events: WorldEvent[]): Span[] {
  const spans = new Map<string, Span>();
  const live = new Map<string, Span>();
  for (const event of events) {
    const { type, subject, data } = event;
    const ended = type === "attempt.ended" || type === "task.returned";
    const told = ended && spans.get(String(data.attempt ?? subject));
    if (told) told.outcome = String(data.outcome);
    const span = stateAfter(event) && live.get(subject);
    if (span) {
      span.to = event;
      if (span.outcome === "running") span.outcome = "submitted";
      live.delete(subject);
    }
    if (type !== "task.claimed") continue;
    const [attempt, agent] = [String(data.attempt), event.actorName ?? event.actor];
    const begun = { attempt, task: subject, agent, outcome: "running", from: event };
    spans.set(attempt, begun);
    live.set(subject, begun);
  }
  return [...spans.values()];
}
