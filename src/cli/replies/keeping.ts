import type { Output } from "../../client/index.ts";
import { note } from "../terminal/output.ts";
import { printRecord } from "../terminal/tables.ts";

const megabytes = (bytes: number) => `${Number((bytes / 2 ** 20).toFixed(1))} MB`;

export function printSize({
  state,
  bytes,
  warnAt,
  fullAt,
  moved,
  nextMoveAt,
}: Output<"worlds.size">): void {
  printRecord({
    state,
    size: `${megabytes(bytes)}; it warns at ${megabytes(warnAt)}, and is full at ${megabytes(fullAt)}`,
    moved: `${moved.events} events and ${moved.tasks} tasks, ${megabytes(moved.bytes)} in R2`,
    nextMoveAt,
  });
}

export function printErasure(erasure: Output<"erasures.get">): void {
  printRecord(erasure);
  if (erasure.state === "running")
    note(
      `It goes on by itself. To wait for its end: sharedworld erasures get ${erasure.id} --wait 60s`,
      "dim",
    );
}
