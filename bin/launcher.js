// Runs before the version of Node is known, so this folder keeps to what old ones understand.
import { spawn } from "node:child_process";
import { Socket } from "node:net";
import { constants } from "node:os";
import { cachedNode, isNewEnough } from "./node.js";

const RELAUNCHED = "SHAREDWORLD_RELAUNCHED";
const LIFELINE_FD = 3;
const FORWARDED = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGWINCH", "SIGCONT"];
const PARENT_POLL_MS = 100;

/** Calls `main` on a Node that is new enough: this one, or else a cached one as a child. */
export async function launch(main, { anyNode = false } = {}) {
  const fits = anyNode || isNewEnough(process.versions.node);
  try {
    if (process.env[RELAUNCHED]) holdLifeline();
    else if (!fits) return relaunch(await cachedNode());
    await main();
  } catch (error) {
    console.error(`sharedworld: ${error.message}`);
    process.exit(1);
  }
}

/** Stops this process, as SIGTERM would, once the one that started it is gone. */
export function followParent() {
  const parent = process.ppid;
  const poll = setInterval(() => {
    if (process.ppid === parent) return;
    clearInterval(poll);
    process.kill(process.pid, "SIGTERM");
  }, PARENT_POLL_MS);
  poll.unref();
  // A signal to the whole group ends the parent too, and must not count twice.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.once(signal, () => {
      clearInterval(poll);
      if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
    });
  }
}

function relaunch(node) {
  // In a process group of its own, the child hears Ctrl-C from us alone, and so only once.
  const child = spawn(node, process.argv.slice(1), {
    detached: true,
    stdio: ["inherit", "inherit", "inherit", "pipe"],
    env: { ...process.env, [RELAUNCHED]: "1" },
  });
  for (const signal of FORWARDED) process.on(signal, () => child.kill(signal));
  process.on("SIGTSTP", () => {
    child.kill("SIGSTOP");
    process.kill(process.pid, "SIGSTOP");
  });
  child.on("error", (error) => {
    console.error(`sharedworld: could not start ${node}: ${error.message}`);
    process.exit(1);
  });
  child.on("exit", (code, signal) => {
    if (!signal) process.exit(code);
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
    process.exit(128 + constants.signals[signal]);
  });
}

/** SIGKILL cannot be forwarded, but it closes the launcher's end of this pipe. */
function holdLifeline() {
  delete process.env[RELAUNCHED];
  const die = () => process.kill(-process.pid, "SIGKILL");
  new Socket({ fd: LIFELINE_FD }).on("error", die).on("close", die).resume().unref();
}
