import { travelsInFrames } from "../../protocol/calls.ts";
import { catalogue, type OperationName, operationNames } from "../../protocol/catalogue.ts";
import type { Connection } from "../transport.ts";
import { Line } from "./line.ts";

const FRAMED = new Set(operationNames.filter((name) => travelsInFrames(catalogue[name])));

/** Past this many worlds, those that have no socket are forgotten. */
const REMEMBERED_WORLDS = 100;

const mayUseSocket = ({ transport }: Connection) =>
  transport === "auto" && typeof WebSocket === "function";

/** The lines of a client and all that is derived from it: one for each service and world. */
export class Lines {
  readonly #lines = new Map<string, Line>();

  /** The line that a call is to take, unless it is to go by HTTP. */
  lineFor(connection: Connection, name: OperationName): Line | undefined {
    if (!mayUseSocket(connection) || !FRAMED.has(name)) return undefined;
    const line = this.#lineOf(connection);
    return line.takesCallOf(connection) ? line : undefined;
  }

  /** Has calls go by socket however few they are, until the function that it gives is called. */
  hold(connection: Connection): () => void {
    return mayUseSocket(connection) ? this.#lineOf(connection).hold() : () => {};
  }

  #lineOf({ url, world }: Connection): Line {
    const key = `${url} ${world}`;
    const known = this.#lines.get(key);
    if (known) return known;
    if (this.#lines.size >= REMEMBERED_WORLDS)
      for (const [other, line] of this.#lines) if (!line.isInUse) this.#lines.delete(other);
    const line = new Line();
    this.#lines.set(key, line);
    return line;
  }
}
