import { refuseField } from "../kernel/refusal.ts";
import { JURISDICTIONS } from "../protocol/jurisdictions.ts";
import { limits } from "../protocol/limits.ts";
import { foldName } from "../protocol/names.ts";
import { vaultFor } from "./connections.ts";
import type { Handler } from "./input.ts";
import { ask } from "./objects.ts";
import type { Session } from "./session.ts";

/** The shape of the service's own states, types and fields: `completed`, `task.failed`, `stopReason`. */
const WORDS = /^(?:[A-Z]?[a-z]|[._:/-])+$/;
/** Longer than any word of the service's. */
const LONG_WORD = /[a-z]{16}/;
const ID = new RegExp(`^[a-z]{1,3}_((${JURISDICTIONS.join("|")})_)?[0-9a-z]{12}$`);
const JSON_SYNTAX = /":|",\s*"/;

/** Erasing writes over a text wherever it stands, so one that the world itself relies on would break it. */
function faultOf({ credential, world = "" }: Session, secret: string): string | undefined {
  if (!secret.isWellFormed()) return "must be well-formed Unicode";
  if (secret !== secret.trim()) return "must not start or end with white space; leave that out";
  // It is written over in lower case too.
  const folded = foldName(secret);
  const isWords = WORDS.test(secret) || (WORDS.test(folded) && !LONG_WORD.test(folded));
  if (secret.length < limits.erasedWordChars && isWords)
    return "is plain words, which the world's own records may be made of; give more of the text around it";
  if (JSON_SYNTAX.test(secret)) return "is a piece of JSON; give the secret value within it";
  const own = [foldName(world), "tenant" in credential ? credential.tenant : ""];
  if (ID.test(folded) || own.some((name) => name.includes(folded)))
    return "is an id or the world's name, which are no secrets and cannot change";
  return undefined;
}

/** The world keeps it in the vault, and only until it is done. */
export const createErasure: Handler<"erasures.create"> = async (session, { secret }) => {
  const fault = faultOf(session, secret);
  if (fault) refuseField("unacceptable", "secret", fault);
  return ask(session, "erasures.create", { secret: (await vaultFor(session)).seal(secret) });
};
