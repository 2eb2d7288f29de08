import { styleText } from "node:util";
import { neutralise } from "./text.ts";

export type Style = "red" | "green" | "yellow" | "dim" | "bold";

const WRAP_OFF = "\x1b[?7l";
const WRAP_ON = "\x1b[?7h";

let footer: string[] = [];

/** Writes what was asked for, to standard output. */
export function print(text: string, style?: Style): void {
  writeLine(process.stdout, text, style);
}

/** Writes a remark to the person, to standard error. */
export function note(text: string, style?: Style): void {
  writeLine(process.stderr, text, style);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, process.stdout.isTTY ? 2 : 0));
}

export function printJsonLine(value: unknown): void {
  print(JSON.stringify(value));
}

export function isLive(): boolean {
  return process.stdout.isTTY === true && process.env.TERM !== "dumb";
}

/** Keeps these lines at the bottom of a terminal, in place of the ones before. */
export function setFooter(lines: string[]): void {
  const erase = footer.length > 0 ? `\r\x1b[${footer.length}A\x1b[J` : "";
  // A line that wrapped would be counted as one, and so be only partly erased.
  const draw = lines.map((line) => `${WRAP_OFF}${neutralise(line)}${WRAP_ON}\n`).join("");
  if (erase || draw) process.stdout.write(erase + draw);
  footer = lines;
}

/** All text leaves through here, so none from a task or an agent can drive the terminal. */
function writeLine(stream: NodeJS.WriteStream, text: string, style: Style | undefined): void {
  const kept = footer;
  const safe = neutralise(text);
  setFooter([]);
  stream.write(`${style ? styleText(style, safe, { stream }) : safe}\n`);
  setFooter(kept);
}
