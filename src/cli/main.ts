import { reportFailure } from "./failures.ts";
import { createProgram } from "./program.ts";

// A reader that has seen enough, such as `head`, is no fault.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.exitCode = reportFailure(error, false);
  process.exit();
});
process.stderr.on("error", () => {});

let wantsJson = false;
const program = createProgram().hook("preAction", (_, command) => {
  wantsJson = command.opts().json === true;
});

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = reportFailure(error, wantsJson);
}
