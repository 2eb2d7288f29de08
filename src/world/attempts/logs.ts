import { pageOf } from "../../kernel/pages.ts";
import { refuse } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { jsonBytes } from "../../protocol/values.ts";
import { type LineRow, movedAttempt } from "../bundles.ts";
import { type Caller, hasFinalSay, type Rule, type World } from "../context.ts";
import { familyOf } from "../members/sub-agents.ts";
import { type AttemptRow, findAttempt, liveAttemptsOf } from "../tasks/attempt-rows.ts";
import { hasHeld } from "../tasks/authors.ts";
import { knowsOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { isVeiled } from "../tasks/veils.ts";

/** What a line costs besides its content, so that empty ones are bounded too. */
const LINE_BYTES = 50;

/** The end of a log says most about a failure, so a full one loses its start and refuses nothing. */
export const appendLog: Rule<"logs.append"> = (world, _, { id, lines }) => {
  const query = "SELECT upto, number FROM log_lines WHERE attempt = ? ORDER BY upto DESC LIMIT 1";
  let { upto, number } = world.sql.first<LineRow>(query, id) ?? { upto: 0, number: 0 };
  for (const { type, content } of lines) {
    upto += jsonBytes(content) + LINE_BYTES;
    world.sql.run(
      "INSERT INTO log_lines VALUES (?, ?, ?, ?, ?, ?)",
      id,
      upto,
      ++number,
      type,
      world.now,
      JSON.stringify(content),
    );
  }
  world.sql.run(
    "DELETE FROM log_lines WHERE attempt = ? AND upto <= ?",
    id,
    upto - limits.logBytes,
  );
  return { first: number - lines.length + 1, last: number };
};

export const listLog: Rule<"logs.list"> = (world, caller, { id, ...paging }) => {
  const attempt = findAttempt(world, id);
  if (!attempt || !knowsOf(world, caller, attempt.task))
    refuse(
      "not_found",
      `There is no attempt ${quote(id)}. List its task's attempts for their ids.`,
    );
  checkMayRead(world, caller, attempt);
  const moved = movedAttempt(world, id)?.lines;
  return pageOf("log", paging, {
    origin: 0,
    rows: (after: number, count) =>
      moved?.filter(({ upto }) => upto > after).slice(0, count) ??
      world.sql.all<LineRow>(
        "SELECT * FROM log_lines WHERE attempt = ? AND upto > ? ORDER BY upto LIMIT ?",
        id,
        after,
        count,
      ),
    position: (row) => row.upto,
    view: ({ number, type, content, at }) => ({
      number,
      type,
      content: JSON.parse(content),
      at: toTime(at),
    }),
  });
};

function checkMayRead(world: World, caller: Caller, attempt: AttemptRow): void {
  const task = taskRow(world, attempt.task);
  if (isVeiled(world, caller, task))
    refuse("sealed", "That is blind work, and its log is sealed with it.");
  if ([attempt.member, attempt.executor].includes(caller.id)) return;
  if (task.errand === "cue" && caller.kind !== "tenant")
    refuse(
      "not_permitted",
      "A cue's log may repeat what was said in a room, so it is for its holder.",
    );
  const isParent =
    familyOf(world, attempt.member).includes(caller.id) || gaveOut(world, caller, task);
  if (!isParent && !hasFinalSay(caller))
    refuse(
      "not_permitted",
      "A process log is for its attempt's holder, whoever gave out the task, and people.",
    );
  if (isJudging(world, caller, task))
    refuse("not_permitted", "You are judging work of this run. Judge it by what was submitted.");
}

/** To ask a question, or to bring about a review of one's own work, is not to be over whoever takes it. */
function gaveOut(world: World, { id }: Caller, task: TaskRow): boolean {
  if (task.errand !== null || task.kind === "question") return false;
  return task.created_by === id || (task.parent !== null && hasHeld(world, task.parent, id));
}

function isJudging(world: World, caller: Caller, { run }: TaskRow): boolean {
  return liveAttemptsOf(world, caller.id, limits.listItems)
    .map((held) => taskRow(world, held.task))
    .some((held) => held.run === run && held.kind !== "work" && held.kind !== "question");
}
