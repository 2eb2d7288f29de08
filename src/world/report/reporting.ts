import { allowanceOf } from "../../kernel/allowance.ts";
import { refuse } from "../../kernel/refusal.ts";
import { limits } from "../../protocol/limits.ts";
import type { Report, ReportGap } from "../../protocol/records/reports.ts";
import { taskRef } from "../../protocol/references.ts";
import type { Caller, Rule, World } from "../context.ts";
import { type FindingRow, findingRow, isLive } from "../findings/rows.ts";
import { callerMay } from "../members/roles.ts";
import { noteServed } from "../reads/uses.ts";
import { knownFinding } from "../search/records.ts";
import { visibleRun } from "../tasks/run-rows.ts";
import { runView } from "../tasks/views.ts";
import { bySeverity, conclusionOf, gapFor, lackOf, lapseOf } from "./conclusions.ts";
import { conflictsIn } from "./conflicts.ts";
import { taskGaps } from "./gaps.ts";
import { merged } from "./merging.ts";
import { findingsIn, lineOf, notFoundAgain, wasFoundBefore } from "./series.ts";

const SECTIONS = ["conclusions", "conflicts", "gaps", "dismissed", "gone"] as const;

export const getReport: Rule<"runs.report"> = (world, caller, { id, tokens }) => {
  if (!callerMay(caller, "findings.get"))
    refuse(
      "not_permitted",
      "A report is made of findings, and your role may not call findings.get.",
    );
  const report = within(tokens, wholeReport(world, caller, id));
  for (const { id } of caller.attempt ? report.conclusions.flatMap((one) => one.findings) : []) {
    const { glance } = knownFinding(world, findingRow(world, id));
    if (glance) noteServed(world, caller, glance);
  }
  return report;
};

function wholeReport(world: World, caller: Caller, id: string): Report {
  const { title, state, stale } = runView(world, caller, visibleRun(world, caller, id));
  const line = lineOf(world, id);
  const { rows, isWhole } = findingsIn(world, caller, line);
  const live = Map.groupBy(rows.filter(isLive), (row) => lapseOf(world, row));
  const groups = merged(live.get(undefined) ?? []);
  const { conflicts, contested } = conflictsIn(world, caller, rows, groups);
  const uncontested = Map.groupBy(
    groups.filter((group) => !contested.has(group)),
    lackOf,
  );

  const tooMany = `The run has over ${limits.findingsPerReport} findings, and only the first are read.`;
  const gaps: ReportGap[] = [
    ...(isWhole ? [] : [{ reason: "too_many", ref: taskRef(id), detail: tooMany } as const]),
    ...taskGaps(world, caller, id),
    ...[...live].flatMap(([lapse, some]) =>
      lapse ? merged(some).map(([row]) => gapFor(lapse, row)) : [],
    ),
    ...[...uncontested].flatMap(([lack, some]) =>
      lack ? some.map(([row]) => gapFor(lack, row)) : [],
    ),
  ];
  const gone = state === "completed" && isWhole ? notFoundAgain(world, caller, line, rows) : [];
  return {
    run: { id, title, state, stale },
    conclusions: (uncontested.get(undefined) ?? [])
      .map((group) => conclusionOf(world, group, !wasFoundBefore(world, caller, line, group)))
      .sort(bySeverity),
    conflicts,
    gaps,
    dismissed: mentions(rows.filter((row) => row.dismissed)),
    gone: mentions(gone.filter((row) => isLive(row) && lackOf([row]) === undefined)),
    omitted: null,
  };
}

const mentions = (rows: FindingRow[]) =>
  merged(rows).map(([{ id, statement }]) => ({ id, statement }));

/** Takes from each section in turn, so that many conclusions do not hide a conflict or a gap. */
function within(tokens: number | undefined, report: Report): Report {
  const fits = allowanceOf(tokens);
  const advice = "did not fit. Ask again with more tokens, or list the run's findings.";
  fits(JSON.stringify([report.run, advice]));
  const kept = new Set<object>();
  const longest = Math.max(...SECTIONS.map((section) => report[section].length));
  let misses = 0;
  for (let index = 0; index < longest && misses < limits.problemItems; index++) {
    for (const item of SECTIONS.flatMap((section): object[] =>
      report[section].slice(index, index + 1),
    )) {
      if (fits(JSON.stringify(item))) kept.add(item);
      else misses++;
    }
  }
  const count = SECTIONS.reduce((sum, section) => sum + report[section].length, 0) - kept.size;
  const only = <Item extends object>(items: Item[]) => items.filter((item) => kept.has(item));
  return {
    run: report.run,
    conclusions: only(report.conclusions),
    conflicts: only(report.conflicts),
    gaps: only(report.gaps),
    dismissed: only(report.dismissed),
    gone: only(report.gone),
    omitted: count > 0 ? { count, detail: `${count} more items ${advice}` } : null,
  };
}
