import { type Refusal, refusalOf, refuse, refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import type { Entry } from "../../protocol/records/state.ts";
import { stateRef } from "../../protocol/references.ts";
import { type Caller, hasFinalSay, type Rule, type World } from "../context.ts";
import { emit } from "../log/append.ts";
import { actorOf, namedMember } from "../members/directory.ts";
import { mayAssign } from "../members/roles.ts";
import { resolveScope, scopeToWrite } from "../members/scopes.ts";
import { markReplaced } from "../reads/changes.ts";
import { inheritChanges, noteServed, stopWatching } from "../reads/uses.ts";
import { checkUnseated } from "../seals.ts";
import { canSee, type Scope } from "../visibility.ts";
import {
  audienceOfEntry,
  type EntryRow,
  entryView,
  findEntry,
  sourceOf,
  useOfEntry,
} from "./entries.ts";
import { noteAbsent } from "./reading.ts";

/** The kinds of entry that every brief in their scope carries. */
const PINNED = ["goal", "constraint"];

type Asked = Parsed<"state.commit">["entries"][number];

interface Write extends Asked {
  scope: Scope;
  /** Its place in the request, for refusals. */
  at: string;
  last: EntryRow | undefined;
}

export const setEntry: Rule<"state.set"> = (world, caller, input) => {
  if (input.value === undefined)
    refuseField("invalid_input", "value", "is required; delete the entry to remove it");
  const write = located(world, caller, input, "");
  return storeOne(world, caller, write);
};

export const deleteEntry: Rule<"state.delete"> = (world, caller, input) => {
  const write = located(world, caller, { ...input, delete: true }, "");
  return storeOne(world, caller, write);
};

export const commitEntries: Rule<"state.commit"> = (world, caller, { entries }) => {
  const writes = entries.map((one, index) => located(world, caller, one, `entries[${index}].`));
  const seen = new Set<string>();
  for (const write of writes) {
    if (seen.has(sourceOf(write)))
      refuseField("unacceptable", `${write.at}key`, "is given twice; give each entry once");
    if (write.delete && write.value !== undefined)
      refuseField("unacceptable", `${write.at}value`, "cannot go with delete; leave out one");
    seen.add(sourceOf(write));
  }
  const conflict = conflictIn(world, caller, writes);
  if (conflict) return conflict;
  const changes = writes.filter(isChange);
  for (const write of changes) moveOnFrom(world, caller, write);
  const rows = changes.map((write) => store(world, caller, write));
  world.react();
  return { entries: rows.map((row) => entryView(world, caller, row)) };
};

function storeOne(world: World, caller: Caller, write: Write): Entry | Refusal {
  const conflict = conflictIn(world, caller, [write]);
  if (conflict) return conflict;
  moveOnFrom(world, caller, write);
  const row = store(world, caller, write);
  world.react();
  return entryView(world, caller, row);
}

/** Whoever passes the comparison knows the current version, and so no longer rests on an older one. */
const moveOnFrom = (world: World, caller: Caller, write: Write) =>
  stopWatching(world, caller.attempt?.id, sourceOf(write));

const isChange = (asked: Asked) => asked.value !== undefined || asked.delete === true;

/** Refuses a write that the caller may not make, whatever the version. */
function located(world: World, caller: Caller, asked: Asked, at: string): Write {
  const resolve = isChange(asked) ? scopeToWrite : resolveScope;
  const scope = resolve(world, caller, asked.scope, { field: `${at}scope` });
  const last = findEntry(world, { key: asked.key, scope });
  const maySee = canSee(
    world,
    caller,
    audienceOfEntry(world, scope, ...(last ? [last.owner] : [])),
  );
  const givesWork =
    hasFinalSay(caller) || (caller.kind === "member" && mayAssign(caller.role, null));
  if (!maySee && (last || !givesWork))
    refuseField("not_permitted", `${at}scope`, `is ${scope}, which you are not within`);

  const changesTerms = asked.owner !== undefined || asked.locked !== undefined;
  if (!isChange(asked)) {
    if (changesTerms || asked.kind !== undefined)
      refuseField("invalid_input", `${at}value`, "is required with kind, owner or locked");
    return { ...asked, scope, at, last };
  }
  if (scope !== `task:${caller.attempt?.task}`) checkUnseated(world, caller, "write shared state");
  if (
    last?.value &&
    (last.locked || changesTerms) &&
    last.owner !== caller.id &&
    !hasFinalSay(caller)
  ) {
    const owner = actorOf(world, last.owner);
    const what = last.locked ? "has locked it" : "alone may lock it or hand it over";
    refuse("not_owner", `${quote(asked.key)} belongs to ${quote(owner.name)}, who ${what}.`, {
      owner,
    });
  }
  return { ...asked, scope, at, last };
}

/** A conflict serves the current values, so it counts as reading them. */
function conflictIn(world: World, caller: Caller, writes: Write[]): Refusal | undefined {
  const conflicts = writes
    .filter(({ last, expectedVersion, delete: isDelete }) =>
      last?.value
        ? expectedVersion !== last.version
        : isDelete || ![0, last?.version].includes(expectedVersion),
    )
    .slice(0, limits.problemItems)
    .map(({ key, scope, last, expectedVersion }) => {
      if (last) noteServed(world, caller, useOfEntry(last, "read"));
      else noteAbsent(world, caller, { key, scope });
      const current = last?.value ? entryView(world, caller, last) : null;
      return { key, scope, expectedVersion, currentVersion: current?.version ?? 0, current };
    });
  const [first] = conflicts;
  if (!first) return undefined;
  const { key, current, expectedVersion } = first;
  const detail = current
    ? `${quote(key)} is at version ${current.version}, not ${expectedVersion}: ${quote(current.updatedBy.name)} wrote it. Start from the current value, and expect its version.`
    : `${quote(key)} does not exist. Expect version 0 to create it.`;
  return refusalOf("version_conflict", detail, writes.length > 1 ? { ...first, conflicts } : first);
}

function store(world: World, caller: Caller, write: Write): EntryRow {
  const { key, scope, at } = write;
  const kept = write.last?.value ? write.last : undefined;
  const version = (write.last?.version ?? 0) + 1;
  const kind = write.kind ?? kept?.kind ?? null;
  const owner =
    write.owner === undefined
      ? (kept?.owner ?? caller.id)
      : namedMember(world, write.owner, `${at}owner`, "unacceptable").id;
  const { id: attempt = null, task = null, run } = caller.attempt ?? {};
  const audience = audienceOfEntry(world, scope, owner);
  const data = { key, scope, version, deleted: write.delete === true, task };
  const { seq } = emit(world, "state.changed", sourceOf(write), { data, run, audience });

  world.sql.run(
    "INSERT OR REPLACE INTO entries (key, scope, current, pinned) VALUES (?, ?, ?, ?)",
    ...[key, scope, version, Number(!write.delete && PINNED.includes(foldName(kind ?? "")))],
  );
  const row = world.sql.one<EntryRow>(
    `INSERT INTO entry_versions (key, scope, version, kind, owner, locked, author, task, attempt, seq, created_at, value)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *, version AS current`,
    ...[key, scope, version, kind, owner, Number(write.locked ?? kept?.locked ?? 0)],
    ...[caller.id, task, attempt, seq, world.now],
    write.delete ? null : JSON.stringify(write.value),
  );
  const by = actorOf(world, caller.id).name;
  markReplaced(world, sourceOf(write), task, { currentVersion: version, by, audience });
  inheritChanges(world, stateRef(row), attempt);
  return row;
}
