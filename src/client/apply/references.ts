import { foldName } from "../../protocol/names.ts";
import type { Fault } from "../../protocol/refusals.ts";
import { rolesAfter } from "./charter.ts";
import type { Declared } from "./declaration.ts";
import { orElse } from "./forms.ts";
import type { Standing } from "./standing.ts";

type Check = (field: string, name: string | null | undefined) => Fault[];

/** Checks of a name against what the world will hold, once the declaration is applied. */
export interface Known {
  role: Check;
  agent: Check;
  plan: Check;
}

export function knownAfter(declared: Declared, standing: Standing): Known {
  const roles = Object.keys(rolesAfter(declared, standing));
  const agents = standing.agents.flatMap(({ id, name }) => [id, name]);
  const plans = standing.plans.map(({ name }) => name);
  return {
    role: roles.length > 0 ? among([...roles, "*"], "a role", "add it to roles") : () => [],
    agent: among(
      [...Object.keys({ ...declared.agents, ...declared.remotes }), ...agents],
      "an agent",
      "add it to agents",
    ),
    plan: among([...Object.keys(declared.plans), ...plans], "a stored plan", "add it to plans"),
  };
}

export function among(names: string[], what: string, fix: string): Check {
  const folded = new Set(names.map(foldName));
  return (field, name) => {
    if (name === undefined || name === null || folded.has(foldName(name))) return [];
    return [{ field, message: `names "${name}", which is not ${what}${orElse(name, names, fix)}` }];
  };
}

/** Each name that matches an earlier one, as names do whatever their case. */
export function* twins(names: string[], fieldOf: (name: string, index: number) => string) {
  const seen = new Set<string>();
  for (const [index, name] of names.entries()) {
    const message = "has the same name as an earlier one; rename one of them";
    if (seen.has(foldName(name))) yield { field: fieldOf(name, index), message };
    seen.add(foldName(name));
  }
}
