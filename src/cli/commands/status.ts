import { Command } from "commander";
import { type Client, everyItem, limits, type Task } from "../../client/index.ts";
import { connect } from "../connection.ts";
import { badInput } from "../exits.ts";
import { type SharedFlags, withSharedOptions } from "../flags.ts";
import { cursorNow, followRun } from "../runs/follow.ts";
import { printHeadline, printResult } from "../runs/outcome.ts";
import { countsOf, durationOf, situationOf } from "../runs/wording.ts";
import { print, printJson } from "../terminal/output.ts";
import { printTable } from "../terminal/tables.ts";
import { oneLine } from "../terminal/text.ts";

const RUNS_SHOWN = 10;
const MEMBERS_SHOWN = 20;
const TASKS_SHOWN = 50;

/** Where a run has too many tasks to show, those that need attention come first. */
const URGENCY = ["failed", "partial", "running", "ready", "waiting", "cancelled", "skipped"];

interface StatusFlags extends SharedFlags {
  wait?: boolean;
  all?: boolean;
}

export function statusCommand(): Command {
  const command = new Command("status")
    .description("Show the world, or where a run's tasks stand.")
    .argument("[run]", "A run's id.")
    .option("-w, --wait", "Follow the run to its end, and exit as `run` does.")
    .option("--all", `Show every task of the run, and not only ${TASKS_SHOWN}.`)
    .action(status);
  return withSharedOptions(command);
}

async function status(id: string | undefined, flags: StatusFlags): Promise<void> {
  if (flags.wait) {
    if (id === undefined) throw badInput("--wait needs a run, as in `status RUN --wait`.");
    const connection = await connect(flags, { patience: "forever" });
    const cursor = await cursorNow(connection);
    const run = await connection.client.runs.get({ id });
    return followRun(connection, run, { cursor, json: flags.json });
  }
  const { client } = await connect(flags);
  await (id === undefined ? showWorld(client, flags) : showRun(client, id, flags));
}

async function showWorld(client: Client, { json }: StatusFlags): Promise<void> {
  const [world, runs, members] = await Promise.all([
    client.worlds.get(),
    client.runs.list({ limit: RUNS_SHOWN }),
    client.agents.list({ limit: MEMBERS_SHOWN }),
  ]);
  if (json) return printJson({ world, runs, members });

  print(`World ${world.name} at ${client.url}`, "bold");
  if (world.goal) print(oneLine(world.goal));
  print(runs.items.length > 0 ? "" : "\nNo runs yet. Start one with `sharedworld run PLAN`.");
  const rows = runs.items.map((run) => ({
    run: run.id,
    state: run.state,
    time: durationOf(run),
    tasks: countsOf(run),
    title: oneLine(run.title, 60),
  }));
  printTable(rows, ["run", "state", "time", "tasks", "title"]);
  if (runs.hasMore) print("Older runs: sharedworld runs list --all", "dim");

  print(members.items.length > 0 ? "" : "\nNo members. `sharedworld work` enrols one.");
  const people = members.items.map((member) => ({ ...member, member: member.name }));
  printTable(people, ["member", "role", "kind", "state", "skills"]);
  if (members.hasMore) print("More members: sharedworld agents list --all", "dim");
}

async function showRun(client: Client, id: string, { json, all }: StatusFlags): Promise<void> {
  const run = await client.runs.get({ id });
  const tasks: Task[] = [];
  const query = { run: id, limit: limits.pageItems };
  for await (const task of everyItem(client.tasks.list, query)) tasks.push(task);
  if (json) return printJson({ ...run, tasks });

  print(oneLine(run.title), "bold");
  printHeadline(run);
  print("");
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const shown = all || tasks.length <= TASKS_SHOWN ? tasks : mostUrgent(tasks);
  const rows = shown.map((task) => ({ ...task, detail: oneLine(situationOf(task, byId)) }));
  printTable(rows, ["id", "key", "state", "detail"]);
  if (shown.length < tasks.length) print(`${tasks.length - shown.length} more with --all.`, "dim");
  if (run.result) printResult(run.result);
}

function mostUrgent(tasks: Task[]): Task[] {
  const rank = ({ state }: Task) =>
    URGENCY.includes(state) ? URGENCY.indexOf(state) : URGENCY.length;
  return tasks.toSorted((one, other) => rank(one) - rank(other)).slice(0, TASKS_SHOWN);
}
