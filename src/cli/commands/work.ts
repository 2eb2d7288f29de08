import { Command, InvalidArgumentError, Option } from "commander";
import type { z } from "zod";
import type { ClientOptions, Handler, WorkOptions } from "../../client/index.ts";
import { defaults, limits } from "../../protocol/limits.ts";
import { duration, wait } from "../../protocol/values.ts";
import { connect } from "../connection.ts";
import { badInput } from "../exits.ts";
import { commaSeparated, repeated, type SharedFlags, withSharedOptions } from "../flags.ts";
import { FORMATS } from "../runner/formats.ts";
import { DEFAULT_TARGET } from "../runner/git/repository.ts";
import { runJob } from "../runner/handler.ts";
import { IdleHint } from "../runner/idle-hint.ts";
import { GRACE_MS } from "../runner/process-tree.ts";
import { printAttempt } from "../runner/reports.ts";
import { type RunnerFlags, settingsOf } from "../runner/settings.ts";
import { StartError } from "../runner/starting.ts";
import { note } from "../terminal/output.ts";

/** Time for the programs to end, and then for their tasks to be given back. */
const SHUTDOWN_MS = GRACE_MS + 4000;

const INTERFACE = `
The command runs once for each attempt, without a shell.
  Standard input    the task as one line of JSON, with its dependencies' and children's results
  Standard output   the result: text, any JSON, or {"summary": ..., "output": ...}
  Exit code         0 submits the result; any other fails the attempt
  Files             $SHAREDWORLD_OUT/shared/x.md is uploaded as shared/x.md
  Process log       all that it prints; read it with \`sharedworld logs list TASK\`
  A review or check prints {"summary": ..., "verdict": "approve" or "reject"}
  A judge of a dispute prints {"summary": ..., "upholds": the id of the finding that holds}
  For its context within a budget of tokens, it calls \`sharedworld brief\`
  To delegate or ask, it calls \`sharedworld attempts delegate\`, \`ask\` and so on, and exits

These are filled in among its arguments:
  {prompt}, {promptFile}   the brief as a prompt, and a file that holds it
  {mcpConfig}, {mcpUrl}    an MCP configuration file for the attempt, and the server's address

Examples:
  sharedworld work --role reviewer --concurrency 4 -- python3 review.py
  sharedworld work --worktree -c 3 --check 'tests=npm ci && npm test' --prompt --format claude \\
    -- claude -p --output-format json --permission-mode acceptEdits`;

interface WorkFlags
  extends SharedFlags,
    RunnerFlags,
    Pick<WorkOptions, "role" | "concurrency" | "pool"> {
  skill?: string[];
  exitWhenIdle?: string;
  takeOver?: boolean;
  transport: ClientOptions["transport"];
}

export function workCommand(): Command {
  const command = new Command("work")
    .description("Claim tasks, and run a program on each.")
    .usage("[options] -- <command...>")
    .argument("[command...]", "The program, and its arguments.")
    .option("--role <role>", "The role to work in; `worker` unless set.")
    .option("--pool <name>", "Work for every world of the tenant, as this pool.")
    .option("--skill <skill>", "A skill to offer. (repeatable)", commaSeparated)
    .option("--agent <name>", "Work as this lasting agent, which is made if need be.")
    .option("--take-over", "First take over the agent's live attempts, whose process has died.")
    .option(
      "--kind <kind>",
      "A kind of task to take, such as `review` or `check`; `work` unless set. (repeatable)",
      commaSeparated,
    )
    .option("-c, --concurrency <n>", "Tasks at once, each as its own agent; 1 unless set.", Number)
    .option("--exit-when-idle <duration>", "Exit after this long without a task.", checked(wait))
    .addOption(
      new Option(
        "--transport <transport>",
        "`auto` uses a WebSocket where it can; `http` never does.",
      )
        .choices(["auto", "http"])
        .env("SHAREDWORLD_TRANSPORT")
        .default("auto"),
    )
    .option("--prompt", "Give the brief, as a prompt, on standard input in place of the JSON.")
    .option(
      "--brief-tokens <n>",
      `The brief's size in a prompt; ${defaults.promptTokens} unless set.`,
      parseTokens,
    )
    .addOption(
      new Option(
        "--format <cli>",
        "Read the result and usage from this CLI's JSON output.",
      ).choices(FORMATS),
    )
    .option("--worktree", "Run each attempt in its own git worktree; commit and merge its changes.")
    .option(
      "--target <branch>",
      `The branch to start from and merge into; ${DEFAULT_TARGET} unless set.`,
    )
    .option(
      "--check <name=command>",
      "A shell command that a merged tree must pass. (repeatable)",
      repeated,
    )
    .option(
      "--check-timeout <duration>",
      `When a check counts as failed; ${defaults.checkTimeout} unless set.`,
      checked(duration(limits.leaseMinMs, limits.leaseMaxMs)),
    )
    .addHelpText("after", INTERFACE)
    .action(work);
  return withSharedOptions(command);
}

