import { type Command, Option } from "commander";

export interface SharedFlags {
  url?: string;
  token?: string;
  world?: string;
  data?: string;
  as?: string;
  attempt?: string;
  idempotencyKey?: string;
  json?: boolean;
}

const SHARED = {
  "--json": "Print JSON, for programs to read.",
  "--url <url>": "The service; by default the local server. [SHAREDWORLD_URL]",
  "--token <token>": "A key or token; not needed locally. [SHAREDWORLD_TOKEN]",
  "--world <name>": "The world; `default` unless set. [SHAREDWORLD_WORLD]",
  "--data <dir>": "The local server's data folder. [SHAREDWORLD_DATA]",
  "--as <member>": "Call as this member; needs the tenant key.",
  "--attempt <id>": "Call within this attempt.",
  "--idempotency-key <key>": "Makes a write safe to repeat.",
};

export function sharedOptions(): Option[] {
  return Object.entries(SHARED).map(([flags, description]) =>
    new Option(flags, description).helpGroup("Shared options:"),
  );
}

export function withSharedOptions(command: Command): Command {
  for (const option of sharedOptions()) command.addOption(option);
  return command;
}

/** Reads a flag that may be repeated. */
export function repeated(value: string, before: string[] = []): string[] {
  return [...before, value];
}

/** Reads a flag that may be repeated, and whose values hold no commas of their own. */
export function commaSeparated(value: string, before: string[] = []): string[] {
  return [...before, ...value.split(",").map((one) => one.trim())];
}

export function kebabCase(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
}
