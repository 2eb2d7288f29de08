import type { Upload } from "../../kernel/call.ts";
import { refuse } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { deleteBytes, expectUpload, takeUpload } from "../../kernel/uploads.ts";
import { checkExpected } from "../../kernel/versions.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { isWithin } from "../../protocol/paths.ts";
import { artifactRef } from "../../protocol/references.ts";
import { checkUnconfined } from "../confinement.ts";
import type { Caller, Rule, World } from "../context.ts";
import { emit } from "../log/append.ts";
import { redactionOf } from "../members/charter.ts";
import { namedMember, nameOf } from "../members/directory.ts";
import { scopeToWrite } from "../members/scopes.ts";
import { lastRead } from "../reads/uses.ts";
import { checkUnseated, sealFor } from "../seals.ts";
import { checkQuotasForBytes } from "../usage/quotas.ts";
import { isOwnRun, type Scope, scopesOf } from "../visibility.ts";
import { absence } from "./reading.ts";
import { storeVersion } from "./storing.ts";
import {
  checkNotRivals,
  checkNotSpokenFor,
  checkRoomForDraft,
  noteDraft,
  reservingTask,
} from "./task-paths.ts";
import {
  announce,
  artifactView,
  audienceOf,
  bytesKey,
  currentIn,
  currentVersion,
  draftOf,
  isSealedFrom,
  makeCurrent,
  partnerRunOfVersion,
  publish,
  readable,
  scopeOf,
  type Version,
} from "./versions.ts";

/** Refuses early what would be refused later, and notes the upload in case it is never closed. */
export const openUpload: Rule<"upload.open"> = (world, caller, input) => {
  checkWrite(world, caller, input);
  scopeFor(world, caller, input);
  if (!caller.attempt) checkQuotasForBytes(world);
  return newUpload(world);
};

export function newUpload(world: World): Upload {
  const id = world.newId("u");
  expectUpload(world, id);
  const { charter } = world.info;
  const redaction = charter.sharing?.artifacts === false ? null : redactionOf(charter);
  return { id, key: bytesKey(world, id), redaction };
}

export function sweepUpload(world: World, upload: string): void {
  deleteBytes(world, bytesKey(world, upload));
}

/** Records bytes that are now in R2. Anything may have changed while they were on their way. */
export const closeUpload: Rule<"upload.close"> = (world, caller, input) => {
  const base = checkWrite(world, caller, input);
  takeUpload(world, input);
  const version = storeVersion(world, {
    ...input,
    base,
    scopes: scopesOf(scopeFor(world, caller, input), caller.id),
    seal: sealFor(world, caller),
    author: caller.id,
    attempt: caller.attempt,
  });
  if (caller.attempt) {
    noteDraft(world, version);
    announce(world, version, caller.attempt.run);
    return artifactView(world, version);
  }
  publish(world, version);
  makeCurrent(world, version);
  return artifactView(world, {
    ...version,
    owner: version.owner ?? caller.id,
    current: version.version,
  });
};

export const transferArtifact: Rule<"artifacts.transfer"> = (world, caller, { path, ...input }) => {
  if (!readable(world, caller, path)) throw absence(path);
  checkUnseated(world, caller, "hand over an artifact");
  const current =
    currentVersion(world, path) ??
    refuse("wrong_state", `${quote(path)} is only a draft, and has no owner until it is accepted.`);
  checkNotSealed(world, caller, current);
  checkOwner(world, caller, current);
  const owner = namedMember(world, input.owner, "owner", "unacceptable").id;
  world.sql.run("UPDATE artifacts SET owner = ? WHERE path = ?", owner, path);
  emit(world, "artifact.transferred", path, { data: { owner }, audience: audienceOf(current) });
  return artifactView(world, { ...current, owner });
};

/** Refuses a write that the caller may not make, and otherwise gives its base. */
function checkWrite(world: World, caller: Caller, input: Parsed<"artifacts.put">): number {
  const { path, expectedVersion } = input;
  if (caller.kind === "member" && !isWithin(path, caller.role.write)) {
    const { name, write } = caller.role;
    const who = caller.member.parent === null ? `The role ${quote(name)}` : "This sub-agent";
    const reach = write.length > 0 ? `only in ${write.join(", ")}` : "nowhere";
    refuse("not_permitted", `${who} may write ${reach}, not ${quote(path)}.`, {
      write,
    });
  }
  const current = currentIn(world, caller.confinedTo, path);
  if (current && !isOwnRun(world, caller, [scopeOf(current)]))
    checkUnconfined(caller, `write ${quote(path)}, which is the world's`, "Write to another path.");
  if (current) checkNotSealed(world, caller, current);
  if (caller.attempt) {
    checkNotSpokenFor(world, caller.attempt, path);
    checkNotRivals(world, caller.attempt, path);
    checkRoomForDraft(world, caller.attempt.task, path);
  } else {
    checkFree(world, caller, path, current);
  }

  const currentNumber = current?.version ?? 0;
  const draft = caller.attempt && draftOf(world, caller.attempt, path);
  const isRebase = draft && draft.base !== currentNumber && expectedVersion === currentNumber;
  if (isRebase) return currentNumber;
  checkExpected(path, expectedVersion, draft?.version ?? currentNumber);
  // Writing again must not hide that the base has moved, so a draft hands its base on.
  if (draft) return draft.base;
  if (!caller.attempt || expectedVersion === currentNumber) return currentNumber;
  return lastRead(world, caller.attempt.id, artifactRef({ path })) ?? currentNumber;
}

/**
 * A new version stays in the scope of the one that its writer would read there. Nothing from
 * outside a partner's run goes into its scope unasked.
 */
function scopeFor(world: World, caller: Caller, { path, scope }: Parsed<"artifacts.put">): Scope {
  if (scope !== undefined) return scopeToWrite(world, caller, scope);
  const last = readable(world, caller, path);
  const isKept = last && partnerRunOfVersion(world, last) === caller.confinedTo;
  return isKept ? scopeOf(last) : scopeToWrite(world, caller, "world");
}

function checkNotSealed(world: World, caller: Caller, current: Version): void {
  if (!isSealedFrom(world, caller, current)) return;
  const detail = `Blind work that is still sealed has written ${quote(current.path)}. Write to another path.`;
  refuse("path_reserved", detail);
}

function checkFree(world: World, caller: Caller, path: string, current: Version | undefined): void {
  checkUnconfined(caller, "write an artifact outside an attempt");
  checkUnseated(world, caller, "write an artifact outside the seat's attempt");
  const task = reservingTask(world, path, current === undefined);
  if (task !== undefined) {
    const detail = `The unfinished task ${task} is to write ${quote(path)}. Write it within an attempt (the attempt's token, or the Attempt header), or wait for the task to end.`;
    refuse("path_reserved", detail, { task });
  }
  if (current) checkOwner(world, caller, current);
}

function checkOwner(world: World, caller: Caller, { path, owner }: Version): void {
  if (caller.kind === "tenant" || owner === caller.id || owner === null) return;
  const detail = `${quote(path)} belongs to ${quote(nameOf(world, owner))}. Change it within a task, or have it handed over.`;
  refuse("not_owner", detail, { owner });
}
