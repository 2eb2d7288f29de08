import { MEMBER_OPERATIONS } from "../../kernel/charter.ts";
import { refuse, refuseField } from "../../kernel/refusal.ts";
import { quote, suggest } from "../../kernel/suggestions.ts";
import { covers } from "../../protocol/catalogue.ts";
import { toMs } from "../../protocol/durations.ts";
import { checkNotStopping } from "../attempts/reports.ts";
import { checkUnconfined } from "../confinement.ts";
import { asMember, type Caller, type Role, type Rule, type World } from "../context.ts";
import { type MemberRow, memberById, memberView, namedMember } from "../members/directory.ts";
import { addMember, retire, withToken } from "../members/membership.ts";
import { mayCall } from "../members/roles.ts";
import { isInside, type Narrowing, reachOf, spawnersOf } from "../members/sub-agents.ts";
import { checkOpen } from "../tasks/adding.ts";
import { checkSteers, roleAt } from "../tasks/addressing.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { draftOf } from "../tasks/drafts.ts";
import { addTasks } from "../tasks/growing.ts";
import { knowsOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { occupy } from "../tasks/seats.ts";
import { atOnce, stop } from "../tasks/stopping.ts";
import { taskView } from "../tasks/views.ts";
import { childByKey, placed } from "./delegating.ts";

export const spawn: Rule<"attempts.spawn"> = (
  world,
  anyCaller,
  { id, task: child, name, ...narrowing },
) => {
  const caller = asMember(anyCaller);
  const parent = taskRow(world, attemptRow(world, id).task);
  checkNotStopping(world, parent, "children");
  checkOpen(world, parent);
  const known = childByKey(world, parent, child.key);
  if (known) return spawnedFor(world, caller, known);

  checkSubset(caller.role, narrowing);
  const addressed = {
    ...child,
    role: child.assignee === undefined ? (child.role ?? caller.role.name) : child.role,
  };
  const draft = draftOf(
    world,
    caller,
    placed(world, parent, addressed, new Set()),
    "task.",
    parent,
  );
  const runsAs = world.newId("m");
  const task = addTasks(world, parent, [{ ...draft, runsAs }])[0]?.id ?? "";
  const role = roleAt(world, draft.address)?.name ?? caller.role.name;
  const spawned = { parent: caller.id, task, narrowing: JSON.stringify(narrowing) };
  const agent = addMember(
    world,
    { id: runsAs, name: name ?? `sub-${runsAs.slice(2)}`, role, kind: "agent", skills: [] },
    spawned,
  );
  // Its token works before anyone has claimed its task.
  occupy(world, taskRow(world, task), [agent.id]);

  const { write } = reachOf(world, world.info.charter, agent);
  const index = (child.contract?.artifacts ?? []).findIndex((path) => !isInside(path, write));
  if (index >= 0)
    refuseField(
      "unacceptable",
      `task.contract.artifacts[${index}]`,
      "is a path that the sub-agent may not write",
    );
  return { agent: withToken(world, agent), task: taskView(world, caller, task) };
};

function spawnedFor(world: World, caller: Caller, task: TaskRow) {
  const agent = task.runs_as === null ? undefined : memberById(world, task.runs_as);
  if (agent?.task !== task.id)
    refuseField("key_taken", "task.key", `is taken by the task ${task.id}; choose another`);
  return { agent: withToken(world, agent), task: taskView(world, caller, task.id) };
}

function checkSubset(own: Role, { operations = [], ...prefixes }: Narrowing): void {
  const allowed = MEMBER_OPERATIONS.filter((name) => mayCall(own, name));
  for (const pattern of operations) {
    if (allowed.some((name) => covers(pattern, name))) continue;
    refuseField(
      "not_permitted",
      "operations",
      `has ${quote(pattern)}, which is nothing that you may call${suggest(pattern, allowed)}`,
    );
  }
  for (const field of ["read", "write"] as const) {
    const beyond = prefixes[field]?.find((prefix) => !isInside(prefix, own[field]));
    if (beyond !== undefined)
      refuseField(
        "not_permitted",
        field,
        `has ${quote(beyond)}, which is more than you may ${field}`,
      );
  }
}

export const cancelAgent: Rule<"agents.cancel"> = (world, caller, { agent, reason, grace }) => {
  const member = namedMember(world, agent, "agent", "not_found");
  if (member.task === null)
    refuse(
      "wrong_state",
      `${quote(member.name)} is not a sub-agent. Only a tenant key revokes or retires it.`,
    );
  if (!knowsOf(world, caller, member.task))
    checkUnconfined(caller, "cancel another run's sub-agent");
  const isSpawner = spawnersOf(world, member.parent).some((one) => one.id === caller.id);
  if (!isSpawner) checkSteers(world, caller, taskRow(world, member.task), "cancel");
  cancelChild(
    world,
    caller.id,
    taskRow(world, member.task),
    reason ?? "Its sub-agent was cancelled.",
    toMs(grace),
    isSpawner,
  );
  world.react();
  return memberView(memberById(world, member.id) ?? member);
};

/** A child that is called off by those it works for is no longer needed, so they can still complete. */
export function cancelChild(
  world: World,
  by: string,
  task: TaskRow,
  detail: string,
  graceMs: number,
  isWithdrawn: boolean,
): void {
  if (isWithdrawn)
    world.sql.run("UPDATE tasks SET optional = 1 WHERE id = ? AND ended_at IS NULL", task.id);
  stop(world, task.id, {
    state: "cancelled",
    reason: "cancelled",
    detail,
    by,
    at: world.now + graceMs,
  });
}

/** A sub-agent lives for its one task. */
export function retireSubAgent(world: World, task: TaskRow): void {
  const agent = task.runs_as === null ? undefined : memberById(world, task.runs_as);
  if (agent?.task === task.id && agent.state !== "retired") retire(world, agent);
}

/** A member's own task goes with it. If it was revoked, so do the sub-agents that it spawned. */
export function cancelTasksOf(world: World, id: string): void {
  const member = memberById(world, id);
  const query = "SELECT * FROM members WHERE parent = ? AND state != 'retired'";
  const spawned = member?.state === "revoked" ? world.sql.all<MemberRow>(query, id) : [];
  const detail = `${quote(member?.name ?? id)} was revoked or retired.`;
  for (const task of [member, ...spawned].flatMap((one) => one?.task ?? [])) {
    stop(world, task, atOnce(world, { state: "cancelled", reason: "cancelled", detail }));
  }
}
