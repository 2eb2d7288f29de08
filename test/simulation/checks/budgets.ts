import { wasRefused } from "../calls.ts";
import { named, timeOf } from "./model.ts";

/** The sum of each attempt's highest report. */
function centsIn(reports) {
  const highest = new Map();
  for (const { input } of reports)
    highest.set(input.id, Math.max(highest.get(input.id) ?? 0, input.usage.cents));
  return [...highest.values()].reduce((sum, cents) => sum + cents, 0);
}

/** The tasks whose budgets pay for a task. What the world makes is charged to the run alone. */
function payersOf({ tasks, drafts, lineageOf }, id) {
  const { kind, run } = tasks.get(id);
  return kind === "work" || drafts.has(id) ? lineageOf(id) : [run];
}

/** G9: by the clients' own count, nothing starts on a budget that is spent. */
export function checkBudgets(model, fail) {
  const { tasks, drafts } = model;
  const reports = model.ours.filter(
    ({ input, caller }) => input.usage && tasks.has(caller.attempt.task.id),
  );
  const byRun = Map.groupBy(reports, ({ caller }) => caller.attempt.task.run);
  for (const { id, task, start } of model.attempts.values()) {
    if (tasks.get(task).needs === "person") continue;
    for (const payer of payersOf(model, task)) {
      const budget = drafts.get(payer)?.budget?.cents;
      const isCharged = ({ doneAt, caller }) =>
        doneAt < timeOf(start) && payersOf(model, caller.attempt.task.id).includes(payer);
      if (budget && centsIn(byRun.get(start.run)?.filter(isCharged) ?? []) >= budget)
        fail(
          "G9",
          "nothing starts on a spent budget",
          `${id} began after ${payer} had spent its ${budget}`,
        );
    }
  }
  for (const { id, usage } of model.runs) {
    const own = byRun.get(id) ?? [];
    const counted = usage.cents ?? 0;
    if (counted < centsIn(own.filter((call) => call.output)))
      fail("G9", "all reported usage is counted", id);
    if (counted > centsIn(own.filter((call) => !wasRefused(call))))
      fail("G2", "usage is counted once, and not if refused", id);
  }
}

export function checkChildren(model, fail) {
  const budgetOf = (id) => model.tasks.get(id).budget.cents?.total;
  for (const id of model.tasks.keys()) {
    const above = model.lineageOf(id).slice(1).find(budgetOf);
    if (above && budgetOf(id) > budgetOf(above))
      fail("G9", "a child's budget is within its parent's", id);
  }
  const folders = new Map(
    model.done("attempts.spawn").map(({ input, output }) => [output.agent.id, input.write]),
  );
  const spawners = new Map(
    model.events("agent.created").map(({ subject, data }) => [subject, data.parent]),
  );
  for (const call of model.done("artifacts.put")) {
    for (let agent = call.caller.attempt?.agent; agent; agent = spawners.get(agent)) {
      if (folders.get(agent)?.every((folder) => !call.input.path.startsWith(folder)))
        fail("G9", "a sub-agent keeps within what it was given", named(call));
    }
  }
}
