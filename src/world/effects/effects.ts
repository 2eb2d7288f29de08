import { pageOf } from "../../kernel/pages.ts";
import { overLimit, refuse, refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { limits } from "../../protocol/limits.ts";
import type { Effect } from "../../protocol/records/requests.ts";
import { asMember, type Rule, type World } from "../context.ts";
import { spawnersOf } from "../members/sub-agents.ts";
import { emitOn } from "../tasks/announcing.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { interruptionOf } from "../tasks/interrupting.ts";
import { namedTask, originOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { markBlocked } from "../tasks/states.ts";
import { stopOver } from "../tasks/stopping.ts";
import { isVeiled } from "../tasks/veils.ts";
import { denialOf, printOf, useGrant } from "./grants.ts";

interface EffectRow {
  key: string;
  attempt: string;
  fingerprint: string;
  done: number;
  repeatable: number;
  result: string | null;
}

function findEffect(world: World, task: TaskRow, key: string): EffectRow | undefined {
  return world.sql.first("SELECT * FROM effects WHERE origin = ? AND key = ?", originOf(task), key);
}

export const beginEffect: Rule<"effects.begin"> = (
  world,
  caller,
  { id, key, repeatable, action = key, details },
) => {
  const attempt = attemptRow(world, id);
  const task = taskRow(world, attempt.task);
  const known = findEffect(world, task, key);
  if (known?.done) return effectView(known);
  if (known && !known.repeatable) {
    refuse(
      "wrong_state",
      `The effect ${quote(key)} was begun and may have happened. Confirm it, or that it did not.`,
    );
  }
  if (stopOver(world, task) || interruptionOf(attempt)) {
    refuse("wrong_state", "The attempt was told to stop, and may begin no effect. Release it.");
  }
  if (!known) checkRoom(world, task);
  const { member } = asMember(caller);
  const denial = denialOf(world, action, [member, ...spawnersOf(world, member.parent)]);
  if (denial) refuse("not_permitted", denial);
  // Repeating exactly what was approved needs no second approval.
  const print = printOf(action, details);
  const grant =
    known?.fingerprint === print ? undefined : useGrant(world, task.id, action, details);

  const row = world.sql.one<EffectRow>(
    `INSERT INTO effects (origin, key, attempt, done, repeatable, fingerprint) VALUES (?, ?, ?, 0, ?, ?)
     ON CONFLICT DO UPDATE SET attempt = excluded.attempt, repeatable = excluded.repeatable,
       fingerprint = excluded.fingerprint RETURNING *`,
    originOf(task),
    key,
    id,
    Number(repeatable),
    print,
  );
  emitOn(world, task, "effect.begun", { attempt: id, grant });
  return effectView(row);
};

function checkRoom(world: World, task: TaskRow): void {
  const query = "SELECT count(*) AS count FROM effects WHERE origin = ?";
  if (world.sql.one<{ count: number }>(query, originOf(task)).count < limits.effectsPerTask) return;
  refuse(
    "limit_reached",
    `A task may have ${limits.effectsPerTask} effects. Delegate the rest.`,
    overLimit("effectsPerTask"),
  );
}

export const confirmEffect: Rule<"effects.confirm"> = (world, _, { id, key, happened, result }) => {
  const task = taskRow(world, attemptRow(world, id).task);
  const known =
    findEffect(world, task, key) ??
    refuseField("not_found", "key", `${quote(key)} was never begun; begin it first`);
  if (known.done) return effectView(known);
  decideEffect(world, task, key, happened, result);
  return effectView(findEffect(world, task, key) ?? known);
};

export function decideEffect(
  world: World,
  task: TaskRow,
  key: string,
  happened: boolean,
  result: unknown,
): void {
  if (happened) {
    const query = "UPDATE effects SET done = 1, result = ? WHERE origin = ? AND key = ?";
    world.sql.run(query, JSON.stringify(result ?? null), originOf(task), key);
  } else {
    world.sql.run("DELETE FROM effects WHERE origin = ? AND key = ?", originOf(task), key);
  }
  emitOn(world, task, "effect.confirmed", { happened });
}

/** The keys of effects that may or may not have happened, and must not be done twice. */
export function unconfirmedEffects(world: World, task: TaskRow): string[] {
  if (world.sql.isEmpty("effects")) return [];
  const query =
    "SELECT key FROM effects WHERE origin = ? AND NOT done AND NOT repeatable ORDER BY key";
  return world.sql.all<EffectRow>(query, originOf(task)).map((row) => row.key);
}

export function blockIfUnconfirmed(world: World, task: TaskRow): void {
  const [key] = unconfirmedEffects(world, task);
  if (key === undefined) return;
  const detail = `The effect ${quote(key)} was begun and never confirmed. Find out whether it happened.`;
  markBlocked(world, task.id, "effect_unconfirmed", detail);
}

export const listEffects: Rule<"effects.list"> = (world, caller, { id, ...paging }) => {
  const task = namedTask(world, caller, id);
  if (isVeiled(world, caller, task))
    refuse("sealed", "The task is blind work. Its effects are shown once it is unsealed.");
  const origin = originOf(task);
  return pageOf("effects", paging, {
    origin: "",
    rows: (after: string, count) =>
      world.sql.all<{ key: string }>(
        "SELECT key FROM effects WHERE origin = ? AND key > ? ORDER BY key LIMIT ?",
        origin,
        after,
        count,
      ),
    position: (row) => row.key,
    view({ key }) {
      const row = findEffect(world, task, key);
      // A clone shares the task's effects, and may be sealed where the task is not.
      const maker = row && taskRow(world, attemptRow(world, row.attempt).task);
      return maker && !isVeiled(world, caller, maker) ? effectView(row) : undefined;
    },
  });
};

function effectView({ key, done, result, repeatable, attempt }: EffectRow): Effect {
  return {
    key,
    state: done ? "done" : "begun",
    result: JSON.parse(result ?? "null"),
    repeatable: repeatable === 1,
    attempt,
  };
}
