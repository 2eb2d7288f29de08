import type { WorldEvent } from "../../src/client/index.ts";

/** Each task's dependencies, by key. */
export type Graph = Map<string, string[]>;

type Entry = Pick<WorldEvent, "seq" | "type" | "data">;

/** Where the log, in order, breaks the promise: each task accepted once, and none started early. */
export function audit(graph: Graph, log: Entry[]): string[] {
  const faults: string[] = [];
  const accepted = new Map<string, number>();
  for (const { seq, type, data } of log) {
    const key = String(data.key);
    if (type === "task.completed") accepted.set(key, (accepted.get(key) ?? 0) + 1);
    if (type !== "task.claimed") continue;
    for (const dependency of graph.get(key) ?? []) {
      if (accepted.has(dependency)) continue;
      faults.push(`${key} was claimed at event ${seq}, before ${dependency} completed.`);
    }
  }
  for (const key of graph.keys()) {
    const times = accepted.get(key) ?? 0;
    if (times !== 1) faults.push(`${key} was accepted ${times} times.`);
  }
  return faults;
}
