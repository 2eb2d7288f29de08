import { Command } from "commander";
import { everyItem, limits, type WorldEvent } from "../../client/index.ts";
import { connect } from "../connection.ts";
import { commaSeparated, type SharedFlags, withSharedOptions } from "../flags.ts";
import { print, printJsonLine } from "../terminal/output.ts";

interface EventFlags extends SharedFlags {
  follow?: boolean;
  run?: string;
  types?: string[];
  cursor?: string;
}

export function eventsCommand(): Command {
  const command = new Command("events")
    .description("Print the event log, or follow it.")
    .usage("[options]")
    .option("-f, --follow", "Go on printing events as they happen.")
    .option("--run <id>", "Only this run's.")
    .option("--types <types>", "Only these: task.claimed,run.*", commaSeparated)
    .option("--cursor <cursor>", "Start after this event's cursor; `now` skips the past.")
    .action(events);
  return withSharedOptions(command);
}

async function events(flags: EventFlags): Promise<void> {
  const { client } = await connect(flags);
  const { run, types, cursor } = flags;
  const query = { run, types, cursor, limit: limits.pageItems };
  const log = flags.follow ? client.events.follow(query) : everyItem(client.events.list, query);
  for await (const event of log) {
    if (flags.json) printJsonLine(event);
    else print(lineOf(event));
  }
}

function lineOf({ seq, at, type, subject, actor, actorName, data }: WorldEvent): string {
  const facts = Object.entries(data)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => `${name}=${wordOf(value)}`);
  const head = [String(seq).padStart(5), at, type.padEnd(18), subject];
  return [...head, `by ${actorName ?? actor}`, facts.join(" ")].join("  ").trimEnd();
}

function wordOf(value: unknown): string {
  return typeof value === "string" && /^[^\s"]+$/.test(value) ? value : JSON.stringify(value);
}
