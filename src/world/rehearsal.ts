import { Refusal } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import { NO_TENANCY } from "../kernel/tenancy.ts";
import { newCascade, type World } from "./context.ts";

class Undo<Output> extends Error {
  readonly output: Output;

  constructor(output: Output) {
    super("The rehearsal is over.");
    this.output = output;
  }
}

/**
 * Runs some work and then undoes it, to learn now whether it would be refused later. Quotas
 * and the world's size are left out, since what is used up today says nothing of then.
 */
export function rehearse<Output>(world: World, work: (stage: World) => Output): Output {
  const { tenancy, charter } = world.info;
  const info = {
    ...world.info,
    tenancy: { ...tenancy, quotas: NO_TENANCY.quotas },
    charter: { ...charter, limits: { ...charter.limits, bytes: Infinity } },
  };
  const stage = { ...world, info, cascade: newCascade(), wake() {}, react() {} };
  return undone(world, () => work(stage));
}

export function undone<Output>(step: Step, work: () => Output): Output {
  try {
    return step.sql.transaction(() => {
      throw new Undo(work());
    });
  } catch (error) {
    if (error instanceof Undo) return error.output;
    throw error;
  }
}

/** Runs some work that nobody is waiting on. If it is refused, it is undone and the refusal is given. */
export function orRefusal<Output>(world: World, work: () => Output): Output | Refusal {
  world.react();
  const told = world.cascade.untold.length;
  try {
    return world.sql.transaction(work);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    world.cascade.unanswered.length = 0;
    world.cascade.untold.length = told;
    return error;
  }
}
