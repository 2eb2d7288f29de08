import { quote } from "../../kernel/suggestions.ts";
import { toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import type { Cause } from "../../protocol/records/why.ts";
import type { World } from "../context.ts";
import {
  isPartnerId,
  type MemberRow,
  memberById,
  membersOf,
  memberView,
  nameOf,
} from "../members/directory.ts";
import { isForPool } from "../pools/ready.ts";
import { callOn, givesUpAt } from "../remotes/rows.ts";
import { findRoom, floorOf } from "../rooms/rows.ts";
import { obstacleTo } from "../scheduling/admission.ts";
import { ineligibility } from "../scheduling/claims.ts";
import { closureFor } from "../scheduling/slots.ts";
import { roleAt } from "../tasks/addressing.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { deadlineOver } from "../tasks/lineage.ts";
import { type TaskRow, taskRow } from "../tasks/rows.ts";
import { barsRivals, sealAbove } from "../tasks/seats.ts";
import { stopOver } from "../tasks/stopping.ts";
import { blockedView } from "../tasks/views.ts";

const STEERER = "a person, a coordinator or a tenant key";

export const linkOf = ({ id, key, kind, state }: TaskRow) => ({ id, key, kind, state });

/** Why a task that waits for no other task is not finished, who can change that, and until when. */
export function causeOf(world: World, task: TaskRow & { isVeiled: boolean }): Cause {
  const cause = (
    reason: Cause["reason"],
    detail: string,
    who: string,
    until: number | null,
  ): Cause => {
    return { task: linkOf(task), reason, detail, who, until: toTime(until) };
  };
  if (isFinal(task.state))
    return cause(
      "ended",
      `It ended as ${task.state}. ${task.stop_detail ?? ""}`.trim(),
      "nobody",
      null,
    );
  const deadline = deadlineOver(world, task);
  const halt = stopOver(world, task);
  const room = task.kind === "room" ? findRoom(world, task.id) : undefined;
  if (room) {
    const floor = floorOf(world, room);
    const talk = room.messages === 0 ? "Nobody has spoken in it yet." : "Its members are talking.";
    const detail = floor ? `${talk} ${quote(floor)} has the floor.` : talk;
    return cause("room", detail, "its members, by deciding", room.expires_at);
  }
  if (task.attempt !== null) {
    const attempt = attemptRow(world, task.attempt);
    const holder = quote(nameOf(world, attempt.executor));
    if (halt)
      return cause(
        "stopping",
        `${holder} was told to stop, and has not yet.`,
        holder,
        attempt.expires_at,
      );
    const call = callOn(world, task.id);
    if (!call) return cause("attempt", `${holder} is working on it.`, holder, attempt.expires_at);
    const how =
      call.problem === null ? "has it." : `is out of reach. ${task.isVeiled ? "" : call.problem}`;
    return cause(
      "attempt",
      `The remote agent ${holder} ${how}`.trim(),
      holder,
      givesUpAt(world, call, attempt),
    );
  }
  if (halt) return cause("stopping", "It is about to be cancelled.", "the world", null);
  const blocked = blockedView(world, task);
  if (blocked) return cause("blocked", blocked.detail, blocked.who, deadline);
  if (task.state !== "ready" && task.not_before === null)
    return cause(
      "time",
      "What it waited for has ended, and it is about to move.",
      "the world",
      null,
    );
  if (task.state !== "ready")
    return cause("time", "It waits before its next try.", "the world", task.not_before);

  const closure = closureFor(world, roleAt(world, task));
  if (closure?.reason === "world_stopped")
    return cause(closure.reason, closure.detail, `${STEERER}, by resuming the world`, deadline);
  const obstacle = shownObstacle(world, task);
  if (obstacle?.reason === "paused")
    return cause("paused", obstacle.detail, `${STEERER}, by resuming it`, deadline);
  if (obstacle?.hold)
    return cause(obstacle.reason, obstacle.detail, "the world, as other work ends", deadline);
  if (obstacle)
    return cause(
      "budget",
      obstacle.detail,
      "the world, which fails it at the next claim",
      task.unclaimed_at ?? deadline,
    );
  if (closure) return cause(closure.reason, closure.detail, "the world", closure.until ?? deadline);

  if (task.kind === "room")
    return cause("room", "Too many rooms are open.", "the world, as one closes", deadline);
  const until = Math.min(task.unclaimed_at ?? Infinity, deadline);
  const taker = takerOf(world, task);
  if (isPartnerId(task.assignee))
    return cause("claim", `It waits for the partner ${taker} to answer.`, taker, until);
  if (hasEligibleMember(world, task))
    return cause("claim", `It is ready, and waits for ${taker} to take it.`, taker, until);
  return cause(
    "no_eligible_member",
    `It is ready, and no member may take it: it needs ${taker}.`,
    `a tenant key, by adding ${taker}`,
    until,
  );
}

/** An obstacle's words name keys, and below a seat its workers chose those. */
function shownObstacle(world: World, task: TaskRow & { isVeiled: boolean }) {
  const obstacle = obstacleTo(world, taskRow(world, task.id));
  if (!obstacle || !task.isVeiled || sealAbove(task).length === 0) return obstacle;
  return { ...obstacle, detail: "It is held back, and the details are sealed." };
}

function takerOf(world: World, task: TaskRow): string {
  const { assignee, role, skill, needs, errand, kind } = task;
  if (assignee !== null) return quote(nameOf(world, assignee));
  const having = [role && `the role ${quote(role)}`, skill && `the skill ${quote(skill)}`].filter(
    Boolean,
  );
  const isIndependent = (errand !== null && kind !== "merge") || kind === "review";
  const apart = isIndependent
    ? " who did not do the work"
    : barsRivals(world, task) && " who holds no other blind seat";
  return `a ${needs ?? "member"}${having.length > 0 ? ` with ${having.join(" and ")}` : ""}${apart || ""}`;
}

function hasEligibleMember(world: World, task: TaskRow): boolean {
  const isEligible = (row: MemberRow | undefined) =>
    row?.state === "active" && !ineligibility(world, memberView(row), task);
  if (task.assignee !== null) return isEligible(memberById(world, task.assignee));
  if (world.info.tenancy.pools.some((pool) => isForPool(pool, task))) return true;
  if (task.role !== null)
    return membersOf(world, task.role, "", limits.membersPerWorld).some(isEligible);
  const query =
    "SELECT * FROM members INDEXED BY members_name WHERE state != 'retired' AND kind = coalesce(?, kind)";
  return world.sql.all<MemberRow>(query, task.needs).some(isEligible);
}
