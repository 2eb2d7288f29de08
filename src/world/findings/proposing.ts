import { refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { toMoment } from "../../protocol/durations.ts";
import { findingRef } from "../../protocol/references.ts";
import type { Caller, Rule, World } from "../context.ts";
import { emit } from "../log/append.ts";
import { scopeToWrite } from "../members/scopes.ts";
import { inheritChanges, noteUse, stopWatching } from "../reads/uses.ts";
import { holdBackOrRefuse, sealFor, sealOf, stillSealed, storedSeal } from "../seals.ts";
import { shortened } from "../sharing/long-text.ts";
import { liveAttemptsOf } from "../tasks/attempt-rows.ts";
import { originOf, taskRow } from "../tasks/rows.ts";
import { namedRun, visibleRun } from "../tasks/run-rows.ts";
import type { Scope } from "../visibility.ts";
import { asEvidence, type Cited, resolveAll } from "./evidence.ts";
import {
  audienceOfFinding,
  type FindingRow,
  findingRow,
  findingView,
  namedFinding,
  subjectKeyOf,
} from "./rows.ts";
import { checkConfident, shareDrafts } from "./sharing.ts";
import { supersedeWhatItMay } from "./standing.ts";
import { dismissIfKnown } from "./twins.ts";
import { gistOf, wordingOf } from "./wording.ts";

type Proposal = Parsed<"findings.create">;

interface Origin {
  attempt: string | null;
  task: string | null;
  run: string | null;
}

export const createFinding: Rule<"findings.create"> = (world, caller, input) => {
  const { id } = propose(world, caller, input);
  world.react();
  return findingView(world, caller, findingRow(world, id));
};

export function propose(world: World, caller: Caller, input: Proposal, from?: Origin): FindingRow {
  checkForm(world, input);
  const place = from ?? originFor(world, caller, input.run);
  const named = input.scope ?? defaultScope(world, caller, input, place);
  const scope = scopeToWrite(world, caller, named, { place });
  const origin = { ...place, run: place.run ?? runOf(world, scope) };
  checkConfident(caller, input.confidence, scope === `task:${origin.task}`);
  const evidence = resolveAll(world, caller, input.evidence, "evidence");
  const grounds = groundsIn(world, caller, input.restsOn);
  const supersedes = input.supersedes.map(
    (text, index) => namedFinding(world, caller, text, `supersedes[${index}]`).id,
  );

  const row = store(world, caller, { ...input, ...origin, scope, supersedes }, evidence, grounds);
  const ref = findingRef(row.id);
  holdBackOrRefuse(world, sealOf(row), ref);
  noteCitations(world, row, [...evidence, ...grounds]);
  for (const old of supersedes)
    for (const user of [ref, row.attempt]) stopWatching(world, user, findingRef(old));
  inheritChanges(world, ref, row.attempt);
  shareDrafts(world, row);
  if (!dismissIfKnown(world, row)) supersedeWhatItMay(world, row);
  return findingRow(world, row.id);
}

/** A time outside these cannot be written in RFC 3339. */
const FIRST_MOMENT = Date.parse("0000-01-01T00:00:00Z");
const LAST_MOMENT = Date.parse("9999-12-31T23:59:59.999Z");

function checkForm(world: World, { subject, answer, validFrom, validUntil }: Proposal): void {
  if (answer !== undefined && subject === undefined)
    refuseField("unacceptable", "answer", "needs subject, which says what it answers");
  for (const [field, moment] of Object.entries({ validFrom, validUntil })) {
    const at = moment ? toMoment(moment, world.now) : 0;
    if (at < FIRST_MOMENT || at > LAST_MOMENT)
      refuseField(
        "unacceptable",
        field,
        "must be before the year 10000, and not before the year 0",
      );
  }
  if (validFrom && validUntil && toMoment(validFrom, world.now) >= toMoment(validUntil, world.now))
    refuseField("unacceptable", "validUntil", "must be after validFrom");
}

/** A member that names no attempt and holds just one is taken to speak from it. */
function originFor(world: World, caller: Caller, run: string | undefined): Origin {
  const held = caller.attempt ? [caller.attempt] : liveAttemptsOf(world, caller.id, 2);
  const [attempt] = held.length === 1 ? held : [];
  const task = attempt && taskRow(world, attempt.task);
  if (attempt && task && task.run === (run ?? task.run))
    return { attempt: attempt.id, task: task.id, run: task.run };
  if (caller.attempt) refuseField("unacceptable", "run", "is not the attempt's run; leave it out");
  return {
    attempt: null,
    task: null,
    run: run === undefined ? null : visibleRun(world, caller, run).id,
  };
}

function defaultScope(world: World, caller: Caller, { kind }: Proposal, { task }: Origin): string {
  if (kind !== "hypothesis") return "world";
  if (task !== null) return "task";
  if (liveAttemptsOf(world, caller.id, 2).length < 2) return "world";
  const message =
    "is required of a hypothesis, since you hold several attempts; or make the call within one";
  refuseField("unacceptable", "scope", message);
}

function runOf(world: World, scope: Scope): string | null {
  const id = /^(?:run|task):(.+)/.exec(scope)?.[1];
  return id === undefined ? null : taskRow(world, id).run;
}

function groundsIn(world: World, caller: Caller, texts: string[]): Cited[] {
  const refs = texts.map((text) => (/^f_\w+$/.test(text) ? findingRef(text) : text));
  const grounds = resolveAll(world, caller, refs, "restsOn");
  const index = grounds.findIndex((one) => !one.use);
  if (index < 0) return grounds.map(asGround);
  const message = `is ${quote(refs[index] ?? "")}, which the world cannot watch; give a finding, task, entry or artifact, or cite it as evidence`;
  refuseField("unacceptable", `restsOn[${index}]`, message);
}

/** An older version may be shown as evidence, but what is built on one is stale from the start. */
function asGround({ use, outdated, ...cited }: Cited): Cited {
  return use ? { ...cited, use: { ...use, change: outdated ?? use.change } } : cited;
}

export function noteCitations(world: World, row: FindingRow, cited: Cited[]): void {
  const user = { id: findingRef(row.id), task: row.task };
  for (const { use } of cited) if (use && use.source !== user.id) noteUse(world, user, use);
}

function store(
  world: World,
  caller: Caller,
  input: Omit<Proposal, "run"> & Origin & { scope: Scope },
  evidence: Cited[],
  grounds: Cited[],
): FindingRow {
  const { kind, scope, task, attempt, run, subject, statement } = input;
  const id = world.newId("f");
  const ofTask = task === null ? [] : stillSealed(world, sealOf(taskRow(world, task)));
  const seal = storedSeal([...new Set([...sealFor(world, caller), ...ofTask])]);
  const audience = audienceOfFinding({ scope, author: caller.id, seal, heard_by: null });
  const { text, fullText } = shortened(world, statement, { id, author: caller.id, audience });
  const details = { data: { kind, task }, run: run ?? undefined, audience };
  const { seq } = emit(world, "finding.proposed", id, details);
  const series = run && (namedRun(world, run).folded_series ?? originOf(taskRow(world, run)));
  const msOf = (moment: string | undefined) => (moment ? toMoment(moment, world.now) : null);

  const values = [
    [seq, id, kind, input.severity, input.confidence, scope, seal, caller.id, task, attempt, run],
    [
      series,
      input.fingerprint,
      wordingOf(statement),
      gistOf(statement),
      subject && subjectKeyOf(subject),
    ],
    [
      msOf(input.validFrom),
      msOf(input.validUntil),
      world.now,
      subject,
      JSON.stringify(input.answer),
    ],
    [input.source, fullText, text, JSON.stringify([...new Set(input.supersedes)])],
    [JSON.stringify(grounds.map((one) => one.ref)), JSON.stringify(evidence.map(asEvidence))],
  ].flat();
  return world.sql.one<FindingRow>(
    `INSERT INTO findings (seq, id, kind, severity, confidence, scope, seal, author, task, attempt, run,
       series, fingerprint, wording, gist, subject_key, valid_from, valid_until, created_at, subject, answer,
       source, full_text, statement, supersedes, rests_on, evidence)
     VALUES (${values.map(() => "?").join(", ")}) RETURNING *`,
    ...values.map((value) => value ?? null),
  );
}
