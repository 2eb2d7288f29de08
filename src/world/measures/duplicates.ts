import { limits } from "../../protocol/limits.ts";
import type { Measures } from "../../protocol/records/measures.ts";
import type { AttemptOutcome } from "../../protocol/records/tasks.ts";
import type { World } from "../context.ts";
import { merged } from "../report/merging.ts";
import type { Extent } from "./extent.ts";
import { shareOf } from "./numbers.ts";

/** After these, the next attempt takes the work up where it was left. */
const CONTINUED: AttemptOutcome[] = ["parked", "handed_off"];

const repeats = (repeated: number, total: number) => ({
  share: shareOf(repeated, total),
  repeated,
  total,
});

export function duplicatesIn(world: World, { findings, attempts }: Extent): Measures["duplicates"] {
  // A finding that gave way to a correction was not found twice.
  const standing = findings.filter((row) => row.standing !== "superseded").reverse();
  const again = merged(standing).flatMap((group) => group.slice(1));
  const work = attempts.filter(({ errand }) => errand === null);
  const demands = [...new Set(work.map(({ task }) => task))].flatMap((id) => demandOf(world, id));
  const restarts = work.filter(({ follows }) => follows && !CONTINUED.includes(follows));
  return {
    findings: {
      ...repeats(again.length, standing.length),
      blind: again.filter(({ seal }) => seal !== null).length,
    },
    tasks: repeats(demands.length - new Set(demands).size, demands.length),
    attempts: repeats(restarts.length, work.length),
  };
}

/** Long texts are compared by their starts and lengths, so that all of them fit in memory. A task that has moved to R2 is left out. */
function demandOf(world: World, task: string): string[] {
  const query = `SELECT title, substr(description, 1, ?2) AS description, substr(input, 1, ?2) AS input,
    length(description) AS described, length(input) AS given FROM tasks WHERE id = ?1 AND bundle IS NULL`;
  return world.sql.all(query, task, limits.noteChars).map((row) => JSON.stringify(row));
}
