import { forgetExpired } from "../../kernel/idempotency.ts";
import { limits } from "../../protocol/limits.ts";
import { taskRef } from "../../protocol/references.ts";
import {
  type BriefRow,
  BUNDLE_PREFIX,
  type EventRow,
  type MovedAttempt,
  type MovedEvent,
  type MovedTask,
} from "../bundles.ts";
import type { World } from "../context.ts";
import { lastSeq } from "../log/append.ts";
import { movedThrough } from "../log/rows.ts";
import { catchUp } from "../search/following.ts";
import { putDocuments } from "../search/postings.ts";
import { countEvents } from "../usage/metering.ts";
import { moveTimeOf } from "./ageing.ts";

const EVENTS_PER_BATCH = 1000;
const TASKS_PER_BATCH = 500;

/** Some history that will not change again, copied out of its rows. */
export interface Batch {
  bundles: { name: string; json: string }[];
  /** Deletes the rows, once the bundles are in R2. */
  release(world: World): void;
}

/** A bundle that is being filled. */
class Bundle<Entry> {
  readonly name: string;
  readonly entries = new Map<string | number, Entry>();
  #chars = 0;

  constructor(world: World) {
    this.name = world.newId(BUNDLE_PREFIX);
  }

  get isFull(): boolean {
    return this.#chars >= limits.bundleBytes;
  }

  add(id: string | number, entry: Entry): void {
    this.entries.set(id, entry);
    this.#chars += JSON.stringify(entry).length;
  }
}

/** The oldest events. The log is also how runs come of age, so they need no index by their end. */
export function packEvents(world: World): Batch {
  // The index and the meter follow the log in its table.
  catchUp(world);
  countEvents(world);
  const bundle = new Bundle<MovedEvent>(world);
  const query = "SELECT * FROM events WHERE seq > ? ORDER BY seq LIMIT ?";
  for (const row of world.sql.all<EventRow>(query, movedThrough(world), EVENTS_PER_BATCH)) {
    if (bundle.isFull || (moveTimeOf(world, row.at) ?? 0) > world.now) break;
    bundle.add(row.seq, { ...row, subject: row.subject === world.info.id ? null : row.subject });
  }
  const events = [...bundle.entries.values()];
  return {
    bundles: [{ name: bundle.name, json: JSON.stringify(events) }],
    release: (later) => releaseEvents(later, bundle.name, events),
  };
}

function releaseEvents(world: World, bundle: string, events: MovedEvent[]): void {
  const last = Math.max(...events.map(({ seq }) => seq));
  world.sql.run("INSERT INTO event_bundles VALUES (?, ?)", last, bundle);
  for (const { seq, type, subject } of events)
    if (type === "run.ended")
      world.sql.run("INSERT INTO aged_runs (seq, run) VALUES (?, ?)", seq, subject);
  // The newest row always stays, as the next event is numbered from it.
  world.sql.run("DELETE FROM events WHERE seq <= ?", Math.min(last, lastSeq(world) - 1));
  forgetExpired(world, EVENTS_PER_BATCH);
}

/** Logs and briefs have a bundle to themselves, so that reading tasks does not load them. */
export function packRuns(world: World): Batch {
  const [tasks, attempts] = [new Bundle<MovedTask>(world), new Bundle<MovedAttempt>(world)];
  const next = world.sql.all<{ aged: number; seq: number; id: string }>(
    `SELECT aged_runs.seq AS aged, tasks.seq, id FROM aged_runs
     CROSS JOIN tasks INDEXED BY tasks_run ON tasks.run = aged_runs.run AND tasks.seq > after
     WHERE ended_at IS NOT NULL AND bundle IS NULL ORDER BY aged_runs.seq, tasks.seq LIMIT ?`,
    TASKS_PER_BATCH,
  );
  let reached = { aged: next[0]?.aged ?? Number.MAX_SAFE_INTEGER, seq: 0 };
  for (const task of next) {
    if (tasks.isFull || !packAttempts(world, task.id, attempts)) break;
    tasks.add(task.id, contentsOf(world, task.id));
    reached = task;
  }
  return {
    bundles: [tasks, attempts]
      .filter(({ entries }) => entries.size > 0)
      .map(({ name, entries }) => ({
        name,
        json: JSON.stringify(Object.fromEntries<unknown>(entries)),
      })),
    release(later) {
      for (const id of attempts.entries.keys()) releaseAttempt(later, String(id), attempts.name);
      for (const id of tasks.entries.keys()) releaseTask(later, String(id), tasks.name);
      later.sql.run("UPDATE world SET moved_tasks = moved_tasks + ?", tasks.entries.size);
      later.sql.run("DELETE FROM aged_runs WHERE seq < ?", reached.aged);
      later.sql.run(
        "UPDATE aged_runs SET after = max(after, ?) WHERE seq = ?",
        reached.seq,
        reached.aged,
      );
    },
  };
}

/** Says whether there was room for all of the task's. */
function packAttempts(world: World, task: string, bundle: Bundle<MovedAttempt>): boolean {
  const query = "SELECT id FROM attempts WHERE task = ? AND bundle IS NULL ORDER BY number";
  for (const { id } of world.sql.all<{ id: string }>(query, task)) {
    if (bundle.isFull) return false;
    const moved: MovedAttempt = {
      lines: world.sql.all(
        "SELECT upto, number, type, at, content FROM log_lines WHERE attempt = ? ORDER BY upto",
        id,
      ),
      brief: world.sql.first<BriefRow>("SELECT text, tokens, at FROM briefs WHERE attempt = ?", id),
    };
    if (moved.brief || moved.lines.length > 0) bundle.add(id, moved);
  }
  return true;
}

function releaseAttempt(world: World, id: string, bundle: string): void {
  world.sql.run("UPDATE attempts SET bundle = ? WHERE id = ?", bundle, id);
  world.sql.run("DELETE FROM log_lines WHERE attempt = ?", id);
  world.sql.run("DELETE FROM briefs WHERE attempt = ?", id);
}

function contentsOf(world: World, id: string): MovedTask {
  return {
    texts: world.sql.one(
      "SELECT contract, description, input, advice, result FROM tasks WHERE id = ?",
      id,
    ),
    submissions: world.sql.all(
      "SELECT round, attempt, gate, disputed, claim FROM submissions WHERE task = ?",
      id,
    ),
  };
}

/** Of a result, the row keeps the list of artifacts, through which staleness spreads. */
function releaseTask(world: World, id: string, bundle: string): void {
  world.sql.run(
    `UPDATE tasks SET bundle = ?, contract = '{}', description = NULL, input = NULL, advice = NULL,
       result = iif(result ->> '$.artifacts[0]' IS NULL, NULL, json_object('artifacts', result -> 'artifacts'))
     WHERE id = ?`,
    bundle,
    id,
  );
  world.sql.run("DELETE FROM submissions WHERE task = ?", id);
  putDocuments(world, taskRef(id), []);
}