async function work(command: string[], flags: WorkFlags): Promise<void> {
  // Claims wait out any outage. This is how long a finished attempt tries to report.
  const { client } = await connect(flags, { patience: "1m", transport: flags.transport });
  if (flags.pool !== undefined && flags.worktree)
    throw badInput("--worktree cannot go with --pool: the worlds would share one repository.");
  if (flags.pool !== undefined && flags.world !== undefined)
    throw badInput("--world cannot go with --pool, which works for every world.");
  const settings = await settingsOf(client, command, flags);
  const { kinds, repository } = settings;
  if (repository)
    note(`Work starts from the branch ${repository.target}, and is merged into it.`, "dim");
  if (flags.pool !== undefined) note(`Working for the pool ${flags.pool}.`, "dim");
  const stop = new AbortController();
  stopOnSignals(stop);
  const hint = new IdleHint(client, kinds);

  const options: WorkOptions = {
    pool: flags.pool,
    role: flags.role,
    skills: flags.skill,
    agent: flags.agent,
    takeOver: flags.takeOver,
    kinds,
    agentPerSlot: true,
    concurrency: flags.concurrency,
    exitWhenIdle: flags.exitWhenIdle,
    signal: stop.signal,
    onStart(member) {
      note(`Working as ${member.name} (role ${member.role}) in world ${client.world}.`, "dim");
      void hint.watch(member);
    },
    onAttempt: (report) => printAttempt(report, flags.json),
  };
  const handler: Handler = (job) =>
    hint.whileBusy(job.task, runJob(settings, job)).catch((error: unknown) => {
      // Stopping first gives the task back, where throwing alone would use up an attempt.
      if (error instanceof StartError) stop.abort(error);
      throw error;
    });
  try {
    await client.work(options, handler);
    if (!stop.signal.aborted) await hint.look();
  } finally {
    hint.close();
  }
  if (stop.signal.reason instanceof StartError) throw badInput(stop.signal.reason.message);
}

/** The first signal gives the tasks back. A second, or a silent service, ends it at once. */
function stopOnSignals(stop: AbortController): void {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => {
      if (stop.signal.aborted) process.exit();
      note("Stopping. Unfinished tasks go back to the world.", "dim");
      stop.abort();
      setTimeout(() => process.exit(), SHUTDOWN_MS).unref();
    });
  }
}

function checked(schema: z.ZodType<string>) {
  return (text: string) => {
    const [issue] = schema.safeParse(text).error?.issues ?? [];
    if (issue) throw new InvalidArgumentError(`It ${issue.message}.`);
    return text;
  };
}

function parseTokens(text: string): number {
  const tokens = Number(text);
  if (Number.isInteger(tokens) && tokens >= 1 && tokens <= limits.briefTokens) return tokens;
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${limits.briefTokens}.`);
}
