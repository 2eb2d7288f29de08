import type { EventType } from "../protocol/records/events.ts";
import { adaptRuns } from "./adapting/switching.ts";
import { unsealIfAllIn } from "./blind/unsealing.ts";
import { because, type World } from "./context.ts";
import { reportToParent } from "./delegation/parents.ts";
import { cancelTasksOf, retireSubAgent } from "./delegation/spawning.ts";
import { weigh } from "./disputes/opening.ts";
import { hearRound } from "./disputes/policy.ts";
import { removePushesOf } from "./exchanges/pushes.ts";
import { followRun } from "./exchanges/telling.ts";
import { forgetHosting } from "./hosting/hosting.ts";
import { emptyInbox } from "./mail/inboxes.ts";
import { eraseObject, summon } from "./members/objects.ts";
import { dropCallsOf, forgetRemote, reviewCall, reviewCallOfAttempt } from "./remotes/reacting.ts";
import { tellAsker } from "./replies/answering.ts";
import { closeWithTask } from "./rooms/closing.ts";
import { hearCue } from "./rooms/floor.ts";
import { leaveRooms, shutOut } from "./rooms/membership.ts";
import { openRoomsSoon } from "./rooms/opening.ts";
import { removeSchedulesOf } from "./schedules/commands.ts";
import { hearFiring } from "./schedules/firing.ts";
import { reviewAllHolds, reviewHolds, reviewReservation, screen } from "./scheduling/admission.ts";
import { forgetSleep } from "./sleep/sleeping.ts";
import { reaffirmAccepted, reaffirmVerified } from "./staleness/reaffirming.ts";
import { spread } from "./staleness/spreading.ts";
import { releaseLeaver } from "./steering/leavers.ts";
import { cascade } from "./tasks/cascades.ts";
import { forgetNudges } from "./tasks/nudges.ts";
import { wakeSlots } from "./tasks/queues.ts";
import { type TaskRow, taskRow } from "./tasks/rows.ts";
import { leaveSeries } from "./tasks/series.ts";
import { removeWebhooksBy, removeWebhooksFor } from "./webhooks/commands.ts";

type Reaction = (world: World, subject: string) => void;

const onTask =
  (...reactions: ((world: World, task: TaskRow) => void)[]): Reaction =>
  (world, id) => {
    const task = taskRow(world, id);
    for (const reaction of reactions) reaction(world, task);
  };

const moved = [onTask(reviewReservation, reviewHolds)];
const ended = [
  onTask(reviewReservation),
  cascade,
  onTask(
    forgetNudges,
    retireSubAgent,
    reviewHolds,
    hearRound,
    tellAsker,
    unsealIfAllIn,
    reportToParent,
  ),
  onTask(closeWithTask, hearCue, followRun),
  reviewCall,
];
const gone = [leaveRooms, cancelTasksOf, releaseLeaver, dropCallsOf, removeWebhooksBy];

/** What follows from an event, in the same transaction. Each is given the event's subject. */
const reactions: { [Type in EventType]?: Reaction[] } = {
  "world.updated": [wakeSlots, reviewAllHolds],
  "world.resumed": [openRoomsSoon],
  "token.rotated": [removeWebhooksBy, summon, shutOut],
  "token.revoked": gone,
  "agent.retired": [
    ...gone,
    emptyInbox,
    forgetSleep,
    removeSchedulesOf,
    removeWebhooksFor,
    forgetHosting,
    forgetRemote,
    eraseObject,
  ],
  "partner.rotated": [removePushesOf],
  "partner.revoked": [removePushesOf],
  "run.stopping": [cascade, onTask(followRun), reviewCall],
  "run.ended": [hearFiring, leaveSeries, onTask(followRun)],
  "task.stopping": [onTask(closeWithTask, followRun), reviewCall, cascade],
  "attempt.stopping": [reviewCallOfAttempt],
  "task.ready": [onTask(reviewReservation, screen, reviewHolds), reviewCall],
  "task.claimed": [onTask(reviewReservation, reviewHolds, followRun), reviewCall],
  "task.waiting": moved,
  "task.verifying": [onTask(reviewReservation, reviewHolds, unsealIfAllIn), reviewCall],
  "task.blocked": moved,
  "task.reassigned": [onTask(reviewReservation, reviewHolds, followRun)],
  "task.completed": ended,
  "task.partial": ended,
  "task.failed": ended,
  "task.cancelled": ended,
  "task.skipped": ended,
  "state.changed": [spread],
  "finding.proposed": [spread, weigh],
  "finding.published": [weigh],
  "finding.cited": [spread, weigh],
  "finding.verified": [reaffirmVerified, weigh],
  "finding.accepted": [reaffirmAccepted, weigh],
  "finding.upheld": [weigh],
  "finding.rejected": [weigh],
  "finding.superseded": [weigh],
};

/** Reactions emit events in turn. A queue, and not recursion, lets a chain be of any length. */
export function react(world: World): void {
  const { unanswered } = world.cascade;
  while (unanswered.length > 0) {
    for (const event of unanswered) {
      for (const reaction of reactions[event.type] ?? [])
        reaction(because(world, event), event.subject);
    }
    adaptRuns(world, unanswered.splice(0));
  }
}
