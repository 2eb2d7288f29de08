import { backoffMs } from "../../kernel/backoff.ts";
import { clearTimer, setTimer, timerAt } from "../../kernel/timers.ts";
import { limits } from "../../protocol/limits.ts";
import type { World } from "../context.ts";
import { raise } from "../mail/alerts.ts";
import { infoOf } from "../members/charter.ts";
import { nextMoveAt } from "./ageing.ts";
import { endErasure, nextJob } from "./erasing/jobs.ts";
import { watchSize } from "./size.ts";

/** The keeper's timer, and the topic that starts a round of its work. */
export const KEEP = "keep";

/** A round that has not ended by then is taken to be lost. */
const ROUND_MS = 30_000;

/** Follows any rule that has added to the log. */
export function keepUp(world: World): void {
  const isAmended = world.cascade.untold.some(({ type }) => type === "world.updated");
  const current = isAmended ? { ...world, info: infoOf(world) } : world;
  watchSize(current);
  if (world.agency.cause === `timer:${KEEP}`) return;
  const mayNeedTimer = current.info.charter.retention?.after !== undefined;
  if (isAmended || (mayNeedTimer && timerAt(world, KEEP, "") === undefined)) setKeepTimer(current);
}

export function setKeepTimer(world: World): void {
  const at = nextJob(world) ? world.now : nextMoveAt(world);
  if (at === null) clearTimer(world, KEEP, "");
  else setTimer(world, KEEP, "", at);
}

/** The timer sets itself again as it fires, so a round that fails or is lost is taken up. */
export function beginRound(world: World): void {
  const { tries } = world.sql.one<{ tries: number }>(
    "UPDATE world SET keeping_tries = keeping_tries + 1 RETURNING keeping_tries AS tries",
  );
  if (tries > limits.keepingTries) {
    giveUp(world);
    return;
  }
  setTimer(world, KEEP, "", world.now + backoffMs(tries, ROUND_MS));
  world.wake(KEEP);
}

export function endRound(world: World): void {
  world.sql.run("UPDATE world SET keeping_tries = 0");
  watchSize(world);
  setKeepTimer(world);
}

function giveUp(world: World): void {
  world.sql.run("UPDATE world SET keeping_tries = 0");
  const job = nextJob(world);
  if (job) {
    endErasure(
      world,
      job,
      "It kept failing, and may have left some places. Tell the operator, and erase again.",
    );
    if (nextJob(world)) setKeepTimer(world);
    return;
  }
  const text =
    "The world could not move its history to R2. Nothing is lost, and it tries again after its next change. Tell the operator.";
  raise(world, { reason: "retention_failed", subject: world.info.id, name: world.info.name, text });
}
