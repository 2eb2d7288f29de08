import { post } from "../../kernel/outbox.ts";
import { refuse, refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { clearTimer, setTimer } from "../../kernel/timers.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { limits } from "../../protocol/limits.ts";
import { isWithin } from "../../protocol/paths.ts";
import type { Caller, Rule, World } from "../context.ts";
import { emit } from "../log/append.ts";
import { namedMember, nameOf } from "../members/directory.ts";
import { lastRead, mustRead } from "./reading.ts";
import { checkNotSpokenFor, checkRoomForDraft, noteDraft, reservingTask } from "./task-paths.ts";
import {
  announce,
  artifactView,
  bytesKey,
  currentVersion,
  draftOf,
  makeCurrent,
  publish,
  type Version,
} from "./versions.ts";

/** Refuses early what would be refused later, and notes the upload in case it is never closed. */
export const openUpload: Rule<"upload.open"> = (world, caller, input) => {
  checkWrite(world, caller, input);
  const id = world.newId("u");
  setTimer(world, "upload", id, world.now + limits.uploadMs);
  return { id, key: bytesKey(world, id) };
};

export function sweepUpload(world: World, upload: string): void {
  post(world, bytesKey(world, upload), { type: "delete-bytes" }, upload);
}

/** Records bytes that are now in R2. Anything may have changed while they were on their way. */
export const closeUpload: Rule<"upload.close"> = (world, caller, input) => {
  const { path, upload, bytes } = input;
  const base = checkWrite(world, caller, input);
  if (input.sha256 !== undefined && input.sha256 !== bytes.sha256) {
    const message = `is not that of the bytes that arrived, ${bytes.sha256}; send them again`;
    refuseField("unacceptable", "sha256", message);
  }
  if (upload === null || !clearTimer(world, "upload", upload)) {
    refuse("wrong_state", "The upload took too long, and was dropped. Send it again.");
  }

  const head = world.sql.one<{ latest: number; owner: string | null; current: number }>(
    `INSERT INTO artifacts (path, latest) VALUES (?, 1)
     ON CONFLICT DO UPDATE SET latest = latest + 1 RETURNING latest, owner, current`,
    path,
  );
  const stored = world.sql.one<Version>(
    `INSERT INTO artifact_versions
       (path, version, base, upload, sha256, size, lines, content_type, author, task, attempt, created_at)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *`,
    path,
    head.latest,
    base,
    upload,
    bytes.sha256,
    bytes.size,
    bytes.lines,
    input.contentType,
    caller.id,
    caller.attempt?.task ?? null,
    caller.attempt?.id ?? null,
    world.now,
  );
  const version = { ...stored, owner: head.owner, current: head.current };
  if (caller.attempt) {
    noteDraft(world, version);
    announce(world, version, caller.attempt.run);
    return artifactView(version);
  }
  publish(world, version);
  makeCurrent(world, version);
  return artifactView({ ...version, owner: head.owner ?? caller.id, current: version.version });
};

export const transferArtifact: Rule<"artifacts.transfer"> = (world, caller, { path, ...input }) => {
  mustRead(world, caller, path);
  const current =
    currentVersion(world, path) ??
    refuse("wrong_state", `${quote(path)} is only a draft, and has no owner until it is accepted.`);
  checkOwner(world, caller, current);
  const owner = namedMember(world, input.owner, "owner", "unacceptable").id;
  world.sql.run("UPDATE artifacts SET owner = ? WHERE path = ?", owner, path);
  emit(world, "artifact.transferred", path, { data: { owner }, audience: { path } });
  return artifactView({ ...current, owner });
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
  const current = currentVersion(world, path);
  if (caller.attempt) checkNotSpokenFor(world, caller.attempt, path);
  if (caller.attempt) checkRoomForDraft(world, caller.attempt.task, path);
  else checkFree(world, caller, path, current);

  const currentNumber = current?.version ?? 0;
  const draft = caller.attempt && draftOf(world, caller.attempt, path);
  const isRebase = draft && draft.base !== currentNumber && expectedVersion === currentNumber;
  if (isRebase) return currentNumber;
  checkExpected(path, expectedVersion, draft?.version ?? currentNumber);
  // Writing again must not hide that the base has moved, so a draft hands its base on.
  if (draft) return draft.base;
  if (!caller.attempt || expectedVersion === currentNumber) return currentNumber;
  return lastRead(world, caller.attempt.id, path) ?? currentNumber;
}

function checkFree(world: World, caller: Caller, path: string, current: Version | undefined): void {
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

function checkExpected(path: string, expected: number | "*" | undefined, actual: number): void {
  if (expected === undefined || expected === actual || (expected === "*" && actual > 0)) return;
  const detail =
    actual === 0
      ? `${quote(path)} does not exist yet. Expect version 0 to create it.`
      : `${quote(path)} is at version ${actual}, not ${expected}. Read it again, then write.`;
  refuse("version_conflict", detail, { currentVersion: actual });
}
