import { refuseField } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import { quote, suggest } from "../kernel/suggestions.ts";
import type { Edition } from "../kernel/templates.ts";
import { limits } from "../protocol/limits.ts";
import { foldName } from "../protocol/names.ts";

export interface TemplateRow {
  folded_name: string;
  version: number;
  name: string;
  author: string;
  created_at: number;
  body: string;
}

export const editionOf = ({ name, version, body }: TemplateRow): Edition => ({
  name,
  version,
  ...JSON.parse(body),
});

export function latestOf(step: Step, name: string): TemplateRow | undefined {
  const query = "SELECT * FROM templates WHERE folded_name = ? ORDER BY version DESC LIMIT 1";
  return step.sql.first(query, foldName(name));
}

export function templateNames(step: Step, after: string, count: number): string[] {
  const query =
    "SELECT DISTINCT folded_name FROM templates WHERE folded_name > ? ORDER BY folded_name LIMIT ?";
  return step.sql.all<TemplateRow>(query, after, count).map((row) => row.folded_name);
}

export function namedTemplate(
  step: Step,
  name: string,
  field: string,
  version?: number,
): TemplateRow {
  const latest = latestOf(step, name);
  if (!latest) {
    const fix = suggest(name, templateNames(step, "", limits.templatesPerTenant), "put it first");
    refuseField("not_found", field, `${quote(name)} is not a template${fix}`);
  }
  if (version === undefined) return latest;
  const query = "SELECT * FROM templates WHERE folded_name = ? AND version = ?";
  return (
    step.sql.first<TemplateRow>(query, latest.folded_name, version) ??
    refuseField(
      "not_found",
      "version",
      `is ${version}, which is not kept; the latest is ${latest.version}`,
    )
  );
}
