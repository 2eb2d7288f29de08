import { clearTimer, setTimer } from "../../kernel/timers.ts";
import {
  artifactRef,
  findingRef,
  messageRef,
  parseReference,
  type StateReference,
  stateRef,
  taskRef,
} from "../../protocol/references.ts";
import { dropPassagesBefore, passagesOf } from "../artifacts/storing.ts";
import { audienceOf, currentVersion, findVersion } from "../artifacts/versions.ts";
import type { World } from "../context.ts";
import { audienceOfFinding, findingRow, isLive, isTrusted } from "../findings/rows.ts";
import { INDEX_EVERY, lastSeq } from "../log/append.ts";
import { audienceOfMessage, findMessage } from "../mail/messages.ts";
import { isStale } from "../reads/stale.ts";
import { isSealed } from "../seals.ts";
import { audienceOfEntry, findEntry } from "../state/entries.ts";
import { wholeTask } from "../tasks/views.ts";
import { type Document, putRecords } from "./postings.ts";
import { audienceTags, partOfTag, TRUSTED, typeTag, UNVERIFIED } from "./tags.ts";
import { textOfEntry, textOfFinding, textOfMessage, textOfPassage, textOfTask } from "./texts.ts";

// The index follows the log in batches, so that no write waits for it and a record that changes
// several times is indexed once. Whoever reads the index first brings it up to date.

const OF_A_TASK = ["run.started", "task.created", "task.completed", "task.partial", "task.failed"];

/** Indexes one batch, if another has come after it: by then a short task has ended, and is indexed once. */
export function indexBatch(world: World): void {
  if (!isFarBehind(world)) return;
  follow(world);
  if (isFarBehind(world)) setTimer(world, "index", "", world.now);
}

function isFarBehind(world: World): boolean {
  const { indexed } = world.sql.one<{ indexed: number }>("SELECT indexed FROM world");
  return lastSeq(world) - indexed >= 2 * INDEX_EVERY;
}

export function catchUp(world: World): void {
  while (follow(world) === INDEX_EVERY) clearTimer(world, "index", "");
}

/** Gives the number of events that it has followed. */
function follow(world: World): number {
  // The event of a task's end has it indexed, so that of its start need not once that has come.
  const events = world.sql.all<Followed>(
    `SELECT seq, type, subject, type IN ('run.started', 'task.created') AND EXISTS (
         SELECT 1 FROM tasks WHERE id = subject AND kind != 'group'
           AND +state IN ('completed', 'partial', 'failed')) AS is_overtaken
     FROM events WHERE seq > (SELECT indexed FROM world) ORDER BY seq LIMIT ?`,
    INDEX_EVERY,
  );
  const last = events.at(-1);
  if (!last) return 0;
  const news = events.filter((event) => !event.is_overtaken);
  putRecords(world, withDocuments(world, new Set(news.flatMap((one) => recordsOf(world, one)))));
  world.sql.run("UPDATE world SET indexed = ?", last.seq);
  return events.length;
}

interface Followed {
  seq: number;
  type: string;
  subject: string;
  is_overtaken: number;
}

function* withDocuments(world: World, records: Set<string>): Generator<[string, Document[]]> {
  for (const record of records) yield [record, documentsOf(world, record)];
}

function recordsOf(world: World, { type, subject }: Followed): string[] {
  if (OF_A_TASK.includes(type)) return [taskRef(subject)];
  if (type.startsWith("state.")) return [subject];
  if (type === "message.sent") return [messageRef(subject)];
  if (type === "artifact.published") return [artifactRef({ path: subject })];
  if (!type.startsWith("finding.")) return [];
  // A finding's long text goes to a wider scope with it.
  const fullText = type === "finding.published" ? findingRow(world, subject).full_text : null;
  return [findingRef(subject), ...(fullText ? [fullText.replace(/@\d+$/, "")] : [])];
}

export function documentsOf(world: World, record: string): Document[] {
  const reference = parseReference(record);
  if (reference.kind === "artifact") return ofArtifact(world, reference.path);
  if (reference.kind === "state") return ofEntry(world, reference);
  if (reference.kind === "finding") return ofFinding(world, reference.id);
  if (reference.kind === "message") return ofMessage(world, reference.id);
  return reference.kind === "task" ? ofTask(world, reference.id) : [];
}

/** A gate's or a dispute's task only repeats the words of what it is about, until it has a result. A cue never has more. */
function ofTask(world: World, id: string): Document[] {
  const task = wholeTask(world, id);
  if (task.errand === "cue") return [];
  if (task.errand !== null && task.errand !== "request" && task.result === null) return [];
  return [
    { ref: "", text: textOfTask(task), tags: [typeTag("task"), "world", partOfTag(task.run)] },
  ];
}

function ofFinding(world: World, id: string): Document[] {
  const row = findingRow(world, id);
  const isSound = isLive(row) && !isStale(world, findingRef(id));
  const standing = isSound ? [isTrusted(row) ? TRUSTED : UNVERIFIED] : [];
  const tags = [typeTag("finding"), ...audienceTags(world, audienceOfFinding(row)), ...standing];
  return [{ ref: "", text: textOfFinding(row), tags }];
}

function ofEntry(world: World, at: StateReference): Document[] {
  const row = findEntry(world, at);
  if (!row?.value) return [];
  const audience = audienceTags(world, audienceOfEntry(world, row.scope, row.owner));
  const standing = isStale(world, stateRef(row)) ? [] : [TRUSTED];
  return [{ ref: "", text: textOfEntry(row), tags: [typeTag("state"), ...audience, ...standing] }];
}

function ofMessage(world: World, id: string): Document[] {
  const row = findMessage(world, id);
  if (!row || row.type === "notice") return [];
  const tags = [typeTag("message"), ...audienceTags(world, audienceOfMessage(row))];
  return [{ ref: "", text: textOfMessage(row), tags }];
}

/** A document for each passage of the newest current version that is not sealed. */
function ofArtifact(world: World, path: string): Document[] {
  let found = currentVersion(world, path);
  while (found && isSealed(world, found)) found = findVersion(world, path, found.base);
  if (!found) return [];
  dropPassagesBefore(world, found);
  const tags = [typeTag("artifact"), ...audienceTags(world, audienceOf(found))];
  const { version } = found;
  const passages = passagesOf(world, found);
  return (passages.length > 0 ? passages : [{ number: 1, text: "" }]).map(({ number, text }) => ({
    ref: `${version}/${number}`,
    text: textOfPassage(path, number, text),
    tags,
  }));
}
