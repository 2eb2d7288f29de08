import { execFileSync } from "node:child_process";

export interface Process {
  pid: number;
  parent: number;
  command: string;
}

/** A zombie holds neither port nor file, and a container may have nobody to reap it. */
function liveProcesses(): Process[] {
  const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat=,args="], { encoding: "utf8" });
  return table
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state?.startsWith("Z"))
    .map(([pid, parent, , ...words]) => ({
      pid: Number(pid),
      parent: Number(parent),
      command: words.join(" "),
    }));
}

/** Everything below a process, parents first. */
export function descendants(pid: number | undefined, all = liveProcesses()): Process[] {
  const children = all.filter(({ parent }) => parent === pid);
  return children.flatMap((child) => [child, ...descendants(child.pid, all)]);
}

export function pidOf(family: Process[], command: RegExp): number {
  const found = family.find((one) => command.test(one.command));
  if (!found) throw new Error(`No process matches ${command}: ${JSON.stringify(family)}`);
  return found.pid;
}

export function survivors(family: Process[]): Process[] {
  const live = new Set(liveProcesses().map(({ pid }) => pid));
  return family.filter(({ pid }) => live.has(pid));
}
