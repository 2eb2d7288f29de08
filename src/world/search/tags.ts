import { limits } from "../../protocol/limits.ts";
import type { RecordType } from "../../protocol/records/search.ts";
import type { MemberCaller, World } from "../context.ts";
import { liveAttemptsOf } from "../tasks/attempt-rows.ts";
import { findTask, taskRow } from "../tasks/rows.ts";
import { type Audience, canSee, ownScopes, topicsOf } from "../visibility.ts";

// Tags keep what a reader cannot use from crowding out what it can. They decide nothing: whatever
// is found is then put to `canSee`. They are stored, so they are part of the format.

/** Fit for a brief: a verified or accepted finding, or a current entry, that is not stale. */
export const TRUSTED = "trusted";
/** A finding that is neither that, nor rejected, superseded or stale. */
export const UNVERIFIED = "unverified";

const SOME_RUN = "run";

export const typeTag = (type: RecordType) => `type:${type}`;

/** On a run's tasks and mail, which have no scope that names it. */
export const partOfTag = (run: string) => `about:${run}`;

export function audienceTags(world: World, { scopes = ["world"] }: Audience): string[] {
  return scopes.flatMap((scope) => {
    if (scope.startsWith("about:")) return partOfTag(taskRow(world, scope.slice(6)).run);
    return scope.startsWith("run:")
      ? [scope, SOME_RUN, `member:${taskRow(world, scope.slice(4)).created_by}`]
      : [scope];
  });
}

/** Every record that the caller may see has one of these. */
export function readerTags(world: World, caller: MemberCaller): string[] {
  const held = caller.attempt ? [] : liveAttemptsOf(world, caller.id, limits.listItems);
  const runs = held.map((attempt) => `run:${taskRow(world, attempt.task).run}`);
  if (caller.confinedTo) {
    const own = ownScopes(caller).filter((scope) => canSee(world, caller, { scopes: [scope] }));
    return [
      ...own,
      ...retriesOf(world, caller.confinedTo).flatMap((run) => [`run:${run}`, partOfTag(run)]),
    ];
  }
  return [
    ...new Set([
      ...ownScopes(caller),
      ...runs,
      ...topicsOf(world, caller.id),
      ...(caller.member.kind === "person" ? [SOME_RUN] : []),
    ]),
  ];
}

/** A run, and those that have retried it. */
function retriesOf(world: World, first: string): string[] {
  const line = [first];
  for (const run of line) line.push(...[findTask(world, run)?.replaced_by ?? []].flat());
  return line;
}
