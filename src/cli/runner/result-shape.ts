import { distance } from "fastest-levenshtein";
import type { ResultDraft } from "../../client/index.ts";
import { catalogue } from "../../protocol/catalogue.ts";
import { pathFields } from "../../protocol/operation.ts";

const submit = catalogue["attempts.submit"];
const NOT_OF_RESULT = [...pathFields(submit), "next"];
const FIELDS = Object.keys(submit.input.shape).filter((name) => !NOT_OF_RESULT.includes(name));

/**
 * Whether a program meant this as a result, and not as data. It need not be a valid one: the
 * world's refusal then says what is wrong, where taking it for data would complete the task.
 */
export function isMeantAsResult(json: unknown): json is ResultDraft {
  if (typeof json !== "object" || json === null) return false;
  if ("status" in json && json.status === "partial") return true;
  const names = Object.keys(json);
  if (names.length === 1) return "summary" in json && typeof json.summary === "string";
  const meant = new Set(names.flatMap(fieldsNear));
  return meant.has("summary") && meant.size > 1;
}

function fieldsNear(name: string): string[] {
  const plain = (text: string) => text.toLowerCase().replace(/[\s_-]/g, "");
  const slipsIn = (field: string) => (field.length > 5 ? 2 : 1);
  return FIELDS.filter((field) => distance(plain(name), plain(field)) <= slipsIn(field));
}
