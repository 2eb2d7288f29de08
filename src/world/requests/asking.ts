import { fingerprint } from "../../kernel/fingerprint.ts";
import { overLimit, refuse } from "../../kernel/refusal.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { toMs } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { takeBack } from "../attempts/leases.ts";
import { checkNotStopping, takeReport } from "../attempts/reports.ts";
import type { World } from "../context.ts";
import { emit } from "../log/append.ts";
import { type Draft, PLAIN, titleFrom } from "../tasks/drafts.ts";
import { addErrand } from "../tasks/growing.ts";
import { type RequestRow, requestsOf, requestView } from "../tasks/requests.ts";
import type { Address, TaskRow } from "../tasks/rows.ts";

type NewRequest = Pick<RequestRow, "kind" | "action" | "effect" | "fingerprint" | "text"> & {
  details: unknown;
  expires: string;
};

export function askOf(world: World, input: Parsed<"attempts.ask">, address: Address) {
  const task = asker(world, input);
  const { question, expires } = input;
  const print = fingerprint(question);
  const earlier = input.again ? undefined : askedBefore(world, task, print);
  if (earlier) return { parked: false, request: requestView(world, earlier) };

  const request = storeRequest(world, task, {
    kind: "question",
    action: null,
    effect: null,
    fingerprint: print,
    text: question,
    details: null,
    expires,
  });
  const title = titleFrom(question);
  return park(world, task, request, {
    kind: "question",
    title,
    description: question,
    address,
    deadline: expires,
  });
}

export function asker(world: World, report: Parameters<typeof takeReport>[1]): TaskRow {
  const task = takeReport(world, report);
  checkNotStopping(world, task, "request");
  if (task.errand !== null)
    refuse(
      "wrong_state",
      `A ${task.kind} cannot ask in turn. Give it from what you have, or fail it.`,
    );
  return task;
}

/** The same request by an earlier attempt, so that a handler which starts again is given its answer. */
export function askedBefore(world: World, task: TaskRow, print: string): RequestRow | undefined {
  return requestsOf(world, task.id).findLast((one) => one.fingerprint === print);
}

export function storeRequest(world: World, task: TaskRow, request: NewRequest): RequestRow {
  const number = requestsOf(world, task.id).length + 1;
  if (number > limits.requestsPerTask) {
    const detail = `A task may ask ${limits.requestsPerTask} times. Finish with what you know, or submit a partial result.`;
    refuse("limit_reached", detail, overLimit("requestsPerTask"));
  }
  const row = world.sql.one<RequestRow>(
    `INSERT INTO requests (task, number, id, kind, action, effect, fingerprint, expires_at, text, details)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *`,
    task.id,
    number,
    world.newId("q"),
    request.kind,
    request.action,
    request.effect,
    request.fingerprint,
    world.now + toMs(request.expires),
    request.text,
    JSON.stringify(request.details ?? null),
  );
  emit(world, "request.made", row.id, { run: task.run, data: { task: task.id, kind: row.kind } });
  return row;
}

/** Makes the task by which a request is answered, and ends the attempt so that no worker is held. */
export function park(
  world: World,
  task: TaskRow,
  request: RequestRow,
  draft: Pick<Draft, "kind" | "title"> & Partial<Draft>,
) {
  const key = `${task.key}/${draft.kind}-${request.number}`;
  const errand = addErrand(world, task, { ...PLAIN, ...draft, key, errand: "request" });
  world.sql.run(
    "UPDATE requests SET errand = ? WHERE task = ? AND number = ?",
    errand,
    task.id,
    request.number,
  );
  takeBack(world, task, "parked", `It waits for the ${draft.kind} ${errand}.`);
  return { parked: true, request: requestView(world, { ...request, errand }) };
}
