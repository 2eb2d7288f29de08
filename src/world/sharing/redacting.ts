import { Redactor } from "../../kernel/redaction.ts";
import { parseReference } from "../../protocol/references.ts";
import type { World } from "../context.ts";
import { redactionOf } from "../members/charter.ts";

/** The fields of any write that hold free text or a caller's own JSON. Names and keys must stay as they are. */
const FREE = new Set([
  ...["title", "description", "input", "metadata", "advice", "reason", "progress", "note"],
  ...["summary", "output", "risks", "blockedBy", "nextAction"],
  ...["question", "remaining", "facts", "constraints", "result", "criterion"],
  ...["value", "statement", "source", "subject", "answer", "content", "inputs"],
  ...["purpose", "decision"],
]);

/** The fields that another field names, as a key does in JSON. */
const NAMED_BY: Record<string, string> = { value: "key", answer: "subject" };

const REFERENCES = new Set(["evidence", "references", "restsOn", "ref"]);

/** The fields that hold more of the catalogue's own fields. */
const NESTED = new Set([
  "tasks",
  "task",
  "entries",
  "contract",
  "criteria",
  "plan",
  "lines",
  "stages",
  "propose",
  "findings",
  ...REFERENCES,
]);

/** A write's input, with whatever the charter says taken out of its texts. */
export function redacted(world: World, input: object): object {
  const policy = redactionOf(world.info.charter);
  if (!policy.secrets && policy.patterns.length === 0) return input;
  return within(new Redactor(policy), input);
}

/** For what is compared as it came, and only then stored. */
export function redactedValue(world: World, value: unknown): unknown {
  return new Redactor(redactionOf(world.info.charter)).json(value);
}

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

function nameOf(fields: object, field: string): string {
  const name: unknown = Reflect.get(fields, NAMED_BY[field] ?? "");
  return typeof name === "string" ? name : "";
}

function within(redactor: Redactor, fields: object): object {
  const clean = (field: string, value: unknown): unknown => {
    if (FREE.has(field)) return redactor.json(value, nameOf(fields, field));
    // A result's status is one of two words, and a heartbeat's is text.
    if (field === "status" && !("summary" in fields)) return redactor.json(value);
    // Redacted, it would make different findings the same.
    if (field === "fingerprint") return redactor.json(value) === value ? value : undefined;
    if (field === "check" && isObject(value) && "name" in value)
      return { ...value, name: redactor.json(value.name) };
    if (!NESTED.has(field)) return value;
    if (Array.isArray(value)) return value.map((item) => clean(field, item));
    if (isObject(value)) return within(redactor, value);
    if (field === "criteria") return redactor.json(value);
    const isOutside =
      REFERENCES.has(field) &&
      typeof value === "string" &&
      parseReference(value).kind === "outside";
    return isOutside ? redactor.text(value) : value;
  };
  return Object.fromEntries(
    Object.entries(fields).map(([field, value]) => [field, clean(field, value)]),
  );
}
