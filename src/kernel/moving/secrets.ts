import type { LineOf } from "../../protocol/records/archives.ts";
import { fingerprint } from "../fingerprint.ts";
import type { SqlValue } from "../sql.ts";
import type { Vault } from "../vault.ts";

// In an archive a secret is sealed for its tenant and for the very row that holds it. Otherwise
// whoever has a tenant key could edit the row's address, import it, and be sent the secret.

/** What a secret starts with in an archive. The vault takes it for another key's. */
export const ARCHIVED = "archived.";

const SEALED = /(?:archived\.)?v1\.[0-9a-f]{8}\.[\w-]{54,}/g;
/** A `StoredKey`'s mark would say that the same key need not be stored again. */
const MARK_OF_LOST = /("sealed":"archived\.[\w.-]+","mark":")[^"]*/g;

type Rows = LineOf<"rows">;

export function sealForArchive(vault: Vault, tenant: string, line: Rows): Rows {
  return withSecrets(line, tenant, (sealed, place) =>
    ARCHIVED.concat(vault.seal(vault.open(sealed, tenant), place)),
  );
}

/** A secret that does not open stays as it is, and is lost. */
export function sealFromArchive(vault: Vault, tenant: string, line: Rows): Rows {
  const { rows } = withSecrets(line, tenant, (sealed, place) =>
    vault.seal(vault.open(sealed.slice(ARCHIVED.length), place), tenant),
  );
  const unmarked = (cell: SqlValue) =>
    typeof cell === "string" ? cell.replace(MARK_OF_LOST, "$1") : cell;
  return { ...line, rows: rows.map((row) => row.map(unmarked)) };
}

/** Text that only looks like a secret makes `change` throw, and is left alone. */
function withSecrets(
  line: Rows,
  tenant: string,
  change: (sealed: string, place: string) => string,
): Rows {
  // Where each stands counts too, or text shaped like a secret could be added to an address unseen.
  const around = (cell: SqlValue) => (typeof cell === "string" ? cell.split(SEALED) : cell);
  const rows = line.rows.map((row) => {
    let rest: string | undefined;
    let count = 0;
    const changed = (sealed: string) => {
      rest ??= fingerprint([tenant, line.table, row.map(around)]);
      try {
        return change(sealed, `archive/${rest}/${count++}`);
      } catch {
        return sealed;
      }
    };
    return row.map((cell) => (typeof cell === "string" ? cell.replace(SEALED, changed) : cell));
  });
  return { ...line, rows };
}
