import { isFinal } from "../../../src/protocol/records/tasks.ts";

/** How late anything timed may be: an alarm that is late, and then crashes again and again. */
export const LATENESS_MS = 10 * 60_000;

export const timeOf = (event) => Date.parse(event.at);

export const isEnd = ({ type }) => type.startsWith("task.") && isFinal(type.slice("task.".length));

const listing = (groups) => (key) => groups.get(key) ?? [];

/** Each attempt in the log, with the event that ended it. */
function attemptsIn(log) {
  const attempts = new Map();
  const latest = new Map();
  for (const event of log) {
    const { type, subject, data } = event;
    if (type === "task.claimed") {
      const attempt = { id: data.attempt, task: subject, executor: event.actor, start: event };
      attempts.set(attempt.id, attempt);
      latest.set(subject, attempt);
    } else if (type === "attempt.ended") attempts.get(subject).end ??= event;
    else if (data.from === "running") latest.get(subject).end ??= event;
  }
  return attempts;
}

/** Each task as its maker asked for it, with its edges by id. */
function draftsIn(done) {
  const drafts = new Map();
  function add(draft, id, ids = {}) {
    const edges = (draft.dependsOn ?? []).map((edge) => ({
      ...edge,
      task: ids[edge.task] ?? edge.task,
    }));
    drafts.set(id, { ...draft, edges });
  }
  for (const { input, output } of [...done("runs.create"), ...done("attempts.delegate")])
    for (const draft of input.tasks ?? []) add(draft, output.tasks[draft.key], output.tasks);
  for (const { input, output } of done("runs.create")) add(input, output.id);
  for (const { input, output } of done("tasks.create")) add(input, output.id);
  for (const { input, output } of done("attempts.spawn")) add(input.task, output.task.id);
  return drafts;
}

/** What the clients asked and were told, arranged for the checks. None of it comes from the product's tables. */
export function modelOf({ history, admin }, found) {
  const isOurs = ({ caller }) => caller.tenant === admin.tenant;
  const ours = history.filter(isOurs);
  const calls = listing(Map.groupBy(ours, (call) => call.operation));
  const done = (operation) => calls(operation).filter((call) => call.output);
  const tasks = new Map(found.tasks.map((task) => [task.id, task]));
  const attempts = attemptsIn(found.log);
  const origins = new Map(history.flatMap((call) => call.marks.map((mark) => [mark, call])));
  const eventsOn = listing(Map.groupBy(found.log, (event) => event.subject));
  const lineageOf = (id) => (id ? [id, ...lineageOf(tasks.get(id).parent)] : []);
  return {
    ...found,
    history,
    ours,
    isOurs,
    calls,
    done,
    tasks,
    attempts,
    eventsOn,
    /** The task, and those above it. */
    lineageOf,
    drafts: draftsIn(done),
    members: new Map(
      ours.flatMap(({ caller: { member } }) => (member ? [[member.id, member]] : [])),
    ),
    events: listing(Map.groupBy(found.log, (event) => event.type)),
    childrenOf: listing(Map.groupBy(found.tasks, (task) => task.parent)),
    attemptsOn: listing(Map.groupBy(attempts.values(), (attempt) => attempt.task)),
    endOf: (id) => eventsOn(id).find((event) => isEnd(event) || event.type === "run.ended"),
    /** The call that wrote a text. */
    originOf: (text) => origins.get(/mark\d+/.exec(text)?.[0]),
    /** Each claim that was answered, by whichever call. */
    claims: [...done("claims.create"), ...done("attempts.submit")].flatMap((call) => {
      const { attempt } =
        call.operation === "claims.create" ? call.output : (call.output.next ?? {});
      return attempt ? [{ call, attempt }] : [];
    }),
  };
}

/** Every answer of success that any copy of these calls got. */
export const answersTo = (calls) =>
  calls.flatMap((call) => call.tries.flatMap((one) => (one.output ? [{ ...one, call }] : [])));

export const named = ({ number, operation }) => `#${number} ${operation}`;
