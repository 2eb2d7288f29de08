import { timerAt } from "../../kernel/timers.ts";
import { firstToEnd } from "../attempts/clocks.ts";
import { expectBundle } from "./files.ts";
import { type Invariant, type Survey, timerFor } from "./surveys.ts";

const EDGES = "edges JOIN tasks AS other ON other.id = dependency WHERE dependant = it.id";
const CHILDREN = "tasks AS child INDEXED BY tasks_children WHERE child.parent = it.id";
const ATTEMPTS = "attempts WHERE task = it.id";
const count = (rows: string) => `(SELECT count(*) FROM ${rows})`;
const any = (rows: string) => `EXISTS (SELECT 1 FROM ${rows})`;
const isSealedSeat = (task: string) =>
  any(`seats JOIN panels ON panels.id = panel WHERE task = ${task} AND sealed`);

const RECORDS: Omit<Invariant, "check">[] = [
  {
    brokenIf: `NOT ${any("runs JOIN tasks AS root USING (seq) WHERE root.id = it.run")}
      OR it.parent IS NOT NULL AND NOT ${any("tasks WHERE id = it.parent AND run = it.run")}`,
    detail: "Its run or its parent is missing.",
  },
  {
    brokenIf: `it.open_dependencies != ${count(`${EDGES} AND open`)}`,
    detail: "Its count of open dependencies is not that of its edges.",
  },
  {
    brokenIf: any(`${EDGES} AND NOT open AND other.ended_at IS NULL`),
    detail: "It takes a dependency for ended that has not.",
  },
  {
    brokenIf: `it.state IN ('ready', 'running', 'verifying', 'completed', 'partial')
      AND ${any(`${EDGES} AND NOT edges.optional AND other.state != 'completed'`)}`,
    detail: "It was let start though a required dependency is not completed (G4).",
  },
  {
    brokenIf: `it.open_children != ${count(`${CHILDREN} AND child.ended_at IS NULL`)}
      OR it.children != ${count(`${CHILDREN} AND child.errand IS NULL`)}`,
    detail: "Its counts of children are not those of its children.",
  },
  {
    brokenIf: `it.attempts != ${count(ATTEMPTS)}`,
    detail: "Its count of attempts is not that of its attempts.",
  },
  {
    brokenIf: `it.attempt IS NOT (SELECT group_concat(id) FROM ${ATTEMPTS} AND ended_at IS NULL)`,
    detail: "Its live attempts are not exactly the one that holds it (G3).",
  },
  {
    brokenIf: `${count(`${ATTEMPTS} AND outcome = 'submitted'`)} > 1`,
    detail: "More than one of its attempts has a result that stands (G3).",
  },
  {
    brokenIf: `it.state = 'completed' AND it.kind != 'group' AND it.result IS NULL AND it.bundle IS NULL`,
    detail: "It is completed, and has no result (G5).",
  },
  {
    brokenIf: `it.errand = 'gate' AND it.kind != 'merge' AND ${any(
      `attempts AS judge JOIN attempts AS author ON author.task = it.parent
       WHERE judge.task = it.id AND author.started_at < judge.started_at
         AND judge.member IN (author.member, author.executor)`,
    )}`,
    detail: "It was judged by a member that had worked on the task (G5).",
  },
  {
    brokenIf: `it.ended_at IS NOT NULL AND (${any("task_paths WHERE task = it.id")}
      OR ${any("reservations WHERE task = it.id")})`,
    detail: "It has ended, and still holds paths.",
  },
];

const HANGING: Omit<Invariant, "check">[] = [
  {
    brokenIf: "it.parent IS NULL AND it.ended_at IS NULL AND it.deadline IS NULL",
    detail: "Its run has no deadline.",
  },
  {
    brokenIf: `it.state = 'waiting' AND it.open_dependencies + it.open_children = 0
      AND NOT ${timerFor("retry", "it.id")} AND NOT ${timerFor("judge", "it.id")}`,
    detail: "It is waiting, and no dependency, child or timer will move it on.",
  },
  {
    brokenIf: `it.state = 'verifying' AND it.open_children = 0 AND NOT ${isSealedSeat("it.id")}`,
    detail: "It is being verified, and no gate is open.",
  },
  {
    brokenIf: any(`${EDGES} AND open AND other.ended_at IS NOT NULL
      AND NOT ${timerFor("cascade", "other.id")} AND NOT ${isSealedSeat("other.id")}`),
    detail: "A dependency has ended, and nothing will pass that on to it.",
  },
  {
    brokenIf: `it.ended_at IS NULL AND it.stop_state IS NOT NULL AND it.attempt IS NULL
      AND it.open_children = 0`,
    detail: "It was stopped and has nothing in flight, yet has not ended.",
  },
  {
    brokenIf: `it.stop_state IS NOT NULL AND NOT ${timerFor("cascade", "it.id")}
      AND ${any(`${CHILDREN} AND child.ended_at IS NULL AND child.stop_state IS NULL`)}`,
    detail: "It was stopped, and nothing will pass that on to its children.",
  },
  {
    brokenIf: `it.held GLOB 'pause:*' AND NOT ${any("tasks WHERE id = substr(it.held, 7) AND paused")}
      OR it.held GLOB 'series:*' AND NOT ${any("tasks WHERE id = substr(it.held, 8) AND queued")}`,
    detail: "It is held back by a pause or a series that no longer holds.",
  },
];

interface Row {
  id: string;
  due_at: number | null;
  bundle: string | null;
}

export const tasks: Survey<Row> = {
  table: "tasks",
  key: ["seq"],
  cost: `4 + children + attempts + ${count("edges WHERE dependant = it.id")}`,
  columns: "id, due_at, bundle",
  subject: ({ id }) => id,
  invariants: [
    ...RECORDS.map((one) => ({ ...one, check: "records" as const })),
    {
      check: "budgets",
      brokenIf: any(`json_each(it.policy, '$.budget') AS asked
        WHERE NOT ${any("budgets WHERE task = it.id AND unit = asked.key")}`),
      detail: "It has a budget, and no account that would hold it to that (G9).",
    },
    ...HANGING.map((one) => ({ ...one, check: "hanging" as const })),
  ],
  inspect(world, { id, due_at, bundle }, inspection) {
    const query = "SELECT DISTINCT bundle FROM attempts WHERE task = ? AND bundle IS NOT NULL";
    const ofAttempts = world.sql.all<{ bundle: string }>(query, id).map((row) => row.bundle);
    for (const name of bundle === null ? ofAttempts : [bundle, ...ofAttempts])
      expectBundle(world, inspection, name, id);

    const next = firstToEnd(world, id);
    const isWatched = next && ((due_at ?? Infinity) <= next.at || timerAt(world, "task", id));
    if (next && !isWatched)
      inspection.fault("hanging", id, `No timer will look at its ${next.clock.name} in time.`);
  },
};
