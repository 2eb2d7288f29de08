import { covers } from "../protocol/catalogue.ts";
import { eventTypes } from "../protocol/records/events.ts";
import { refuseField } from "./refusal.ts";
import { quote, suggest } from "./suggestions.ts";

export function checkEventTypes(patterns: string[] | undefined, field: string): void {
  const known = Object.keys(eventTypes);
  const unknown = patterns?.find((pattern) => !known.some((type) => covers(pattern, type)));
  if (unknown === undefined) return;
  const fix = suggest(unknown, known, "write it like task.claimed or task.*");
  refuseField("invalid_input", field, `has ${quote(unknown)}, which is no type of event${fix}`);
}
