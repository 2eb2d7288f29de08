import { refuse } from "./refusal.ts";
import { quote } from "./suggestions.ts";

/** The same words whether an artifact is absent or hidden, from a rule or from the service. */
export function refuseAbsent(path: string, version?: number): never {
  const what = version === undefined ? quote(path) : `version ${version} of ${quote(path)}`;
  refuse(
    "not_found",
    `There is no ${what} that you may read. A draft is read within its task's attempt, or by its version.`,
  );
}
