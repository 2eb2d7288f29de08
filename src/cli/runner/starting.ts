import { createReadStream } from "node:fs";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";

/** More than any kernel reads of a `#!` line. */
const SHEBANG_BYTES = 512;
const CRLF = "has Windows (CRLF) line ends. Save it with LF, as dos2unix does";

/** The program never ran, so it would fail the same way on every task. */
export class StartError extends Error {
  constructor(program: string, why: string) {
    super(`Cannot start ${program}: ${why}.`);
  }
}

export async function startError(program: string, error: unknown): Promise<StartError> {
  const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
  const crlf = isMissing ? await crlfError(program) : undefined;
  return crlf ?? new StartError(program, whyNot(program, error));
}

/** A `#!` line that ends in CR names an interpreter that does not exist. */
export async function crlfError(program: string): Promise<StartError | undefined> {
  const folders = program.includes("/") ? [""] : (process.env.PATH ?? "").split(delimiter);
  for (const folder of folders) {
    const file = createReadStream(join(folder, program), { end: SHEBANG_BYTES });
    const head = await text(file).catch(() => undefined);
    if (head === undefined) continue;
    return /^#![^\n]*\r\n/.test(head) ? new StartError(program, `it ${CRLF}`) : undefined;
  }
  return undefined;
}

/** A shell that is given such a script starts, and then stumbles over each CR. */
export function crlfHint(stderr: string): string {
  return /\r: |\\r': /.test(stderr) ? `\nIt seems that the script ${CRLF}.` : "";
}

function whyNot(program: string, error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === "EACCES") return "it is not an executable file. Try chmod +x";
  if (code !== "ENOENT") return message;
  if (/\s/.test(program)) return "no shell reads the command. Use sh -c '...' for one";
  if (program.includes("/")) return "it does not exist, or the interpreter in its #! line does not";
  return `it is not on the PATH. For a file in this folder, write ./${program}`;
}
