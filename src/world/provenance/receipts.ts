import { pageOf } from "../../kernel/pages.ts";
import { refuseField } from "../../kernel/refusal.ts";
import { atVersion, parseReference } from "../../protocol/references.ts";
import type { Rule } from "../context.ts";
import type { Change, UseRow } from "../reads/uses.ts";
import { recordAt } from "../search/records.ts";
import type { AttemptRow } from "../tasks/attempt-rows.ts";
import { namedTask } from "../tasks/rows.ts";
import { isVeiled } from "../tasks/veils.ts";
import { canSee } from "../visibility.ts";

export const listReads: Rule<"tasks.reads"> = (world, caller, { id, number, ...paging }) => {
  const task = namedTask(world, caller, id);
  if (number !== undefined && number > task.attempts)
    refuseField(
      "not_found",
      "number",
      `is ${number}, and the task has had ${task.attempts} attempts`,
    );
  const query = "SELECT * FROM attempts WHERE task = ? AND number = ?";
  const attempt = isVeiled(world, caller, task)
    ? undefined
    : world.sql.first<AttemptRow>(query, id, number ?? task.attempts);
  // A name that was asked for in vain belongs to no record, and so has no audience but its asker.
  const isAsker = caller.kind === "tenant" || attempt?.member === caller.id;

  return pageOf("reads", paging, {
    origin: "",
    rows(after: string, count) {
      const [source = "", how = "", version = 0] = after.split("\n");
      return world.sql.all<UseRow>(
        `SELECT * FROM uses WHERE user = ? AND (source, how, version) > (?, ?, ?)
         ORDER BY source, how, version LIMIT ?`,
        ...[attempt?.id ?? null, source, how, Number(version), count],
      );
    },
    position: ({ source, how, version }) => `${source}\n${how}\n${version}`,
    view({ source, version, how, change }) {
      const ref = atVersion(source, version);
      const wasAbsent = version === 0 && parseReference(source).kind !== "task";
      if (!(wasAbsent ? isAsker : recordAt(world, caller, ref))) return undefined;
      const told: Change | null = JSON.parse(change ?? "null");
      return {
        ref,
        version,
        how,
        change: told && canSee(world, caller, told.audience) ? told.change : null,
      };
    },
  });
};
