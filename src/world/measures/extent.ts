import { limits } from "../../protocol/limits.ts";
import type { Cut } from "../../protocol/records/measures.ts";
import type { AttemptOutcome } from "../../protocol/records/tasks.ts";
import type { World } from "../context.ts";
import type { FindingRow } from "../findings/rows.ts";
import type { AttemptRow } from "../tasks/attempt-rows.ts";
import type { TaskRow } from "../tasks/rows.ts";
import { type Contact, contactsOf, writtenIn } from "./contacts.ts";

type Task = Pick<TaskRow, "id" | "kind" | "state" | "errand" | "parent" | "attempts">;

interface Attempt extends AttemptRow {
  /** How the task's attempt before it ended. */
  follows: AttemptOutcome | null;
}

export interface Work extends Attempt, Pick<Task, "errand" | "parent"> {
  contacts: Contact[];
}

/** The part of a run or a world that is measured: all of it, or else the newest. Each list is newest first. */
export interface Extent {
  /** A run's root task, or null for the world. */
  run: TaskRow | null;
  tasks: Task[];
  /** Members' attempts, and not those by which the world holds a room. */
  attempts: Work[];
  rooms: string[];
  findings: FindingRow[];
  /** Each measure adds what it had to leave out. */
  cut: Set<Cut>;
}

export function extentOf(world: World, run: TaskRow | null): Extent {
  const cut = new Set<Cut>();
  const newest = <Row>(select: string, most: number, what: Cut) => {
    const query = `${select} WHERE ${run ? "run = ?1" : "?1 IS NULL"} ORDER BY seq DESC LIMIT ?2`;
    return atMost(world.sql.all<Row>(query, run?.id ?? null, most + 1), most, cut, what);
  };
  const columns = "id, kind, state, errand, parent, attempts";
  const tasks = newest<Task>(`SELECT ${columns} FROM tasks`, limits.measuredTasks, "tasks");
  const findings = newest<FindingRow>(
    "SELECT * FROM findings",
    limits.measuredFindings,
    "findings",
  );
  return { run, tasks, ...workIn(world, tasks, cut), findings, cut };
}

export function atMost<Row>(rows: Row[], most: number, cut: Set<Cut>, what: Cut): Row[] {
  if (rows.length > most) cut.add(what);
  return rows.slice(0, most);
}

const ATTEMPTS = `SELECT *,
    (SELECT outcome FROM attempts WHERE task = a.task AND number = a.number - 1) AS follows
  FROM attempts AS a WHERE task = ? ORDER BY number DESC LIMIT ?`;

function workIn(world: World, tasks: Task[], cut: Set<Cut>): Pick<Extent, "attempts" | "rooms"> {
  const attempts: Work[] = [];
  const rooms: string[] = [];
  let itemsLeft = limits.measuredItems;
  for (const { id, kind, errand, parent } of tasks.filter((task) => task.attempts > 0)) {
    const written = writtenIn(world, id, itemsLeft + 1);
    for (const row of world.sql.all<Attempt>(ATTEMPTS, id, limits.measuredAttempts + 1)) {
      if (itemsLeft === 0 || attempts.length + rooms.length === limits.measuredAttempts) {
        cut.add("attempts");
        return { attempts, rooms };
      }
      if (kind === "room") {
        rooms.push(id);
        break;
      }
      const attempt = { ...row, errand, parent };
      const all = contactsOf(world, attempt, written.get(row.id) ?? [], itemsLeft + 1);
      const contacts = atMost(all, itemsLeft, cut, "attempts");
      itemsLeft -= contacts.length;
      attempts.push({ ...attempt, contacts });
    }
  }
  return { attempts, rooms };
}
