import { z } from "zod";
import { parseInput } from "../../kernel/input.ts";
import { refuseField } from "../../kernel/refusal.ts";
import { limits } from "../../protocol/limits.ts";
import type { Contents } from "../../protocol/records/partners.ts";
import { taskFields } from "../../protocol/records/plans.ts";
import type { Skill } from "../../protocol/records/skills.ts";
import { cut } from "../../protocol/text.ts";
import type { Caller, World } from "../context.ts";
import { tenantStandIn } from "../members/callers.ts";
import type { PartnerRow } from "../partners/rows.ts";
import type { Declared } from "../plans/inputs.ts";
import { filled, valueAt } from "../plans/placeholders.ts";
import { inputsOf, namedPlan } from "../plans/rows.ts";
import { startStored } from "../plans/starting.ts";
import { startAlone } from "../tasks/adding.ts";
import { titleFrom } from "../tasks/drafts.ts";
import { wordsOf } from "./contents.ts";

/** A role's task has this as its input, and a plan's inputs are taken from it. */
export type Order = Contents & { contextId: string; skill: string; folder: string };

const TITLE_CHARS = 100;
const loneTask = z.object(taskFields);

/**
 * Starts the skill's run with the authority of the charter that published it, and gives its id.
 * The run always has a budget, if an empty one, so that its usage is charged to the partner's.
 */
export function startSkill(world: World, partner: PartnerRow, skill: Skill, order: Order): string {
  const caller = tenantStandIn(world, partner.id);
  const metadata = { partner: partner.name, skill: skill.id };
  if (skill.plan !== undefined) return startItsPlan(world, caller, skill, order, metadata);
  const task = parseInput(loneTask, {
    title: cut(titleFrom(order.text), TITLE_CHARS) || skill.name,
    description: wordsOf(order),
    budget: {},
    ...skill.task,
    role: skill.role,
    input: order,
  });
  return startAlone(world, caller, { ...task, metadata });
}

/** A key or a series would tie the run to others, which may be another partner's. */
function startItsPlan(world: World, caller: Caller, skill: Skill, order: Order, metadata: object) {
  const stored = namedPlan(world, skill.plan ?? "", undefined, "plan");
  const inputs = inputsFrom(order, inputsOf(stored), skill.inputs ?? {});
  return startStored(world, caller, stored, inputs, ({ key, series, overlap, ...plan }) => ({
    budget: {},
    ...plan,
    metadata: { ...plan.metadata, ...metadata },
  }));
}

/** What the skill does not set is the data's field of that name, or the message's, or else its text. */
function inputsFrom(order: Order, declared: Declared, set: object): Record<string, unknown> {
  const mapped = filled(set, "message", (path) => valueAt(order, path));
  const unset = Object.entries(declared).filter(([name]) => !Object.hasOwn(set, name));
  const files = filesFor(order, unset);
  const values = new Map(
    Object.keys(declared).map((name) => [
      name,
      Object.hasOwn(set, name)
        ? valueAt(mapped, [name])
        : (files.get(name) ?? ownField(order, name) ?? valueAt(order.data, [name])),
    ]),
  );
  const [lacking, another] = unset.filter(
    ([name, input]) => values.get(name) === undefined && input.default === undefined,
  );
  if (lacking && !another && order.text && ["string", "file"].includes(lacking[1].type))
    values.set(lacking[0], order.text);

  // The run is started with the tenant's reach, so a partner names no artifact but its own files.
  const refs = order.files.map((file) => file.ref);
  for (const [name, value] of values) {
    const fixed = valueAt(set, [name]);
    const isFixed = fixed !== undefined && !JSON.stringify(fixed).includes("${");
    if (declared[name]?.type !== "file" || value === undefined || value === null) continue;
    if (isFixed || refs.some((ref) => ref === value)) continue;
    values.set(name, { text: typeof value === "string" ? value : JSON.stringify(value) });
  }
  return Object.fromEntries(values);
}

/** `folder` and the ids are the world's word, so no field of the data stands in for them. */
function ownField(order: Order, name: string): unknown {
  return valueAt(order, [name]) || undefined;
}

/** Each file input takes the file of its name, and the rest take the other files in order. */
function filesFor({ files }: Order, unset: [string, Declared[string]][]): Map<string, string> {
  const names = unset.filter(([, { type }]) => type === "file").map(([name]) => name);
  const named = (name: string) => files.find((file) => file.name.split(".")[0] === name);
  const spare = files.filter((file) => !names.some((name) => named(name) === file));
  return new Map(
    names.flatMap((name) => {
      const file = named(name) ?? spare.shift();
      if (file && file.ref === undefined) {
        const message = `must be sent as bytes, of which a request may hold ${limits.a2aBytes}; this skill fetches no URL`;
        refuseField("unacceptable", `inputs.${name}`, message);
      }
      return file?.ref === undefined ? [] : [[name, file.ref]];
    }),
  );
}
