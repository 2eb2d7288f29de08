import { limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import { type Fault, problemOf } from "../../protocol/refusals.ts";
import { checkOptions, isRefusal, RefusedError } from "../errors.ts";
import { operationsOf } from "../operations.ts";
import type { CallOptions, Connection } from "../transport.ts";
import { charterStep } from "./charter.ts";
import { faultsIn } from "./checks.ts";
import {
  type Applied,
  type Change,
  type Declaration,
  type Declared,
  declaration,
  type Entry,
  SECTIONS,
  type Section,
} from "./declaration.ts";
import { planners, type Scene } from "./entries.ts";
import { parseForm } from "./forms.ts";
import { hostingSteps } from "./hosting.ts";
import { named, readStanding } from "./standing.ts";
import { changeOf, isChange, type Step } from "./step.ts";

export interface ApplyOptions extends Pick<CallOptions, "signal" | "retryFor"> {
  /** Only checks the declaration, and says what would change. */
  dryRun?: boolean | undefined;
}

export async function apply(
  connection: Connection,
  given: Declaration,
  applyOptions: ApplyOptions = {},
): Promise<Applied> {
  checkOptions(applyOptions, { dryRun: true, signal: true, retryFor: true });
  const { dryRun = false, ...options } = applyOptions;
  const { data: declared, faults: misfits } = parseForm(declaration, given);
  if (!declared) throw refusalOf(misfits);

  const world = declared.name ?? connection.world;
  const api = operationsOf({ ...connection, world });
  const scene = { api, options, standing: await readStanding(api, options) };
  const faults = [...faultsIn(declared, scene.standing)];
  if (faults.length > 0) throw refusalOf(faults);

  const steps = [charterStep(scene, declared, world)];
  for (const section of SECTIONS) steps.push(...(await stepsOf(scene, declared, section)));
  // A hosted agent starts work at once, so its world must be whole by then.
  steps.push(...hostingSteps(scene, declared));
  const changes = dryRun ? steps.flatMap((step) => step.changes) : await sendAll(steps);
  return { world, dryRun, changed: changes.some(isChange), changes };
}

async function stepsOf<Of extends Section>(scene: Scene, declared: Declared, section: Of) {
  const entries = Object.entries(declared[section]) as [string, Entry<Of>][];
  const steps: Step[] = [];
  for (const [name, entry] of entries) steps.push(await planners[section](scene, name, entry));

  const names = new Set(entries.map(([name]) => foldName(name)));
  const left = scene.standing[section]
    // A sub-agent comes and goes with its task.
    .filter((one) => !names.has(foldName(one.name)) && !("parent" in one && one.parent))
    .filter(({ name }) => section !== "agents" || !named(scene.standing.remotes, name))
    .map(({ name }) => changeOf(`${section}.${name}`, "left"));
  return [...steps, { at: section, changes: left }];
}

async function sendAll(steps: Step[]): Promise<Change[]> {
  const done: Change[] = [];
  for (const step of steps) {
    try {
      done.push(...((await step.send?.()) ?? step.changes));
    } catch (error) {
      throw isRefusal(error) ? placed(error, step.at, done.filter(isChange)) : error;
    }
  }
  return done;
}

/** The service's refusal, with its fields as the declaration has them. */
function placed({ problem }: RefusedError, at: string, changes: Change[]): RefusedError {
  const errors = (problem.errors ?? [{ field: "", message: `was refused: ${problem.detail}` }]).map(
    ({ field, message }) => ({ field: [at, field].filter(Boolean).join(".") || "world", message }),
  );
  return new RefusedError({ ...problem, detail: detailOf(errors, changes), errors, changes });
}

function refusalOf(faults: Fault[]): RefusedError {
  const errors = faults.slice(0, limits.problemItems);
  return new RefusedError(
    problemOf("invalid_input", detailOf(errors, []), { errors, changes: [] }),
  );
}

function detailOf(faults: Fault[], changes: Change[]): string {
  const sentences = faults.map(({ field, message }) =>
    `${field} ${message}`.replace(/(?<![.?])$/, "."),
  );
  const outcome =
    changes.length === 0
      ? "Nothing was changed."
      : "What comes before this was applied. Mend it, and apply again.";
  return [...sentences, outcome].join(" ");
}
