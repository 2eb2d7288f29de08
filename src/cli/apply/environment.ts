import { fieldAt, type Path } from "../../client/apply/forms.ts";
import type { Fault } from "../../protocol/refusals.ts";

const VARIABLE = /\$\{ *env\.(\w+) *\}/g;

/** Matched against a field's path, less the entry's name. */
const SECRET =
  /^(webhooks|triggers)\.secret$|^mounts\.credentials\.|^remotes\.credential$|^agents\.hosting\.(apiKey$|mcpKeys\.)/;
const SETTING =
  /^(webhooks|mounts|remotes)\.url$|^remotes\.endpoint$|^agents\.hosting\.(provider|model|baseUrl|accountId)$/;
/** Work may well speak of variables, so there a reference is only text. */
const WORK = /^plans(\.|$)|^schedules\.(plan|task|inputs)\./;

/** Shorter values are no secrets, and would be found in any sentence. */
const SECRET_CHARS = 8;

/** Puts each `${env.NAME}` in place. One may stand only where no member would be shown it. */
export function withEnvironment(input: Record<string, unknown>, env: NodeJS.ProcessEnv) {
  const faults: Fault[] = [];
  const used = new Map<string, string>();

  function inText(text: string, path: Path): string {
    const place = path.toSpliced(1, 1).join(".");
    const fault = (message: string) => faults.push({ field: fieldAt(path), message });
    if (WORK.test(place)) return text;
    if (SECRET.test(place) && text.search(VARIABLE) < 0)
      fault(`is a secret, so it must come from the environment; write \${env.NAME}`);
    return text.replace(VARIABLE, (reference, name: string) => {
      const value = env[name]?.trim() ?? "";
      if (!SECRET.test(place) && !SETTING.test(place))
        fault(
          `cannot take ${reference}; only a secret, the url of a webhook, mount or remote, or a hosted model can`,
        );
      else if (value === "") fault(`needs the variable ${name}, which is not set`);
      if (value.length >= SECRET_CHARS) used.set(value, reference);
      return value;
    });
  }

  function walk(value: unknown, path: Path): unknown {
    if (typeof value === "string") return inText(value, path);
    if (Array.isArray(value)) return value.map((item, index) => walk(item, [...path, index]));
    if (typeof value !== "object" || value === null) return value;
    const entries = Object.entries(value).map(([key, inner]) => [key, walk(inner, [...path, key])]);
    return Object.fromEntries(entries);
  }

  return {
    value: walk(input, []) as Record<string, unknown>,
    faults,
    conceal: (text: string) =>
      [...used].reduce((rest, [value, reference]) => rest.split(value).join(reference), text),
  };
}
