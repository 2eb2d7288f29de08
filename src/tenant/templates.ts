import { checkCharter } from "../kernel/charter.ts";
import { pageOf } from "../kernel/pages.ts";
import { overLimit, refuse, refuseField } from "../kernel/refusal.ts";
import { NotYet, type Step } from "../kernel/step.ts";
import { quote } from "../kernel/suggestions.ts";
import { toTime } from "../protocol/durations.ts";
import { limits } from "../protocol/limits.ts";
import { foldName } from "../protocol/names.ts";
import type { Template } from "../protocol/records/templates.ts";
import type { Rule } from "./context.ts";
import { editionOf, latestOf, namedTemplate, type TemplateRow, templateNames } from "./editions.ts";
import { problemsOf, spread, templateTopic } from "./followers.ts";

export const putTemplate: Rule<"templates.put"> = (step, caller, { name, plans, ...charter }) => {
  const [last, body] = [latestOf(step, name), JSON.stringify({ charter, plans })];
  checkCharter(charter);
  if (
    !last &&
    templateNames(step, "", limits.templatesPerTenant).length >= limits.templatesPerTenant
  ) {
    const detail = `The tenant has ${limits.templatesPerTenant} templates. Delete one.`;
    refuse("limit_reached", detail, overLimit("templatesPerTenant"));
  }
  const row =
    last?.body === body
      ? last
      : step.sql.one<TemplateRow>(
          "INSERT INTO templates VALUES (?, ?, ?, ?, ?, ?) RETURNING *",
          ...[foldName(name), (last?.version ?? 0) + 1, name, caller.id, step.now, body],
        );
  const query = "DELETE FROM templates WHERE folded_name = ? AND version <= ?";
  step.sql.run(query, row.folded_name, row.version - limits.templateVersions);
  spread(step, row, { isAfresh: true });
  return templateView(step, row);
};

export const getTemplate: Rule<"templates.get"> = (step, _, { name, version }) => {
  const row = namedTemplate(step, name, "name", version);
  const view = templateView(step, row);
  return view.behind > 0 ? new NotYet(view, [templateTopic(row.folded_name)]) : view;
};

export const listTemplates: Rule<"templates.list"> = (step, _, paging) =>
  pageOf("templates", paging, {
    origin: "",
    rows: (after: string, count) => templateNames(step, after, count),
    position: (name) => name,
    view: (name) => summaryOf(step, namedTemplate(step, name, "name")),
  });

export const deleteTemplate: Rule<"templates.delete"> = (step, _, { name, version }) => {
  if (version !== undefined) return deleteVersion(step, name, version);
  const view = templateView(step, namedTemplate(step, name, "name"));
  if (view.worlds > 0)
    refuse(
      "wrong_state",
      `${view.worlds} worlds follow ${quote(view.name)}. Have them follow another, or none.`,
    );
  step.sql.run("DELETE FROM templates WHERE folded_name = ?", foldName(name));
  return view;
};

function deleteVersion(step: Step, name: string, version: number): Template {
  const row = namedTemplate(step, name, "name", version);
  if (latestOf(step, name)?.version === version)
    refuseField("wrong_state", "version", "is the latest; put a newer one first");
  const query = "DELETE FROM templates WHERE folded_name = ? AND version = ?";
  step.sql.run(query, row.folded_name, version);
  return templateView(step, row);
}

function summaryOf(step: Step, { folded_name, name, version, created_at }: TemplateRow) {
  const counts = step.sql.one<{ worlds: number; behind: number }>(
    `SELECT count(*) AS worlds,
       count(*) FILTER (WHERE held < (SELECT max(version) FROM templates WHERE folded_name = ?1)) AS behind
     FROM followers WHERE template = ?1`,
    folded_name,
  );
  return { name, version, ...counts, createdAt: toTime(created_at) };
}

function templateView(step: Step, row: TemplateRow): Template {
  return {
    ...editionOf(row),
    ...summaryOf(step, row),
    problems: problemsOf(step, row.folded_name),
  };
}
