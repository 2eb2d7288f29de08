import { allowanceOf } from "../../kernel/allowance.ts";
import { toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import type { Situation } from "../../protocol/records/resume.ts";
import { asMember, type MemberCaller, type Rule, type World } from "../context.ts";
import { lastSeq } from "../log/append.ts";
import { inboxPage } from "../mail/inboxes.ts";
import { messageView, visibleMessage } from "../mail/messages.ts";
import { everyone } from "../members/directory.ts";
import { callerMay } from "../members/roles.ts";
import { sleepOf, wakeOf } from "../sleep/wakes.ts";
import { attemptRow, liveAttemptsOf } from "../tasks/attempt-rows.ts";
import { assignedTo } from "../tasks/reading.ts";
import { shownTask } from "../tasks/views.ts";
import { ownScopes } from "../visibility.ts";
import { eventsFor } from "./events.ts";
import { meView } from "./me.ts";

const MOST = limits.problemItems;

/** What may change an agent's plans. The comings and goings of others' tasks do not. */
const CHANGES = [
  ...[
    "world.*",
    "agent.updated",
    "agent.retired",
    "run.ended",
    "run.stale",
    "task.stale",
    "state.changed",
  ],
  ...[
    "artifact.published",
    "finding.verified",
    "finding.accepted",
    "finding.rejected",
    "finding.superseded",
  ],
  ...["dispute.opened", "dispute.settled"],
];

/** `seq` is where the world stood at the agent's last checkpoint. */
export const situate: Rule<"resume.situate"> = (world, anyCaller, { tokens, seq }) => {
  const caller = asMember(anyCaller);
  const sleep = sleepOf(world, caller.id);
  const marks = [seq, sleep?.terms ? sleep.seq : null].filter((mark) => mark !== null);
  const after =
    marks.length > 0 && callerMay(caller, "events.list") ? Math.max(...marks) : lastSeq(world);
  const share = Math.floor(tokens / 3);
  const team = callerMay(caller, "agents.list") ? everyone(world, MOST + 1) : [];
  return {
    me: meView(world, caller),
    team: team
      .filter(({ id }) => id !== caller.id)
      .slice(0, MOST)
      .map(({ name, role, kind }) => ({ name, role, kind })),
    wake: wakeOf(sleep),
    owes: owedBy(world, caller, share),
    inbox: inboxPage(world, caller, { tokens: share }),
    changes: eventsFor(world, caller, { after, types: CHANGES, othersOnly: true, tokens: share }),
  };
};

function owedBy(world: World, caller: MemberCaller, tokens: number): Situation["owes"] {
  const held = [
    ...(caller.attempt ? [caller.attempt] : []),
    ...liveAttemptsOf(world, caller.id, MOST + 1),
  ].map(({ task }) => task);
  const ids = [
    ...new Set([...held, ...assignedTo(world, caller.id, 0, MOST + 1).map(({ id }) => id)]),
  ];
  const tasks = ids.slice(0, MOST).map((id) => {
    const { kind, title, state, attempt } = shownTask(world, caller, id);
    const live = attempt !== null && held.includes(id) ? attemptRow(world, attempt) : undefined;
    return {
      id,
      kind,
      title,
      state,
      attempt: live ? { id: live.id, expiresAt: toTime(live.expires_at) } : null,
    };
  });
  const asked = world.sql.all<{ id: string }>(
    `SELECT id FROM messages INDEXED BY messages_open
     WHERE open AND sender != ?2 AND EXISTS (SELECT 1 FROM json_each(?1) AS own
       WHERE own.value = recipient OR own.value IN (SELECT value FROM json_each(readers)))
     ORDER BY seq LIMIT ?3`,
    ...[JSON.stringify(ownScopes(caller)), caller.id, MOST + 1],
  );
  const fits = allowanceOf(tokens);
  const replies = asked
    .slice(0, MOST)
    .flatMap(({ id }) => visibleMessage(world, caller, id) ?? [])
    .map((row) => messageView(world, row))
    .filter((message, index) => fits(JSON.stringify(message)) || index === 0);
  return { tasks, replies, hasMore: ids.length > tasks.length || asked.length > replies.length };
}
