import { checkCharter } from "../../kernel/charter.ts";
import { annexAddress } from "../../kernel/moving/annexes.ts";
import type { Annex, Home } from "../../kernel/moving/stages.ts";
import { homeAddress, type Posted, redirectOutbox } from "../../kernel/moving/staging.ts";
import type { Step } from "../../kernel/step.ts";
import { NO_TENANCY } from "../../kernel/tenancy.ts";
import { foldName } from "../../protocol/names.ts";
import { infoOf, newEpoch } from "../members/charter.ts";

/** Gives an imported world its new identity, and makes every address in its rows anew. */
export function adoptWorld(step: Step, home: Home): void {
  step.sql.one(
    "UPDATE world SET id = ?, tenant = ?, name = ?, epoch = ?, tenancy = ? RETURNING 1",
    ...[home.id, home.tenant, home.name, newEpoch(step), JSON.stringify(NO_TENANCY)],
  );
  // It keeps what its template gave it, and follows none.
  step.sql.run("UPDATE world SET template = NULL, template_seq = 0, template_plans = '[]'");
  checkCharter(infoOf(step).charter);
  redirectOutbox(step.sql, home, (row) => redirected(step, home, row));
}

/** What was on its way to the old tenant's own objects, or to a closed room, is dropped. */
function redirected(
  { sql }: Step,
  home: Home,
  { destination, message }: Posted,
): Posted | undefined {
  const { tenant, tenantName } = home;
  const ofWorld = { tenant, world: home.id, worldName: foldName(home.name) };
  const [, annex = ""] = destination.split("/");
  const toAnnex = (kind: Annex["kind"], changes: object = {}) =>
    sql.first("SELECT 1 FROM staging_annexes WHERE kind = ? AND id = ?", kind, annex)
      ? {
          destination: annexAddress(home.id, { kind, id: annex }),
          message: { ...message, ...changes },
        }
      : undefined;
  switch (message.type) {
    case "entry":
    case "last-entry":
      return toAnnex("room");
    case "erase":
      return toAnnex("agent");
    case "set-alarm":
      return toAnnex("agent", { home: homeAddress(home) });
    case "summon":
      return toAnnex("agent", {
        credential: { ...Object(message.credential), ...ofWorld, kind: "member" },
      });
    case "webhook":
    case "cancel":
      return { destination, message: { ...message, tenant } };
    case "push": {
      const holder = { ...Object(message.holder), ...ofWorld, kind: "partner", tenantName };
      return { destination, message: { ...message, holder } };
    }
    default:
      return undefined;
  }
}
