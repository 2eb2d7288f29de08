import type { DueCall, Parcel } from "../../kernel/remotes/stages.ts";
import { limits } from "../../protocol/limits.ts";
import type { RemoteSettings } from "../../protocol/records/remotes.ts";
import type { Task } from "../../protocol/records/tasks.ts";
import type { MemberCaller, World } from "../context.ts";
import { redactionOf } from "../members/charter.ts";
import { noteResults } from "../reads/servings.ts";
import { redactedValue } from "../sharing/redacting.ts";
import { outcomeView } from "../tasks/reading.ts";
import { requestsOf, requestView } from "../tasks/requests.ts";
import { namedRun } from "../tasks/run-rows.ts";
import { shownTask, taskView } from "../tasks/views.ts";
import type { CallRow } from "./rows.ts";

// This file decides all that a remote agent is told. The policy is applied again, as it may have changed.

export function parcelOf(
  world: World,
  caller: MemberCaller,
  id: string,
  { sends }: RemoteSettings,
): Parcel {
  const task = taskView(world, caller, id);
  const feedback = sends.includes("feedback") ? feedbackOf(task) : "";
  const leaving = {
    texts: [askedIn(task), demandsOf(task), feedback].filter(Boolean),
    input: task.input,
    dependencies: sends.includes("dependencies") ? dependenciesOf(world, caller, task) : [],
  };
  const { charter } = world.info;
  return {
    ...(redactedValue(world, leaving) as typeof leaving),
    hops: namedRun(world, task.run).hops + 1,
    redaction: charter.sharing?.artifacts === false ? null : redactionOf(charter),
  };
}

/** The title of a partner's task is the start of its text. */
function askedIn({ title, description }: Task): string {
  if (description?.startsWith(title.replace(/…$/, ""))) return description;
  return [title, description].filter(Boolean).join("\n\n");
}

/** Who judges the work is not said, nor where its files will lie. */
function demandsOf({ contract: { criteria = [], artifacts = [], output } }: Task): string {
  const names = artifacts.map((path) => path.split("/").at(-1));
  return [
    criteria.length > 0 && ["The work must meet these:", ...criteria].join("\n- "),
    names.length > 0 && ["Return files with these names:", ...names].join("\n- "),
    output && `Return data that fits this JSON Schema: ${JSON.stringify(output)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** A rejection starts by naming its judge. */
const JUDGE = /^(The \w+) by "[^"]*"/;

function feedbackOf({ lastAttempt, advice }: Task): string {
  const rejection = lastAttempt?.outcome === "rejected" ? lastAttempt.reason : null;
  return [
    rejection && `An earlier result was turned down: ${rejection.replace(JUDGE, "$1")}`,
    advice && `Advice: ${advice}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function dependenciesOf(world: World, caller: MemberCaller, { dependsOn }: Task) {
  const outcomes = dependsOn
    .slice(0, limits.listItems)
    .map((id) => outcomeView(world, shownTask(world, caller, id), 0));
  noteResults(world, caller, outcomes, "read");
  return outcomes.map(({ key, state, result }) => ({
    ...{ key, state, summary: result?.summary ?? null },
    ...{ output: result?.output ?? null, artifacts: result?.artifacts ?? [] },
  }));
}

export function answerOf(world: World, call: CallRow): DueCall["answer"] {
  const row = call.request && requestsOf(world, call.task).find(({ id }) => id === call.request);
  if (!row) return null;
  const { id, outcome, answer, output } = requestView(world, row);
  if (outcome !== "answered")
    return { id, text: "No answer came. Go on without one if you can.", data: null };
  return { id, text: String(redactedValue(world, answer)), data: redactedValue(world, output) };
}
