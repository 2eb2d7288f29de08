import { refuse } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { toTime } from "../../protocol/durations.ts";
import type { Brief } from "../../protocol/records/briefs.ts";
import { type BriefRow, movedAttempt } from "../bundles.ts";
import type { Rule, World } from "../context.ts";

/** What an attempt set out with cannot be built again later, since the world moves on. */
export function keep(world: World, attempt: string, { text, tokens }: Brief): void {
  const query = "INSERT OR IGNORE INTO briefs VALUES (?, ?, ?, ?)";
  world.sql.run(query, attempt, world.now, tokens, text);
}

export const getGiven: Rule<"brief.given"> = (world, _, { id }) => {
  const query = "SELECT text, tokens, at FROM briefs WHERE attempt = ?";
  const row = world.sql.first<BriefRow>(query, id) ?? movedAttempt(world, id)?.brief;
  if (!row) refuse("not_found", `No attempt ${quote(id)} has asked for a brief.`);
  return { ...row, at: toTime(row.at) };
};
