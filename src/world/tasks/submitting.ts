import { refuse } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { makeCurrent, publish, type Version } from "../artifacts/versions.ts";
import type { Rule, World } from "../context.ts";
import { endAttempt } from "./attempts.ts";
import { type Checked, checkResult } from "./contracts.ts";
import { takeBack, takeReport } from "./leases.ts";
import type { TaskRow } from "./rows.ts";
import { end } from "./states.ts";
import { stopOver } from "./stopping.ts";
import { taskView } from "./views.ts";

const MOVED_NAMED = 5;

export const submit: Rule<"attempts.submit"> = (world, caller, input) => {
  const task = takeReport(world, input);
  const halt = stopOver(world, task);
  if (halt) {
    const stop = { reason: halt.detail ?? halt.reason, by: halt.by };
    refuse("wrong_state", "The task was told to stop, and takes no result. Release the attempt.", {
      stop,
    });
  }
  const checked = checkResult(world, caller, task, input);

  const isDone = checked.result.status === "completed";
  const moved = isDone ? checked.deliverables.filter((draft) => draft.base !== draft.current) : [];
  if (moved.length > 0) takeBack(world, task, "conflict", lostRace(moved));
  else accept(world, task, checked);
  return taskView(world, task.id);
};

/** A partial result's artifacts can be read by version, but it has not earned making them current. */
function accept(world: World, task: TaskRow, { result, deliverables, cited }: Checked): void {
  const isDone = result.status === "completed";
  for (const version of [...deliverables, ...cited]) publish(world, version, task.run);
  if (isDone) for (const version of deliverables) makeCurrent(world, version);
  world.sql.run("UPDATE tasks SET result = ? WHERE id = ?", JSON.stringify(result), task.id);
  endAttempt(world, task, "submitted", null);
  end(world, task, {
    state: result.status,
    reason: isDone ? "accepted" : "partial_result",
    detail: null,
  });
}

function lostRace(moved: Version[]): string {
  const named = moved
    .slice(0, MOVED_NAMED)
    .map(({ path, base, current }) => `${quote(path)} went from version ${base} to ${current}`);
  return `While the work was being done, ${named.join(", and ")}. Do it again from what is current.`;
}
