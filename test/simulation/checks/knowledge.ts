import { answersTo, named } from "./model.ts";

/** Each entry that a write was answered with, beside the version that it expected. */
function writesIn({ done }) {
  return [
    ...done("state.set").map((call) => ({ call, asked: call.input, entry: call.output })),
    ...done("state.commit").flatMap((call) =>
      call.output.entries.map((entry) => {
        const asked = call.input.entries.find(({ value }) => value === entry.value);
        return { call, asked, entry };
      }),
    ),
  ];
}

const addressOf = ({ scope, key }) => `${scope} ${key}`;

/** G8: an entry is a register that is only ever compared and set. */
export function checkEntries(model, fail) {
  const writes = writesIn(model);
  for (const { call, asked, entry } of writes) {
    if (entry.version !== asked.expectedVersion + 1)
      fail("G8", "a write replaces the version that it expected", named(call));
  }
  const byAddress = Map.groupBy(writes, ({ entry }) => addressOf(entry));
  const kept = new Map(
    model.entries.map((entry) => [`${addressOf(entry)} ${entry.version}`, entry]),
  );
  for (const { call, sentAt, output } of answersTo(model.calls("state.get"))) {
    const isNewer = (write) => write.call.doneAt < sentAt && write.entry.version > output.version;
    const isKept = kept.get(`${addressOf(output)} ${output.version}`)?.value === output.value;
    if (!isKept || byAddress.get(addressOf(output))?.some(isNewer))
      fail("G1", "a read gives the last answered write", named(call));
  }
}

/** G8: a result is marked stale when an entry that its attempt read is changed afterwards. */
export function checkStaleness(model, fail) {
  const changes = Map.groupBy(model.events("state.changed"), ({ data }) => addressOf(data));
  for (const call of model.done("state.get")) {
    const attempt = model.attempts.get(call.caller.attempt?.id);
    const end = attempt && model.endOf(attempt.task);
    if (end?.type !== "task.completed" || end.data.attempt !== attempt.id) continue;
    if (model.tasks.get(attempt.task).kind !== "work") continue;
    const change = changes
      .get(addressOf(call.output))
      ?.find(({ data }) => data.version > call.output.version);
    // A task may revise what it or its run has built on, and may read a change before it ends.
    if (!change || change.seq < end.seq || change.run === end.run) continue;
    const isMarked = model.eventsOn(attempt.task).some(({ type }) => type === "task.stale");
    if (!isMarked)
      fail(
        "G8",
        "what rests on a change is stale",
        `${attempt.task} read in ${named(call)} what event ${change.seq} changed`,
      );
  }
}
