import type { RuleInput } from "../../kernel/call.ts";
import { fingerprint } from "../../kernel/fingerprint.ts";
import { pageOf } from "../../kernel/pages.ts";
import { overLimit, refuse, refuseFields } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import type { StoredPlan } from "../../protocol/records/stored-plans.ts";
import type { Caller, Rule, World } from "../context.ts";
import { mayManage } from "../declared.ts";
import { emit } from "../log/append.ts";
import { actorOf, nameOf } from "../members/directory.ts";
import { checkUnseated } from "../seals.ts";
import { valueFaults } from "./inputs.ts";
import { inputsOf, latestPlan, namedPlan, type PlanRow, planNames } from "./rows.ts";
import { checkTemplate } from "./templates.ts";

export const putPlan: Rule<"plans.put"> = (world, caller, plan) => storePlan(world, caller, plan);

/** One that `isTried` has been tried out elsewhere. */
export function storePlan(
  world: World,
  caller: Caller,
  { name, inputs, ...template }: RuleInput<"plans.put">,
  { isTried = false } = {},
): StoredPlan {
  checkUnseated(world, caller, "store a plan");
  const [last, print] = [latestPlan(world, name), fingerprint([inputs, template])];
  if (last?.print === print) return planView(world, last);
  if (last) checkManages(world, caller, last);
  if (!last && planNames(world, "", limits.plansPerWorld).length >= limits.plansPerWorld)
    refuse(
      "limit_reached",
      `The world has ${limits.plansPerWorld} stored plans. Delete some.`,
      overLimit("plansPerWorld"),
    );
  const defaulted = Object.entries(inputs).filter(([, input]) => input.default !== undefined);
  const faults = defaulted.flatMap(([key, input]) =>
    valueFaults(input, input.default, ["inputs", key, "default"]),
  );
  if (faults.length > 0) refuseFields("unacceptable", faults);
  if (!isTried) checkTemplate(world, caller, inputs, template);

  const row = world.sql.one<PlanRow>(
    "INSERT INTO plans VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING *",
    ...[foldName(name), (last?.version ?? 0) + 1, name, caller.id, world.now],
    ...[print, JSON.stringify(inputs), JSON.stringify(template)],
  );
  emit(world, "plan.stored", name, { data: { version: row.version } });
  return planView(world, row);
}

/** Schedules and triggers start a plan with their owners' authority, so not just anyone may change it. */
function checkManages(world: World, caller: Caller, { name, author }: PlanRow): void {
  if (!mayManage(caller, author))
    refuse(
      "not_owner",
      `The plan ${quote(name)} is ${quote(nameOf(world, author))}'s. Store one under another name.`,
    );
}

export const getPlan: Rule<"plans.get"> = (world, _, { name, version }) =>
  planView(world, namedPlan(world, name, version, "name"));

export const listPlans: Rule<"plans.list"> = (world, _, paging) =>
  pageOf("plans", paging, {
    origin: "",
    rows: (after: string, count) => planNames(world, after, count),
    position: (name) => name,
    view: (name) => summaryOf(world, namedPlan(world, name, undefined, "name")),
  });

export const deletePlan: Rule<"plans.delete"> = (world, caller, { name }) => {
  checkUnseated(world, caller, "delete a plan");
  const row = namedPlan(world, name, undefined, "name");
  checkManages(world, caller, row);
  const user = world.sql.first<{ kind: string; name: string }>(
    `SELECT 'schedule' AS kind, name FROM schedules WHERE plan = ?1
     UNION ALL SELECT 'trigger', name FROM triggers WHERE plan = ?1 LIMIT 1`,
    row.folded_name,
  );
  if (user)
    refuse(
      "wrong_state",
      `The ${user.kind} ${quote(user.name)} starts this plan. Delete or change that first.`,
    );
  world.sql.run("DELETE FROM plans WHERE folded_name = ?", row.folded_name);
  emit(world, "plan.deleted", row.name);
  return planView(world, row);
};

function summaryOf(world: World, row: PlanRow): Omit<StoredPlan, "plan"> {
  const { name, version } = row;
  return {
    name,
    version,
    inputs: inputsOf(row),
    author: actorOf(world, row.author),
    createdAt: toTime(row.created_at),
  };
}

const planView = (world: World, row: PlanRow): StoredPlan => ({
  ...summaryOf(world, row),
  plan: JSON.parse(row.plan),
});
