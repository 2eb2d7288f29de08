import { setTimerBy } from "../kernel/timers.ts";
import { asWorld, type World } from "./context.ts";
import { topicsOfEvent, watchersOf } from "./log/watchers.ts";
import { infoOf } from "./members/charter.ts";
import { tellPools } from "./pools/hinting.ts";
import { openReadyRooms, ROOMS_TOPIC } from "./rooms/opening.ts";
import { rouse } from "./sleep/sleeping.ts";
import { isForWork } from "./sleep/work.ts";
import { feed, isWebhookId } from "./webhooks/feeding.ts";

/** Opens the rooms that a transaction has made ready, and tells sleepers and webhooks what it has done. Says whether that may have done more. */
export function tellWatchers(world: World): boolean {
  if (world.cascade.woken.delete(ROOMS_TOPIC)) {
    openReadyRooms(asWorld(world));
    return true;
  }
  const events = world.cascade.untold.splice(0);
  const woken = [...world.cascade.woken];
  world.cascade.woken.clear();
  // This very transaction may have changed the charter.
  if (world.info.tenancy.pools.length > 0 && woken.some(isForWork))
    tellPools({ ...world, info: infoOf(world) }, woken);
  if (woken.length === 0 || world.sql.isEmpty("watchers")) return false;

  // Each is told once, from just before the first event that may concern it.
  const told = new Map<string, number | undefined>();
  const looked = new Set<string>();
  for (const event of events) {
    for (const topic of topicsOfEvent(event)) {
      if (looked.has(topic)) continue;
      looked.add(topic);
      for (const watcher of watchersOf(world, topic))
        if (!told.has(watcher)) told.set(watcher, event.seq - 1);
    }
  }
  for (const topic of woken) {
    // A waiting claim gets its task as this commit ends, and then nobody need be woken for it.
    if (isForWork(topic) && watchersOf(world, topic, 1).length > 0)
      setTimerBy(world, "rouse", topic, world.now);
    else for (const member of watchersOf(world, topic)) told.set(member, told.get(member));
  }
  if (told.size === 0) return false;
  const itself = asWorld({ ...world, info: infoOf(world) });
  const { actor, cause } = world.agency;
  // A call's events are its caller's own, even those that are put down to the world.
  if (cause.startsWith("call:") && told.has(actor)) told.set(actor, undefined);
  for (const [watcher, after] of told)
    (isWebhookId(watcher) ? feed : rouse)(itself, watcher, after);
  return true;
}
