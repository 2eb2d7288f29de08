import { z } from "zod";
import { parseInput } from "../../kernel/input.ts";
import { refuse, refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { toMoment, toMs, toTime } from "../../protocol/durations.ts";
import { defaults } from "../../protocol/limits.ts";
import { type ParsedPlan, plan as planSchema } from "../../protocol/records/plans.ts";
import type { ScheduleTerms } from "../../protocol/records/schedules.ts";
import { asWorld, authorityOf, type Caller, type World } from "../context.ts";
import { checkHasRoom } from "../fullness.ts";
import { standIn, tenantStandIn } from "../members/callers.ts";
import { memberById, nameOf } from "../members/directory.ts";
import { callerMay, mayAssign } from "../members/roles.ts";
import { inputsOf, namedPlan } from "../plans/rows.ts";
import { startStored } from "../plans/starting.ts";
import { draftOf, PLAIN } from "../tasks/drafts.ts";
import { startPlan } from "../tasks/plans.ts";
import { storeRun } from "../tasks/runs.ts";
import { joinSeries } from "../tasks/series.ts";
import { checkQuotasForWork } from "../usage/quotas.ts";
import { type ScheduleRow, termsOf, timingOf } from "./rows.ts";
import { firingsAfter } from "./timing.ts";

/** A firing of a frequent schedule may well outlast its interval; `overlap` is for that. */
const SHORTEST_TIMEOUT_MS = toMs("1h");

/** So that a fault is named as `plan.tasks[0].lease`. */
const holdsPlan = z.object({ plan: planSchema });

type Overlap = Exclude<ScheduleTerms["overlap"], "skip">;

/** Its firings are versions of one job, so a finding that a person dismisses stays dismissed. */
export const seriesOf = (row: Pick<ScheduleRow, "folded_name">) => `schedule/${row.folded_name}`;

/** Starts a firing's run with the present authority of the schedule's owner, and gives its id. */
export function startFiring(
  world: World,
  row: ScheduleRow,
  scheduledAt: number,
  overlap: Overlap,
): string {
  const owner =
    standIn(world, row.owner) ??
    refuse(
      "not_permitted",
      `${quote(nameOf(world, row.owner))}, who declared it, is revoked or retired. Declare it again.`,
    );
  const terms = termsOf(row);
  const deadline = deadlineFor(world, row, terms);
  if (row.agent !== null) return startTask(asWorld(world), owner, row, deadline, overlap);
  if (!callerMay(owner, "runs.create"))
    refuse("not_permitted", "A schedule with a plan needs a role that may call runs.create.");

  const acting = {
    ...world,
    agency: { ...world.agency, actor: owner.id, authority: authorityOf(owner) },
  };
  const adjust = (plan: ParsedPlan): ParsedPlan => ({
    ...{ ...plan, title: plan.title ?? row.name, key: undefined, series: seriesOf(row), overlap },
    budget: terms.budget ?? plan.budget,
    deadline: toTime(Math.min(deadline, toMoment(plan.deadline ?? toTime(deadline), world.now))),
  });
  if (typeof terms.plan !== "string")
    return startPlan(acting, owner, adjust(parseInput(holdsPlan, { plan: terms.plan }).plan));
  const stored = namedPlan(world, terms.plan, terms.version, "plan");
  const timed = Object.hasOwn(inputsOf(stored), "scheduledAt")
    ? { scheduledAt: toTime(scheduledAt) }
    : {};
  return startStored(acting, owner, stored, { ...timed, ...terms.inputs }, adjust);
}

function deadlineFor(world: World, row: ScheduleRow, { timeout }: ScheduleTerms): number {
  if (timeout !== undefined) return world.now + toMs(timeout);
  const [next = Infinity] = firingsAfter(timingOf(row), world.now, 1);
  // A firing starts a little late, and an hourly one must still be over by the next.
  const [least = Infinity] = firingsAfter(timingOf(row), world.now + SHORTEST_TIMEOUT_MS * 0.9, 1);
  return Math.min(
    Math.max(next, Math.min(least, world.now + SHORTEST_TIMEOUT_MS)),
    world.now + toMs(defaults.runDeadline),
  );
}

/** An agent may always give itself work. */
function startTask(
  world: World,
  owner: Caller,
  row: ScheduleRow,
  deadline: number,
  overlap: Overlap,
): string {
  checkHasRoom(world);
  const { task, budget } = termsOf(row);
  const giver = owner.id === row.agent ? tenantStandIn(world, owner.id) : owner;
  checkMaySchedule(world, giver, row.agent ?? "");
  const { address: _, at: __, ...usual } = PLAIN;
  const asked = {
    ...usual,
    ...task,
    title: task?.title ?? row.name,
    kind: "work",
    budget,
    deadline: toTime(deadline),
  } as const;
  const draft = draftOf(
    world,
    giver,
    { ...asked, dependsOn: [], assignee: row.agent ?? undefined },
    "task.",
  );
  checkQuotasForWork(world, { runs: 1, tasks: 1 });
  const { id } = storeRun(world, { tasks: 1, metadata: undefined, series: seriesOf(row) }, draft);
  joinSeries(world, tenantStandIn(world, "world"), id, seriesOf(row), overlap);
  return id;
}

function checkMaySchedule(world: World, giver: Caller, agent: string): void {
  const member = memberById(world, agent);
  if (member?.parent)
    refuseField("unacceptable", "agent", "is a sub-agent, which has its one task; choose another");
  if (!member || giver.kind === "tenant" || mayAssign(giver.role, member.role)) return;
  const { assigns } = giver.role;
  const others = assigns.length > 0 ? ` and members of ${assigns.join(", ")}` : "";
  const message = `is ${quote(member.name)}, and you may schedule only yourself${others}; see assigns in the charter`;
  refuseField("not_permitted", "agent", message, { assigns });
}
