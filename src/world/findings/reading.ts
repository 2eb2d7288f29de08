import { pageOf } from "../../kernel/pages.ts";
import { findingRef } from "../../protocol/references.ts";
import type { Rule } from "../context.ts";
import { isStale } from "../reads/stale.ts";
import { noteServed } from "../reads/uses.ts";
import { namedTask } from "../tasks/rows.ts";
import { visibleRun } from "../tasks/run-rows.ts";
import { canSee } from "../visibility.ts";
import {
  audienceOfFinding,
  type FindingRow,
  findingView,
  namedFinding,
  statusOf,
  subjectKeyOf,
  useOfFinding,
} from "./rows.ts";

export const getFinding: Rule<"findings.get"> = (world, caller, { id }) => {
  const finding = findingView(world, caller, namedFinding(world, caller, id));
  noteServed(world, caller, useOfFinding(finding, "read"));
  return finding;
};

export const listFindings: Rule<"findings.list"> = (world, caller, input) => {
  const { run, task, status, kind, subject, stale } = input;
  if (run !== undefined) visibleRun(world, caller, run);
  if (task !== undefined) namedTask(world, caller, task);
  const isWanted = (row: FindingRow) =>
    (run === undefined || row.run === run) &&
    (status === undefined || statusOf(row) === status) &&
    (kind === undefined || row.kind === kind) &&
    (subject === undefined || row.subject_key === subjectKeyOf(subject)) &&
    (stale === undefined || isStale(world, findingRef(row.id)) === stale);
  const [within, id] = task ? ["task = ?3", task] : run ? ["run = ?3", run] : ["?3 IS NULL", null];

  const page = pageOf("findings", input, {
    origin: 0,
    rows: (after: number, count) =>
      world.sql.all<FindingRow>(
        `SELECT * FROM findings WHERE seq > ?1 AND ${within} ORDER BY seq LIMIT ?2`,
        after,
        count,
        id,
      ),
    position: (row) => row.seq,
    view: (row) =>
      isWanted(row) && canSee(world, caller, audienceOfFinding(row))
        ? findingView(world, caller, row)
        : undefined,
  });
  for (const finding of page.items) noteServed(world, caller, useOfFinding(finding, "glance"));
  return page;
};
