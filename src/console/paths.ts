import { CONSOLE_PATH } from "../protocol/records/overviews.ts";
import { parseReference } from "../protocol/references.ts";

export type Query = Record<string, string | number | undefined>;

export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `${path}?${search}` : path;
}

export const HOME = `${CONSOLE_PATH}/`;

/** Makes the addresses of one world's views. */
export const pathsIn =
  (world: string) =>
  (view = "", query?: Query) =>
    withQuery(`${CONSOLE_PATH}/w/${encodeURIComponent(world)}${view && `/${view}`}`, query);
export type To = ReturnType<typeof pathsIn>;

/** The view that shows what a reference names. One to the outside has none. */
export function pathOfReference(to: To, text: string): string | undefined {
  const ref = parseReference(text);
  switch (ref.kind) {
    case "artifact": {
      const lines = ref.lines && `${ref.lines.first}-${ref.lines.last}`;
      return to("artifacts", { path: ref.path, version: ref.version, lines });
    }
    case "task":
    case "finding":
      return to(`${ref.kind}s/${encodeURIComponent(ref.id)}`);
    case "event":
      return to("events", { seq: ref.seq });
    case "state":
    case "message":
      return to("trail", { ref: text });
    default:
      return undefined;
  }
}

/** Only the web's own schemes become links, so no agent's text can run by being clicked. */
export const isWebAddress = (text: string) => /^https?:\/\/\S+$/i.test(text);
