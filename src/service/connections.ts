import { bytesToHex } from "@noble/hashes/utils.js";
import { fingerprint } from "../kernel/fingerprint.ts";
import type { StoredKey } from "../kernel/hosting.ts";
import { addressFault, outboundOf } from "../kernel/outbound.ts";
import { refuse, refuseField } from "../kernel/refusal.ts";
import { secretsOf } from "../kernel/secrets.ts";
import { newSecret, secretFault } from "../kernel/signatures.ts";
import { isSealedBy } from "../kernel/vault.ts";
import { TRIGGER_PATH } from "../protocol/records/stored-plans.ts";
import type { Handler } from "./input.ts";
import { namesFile } from "./mounts/adapter.ts";
import { folderOf } from "./mounts/s3.ts";
import { ask } from "./objects.ts";
import type { Session } from "./session.ts";

// A secret is encrypted here, so that no object's rules or rows ever have it in the clear.

/** What one tenant has sealed does not open for another. */
export async function vaultFor({ env, credential }: Session) {
  const { vault } = await secretsOf(env);
  const tenant = credential.kind === "operator" ? "" : credential.tenant;
  return {
    keys: vault.keys,
    seal: (text: string) => vault.seal(text, tenant),
    open(sealed: string) {
      if (isSealedBy(vault.keys, sealed)) return vault.open(sealed, tenant);
      refuse(
        "wrong_state",
        "Its secret was stored under an earlier TOKEN_SECRET, and cannot be read. Have it declared again, under a new Idempotency-Key if any.",
      );
    },
  };
}

export async function keyFor(session: Session, key: string): Promise<StoredKey> {
  const salt = bytesToHex((await secretsOf(session.env)).keyMaterial[0]);
  return { sealed: (await vaultFor(session)).seal(key), mark: fingerprint([salt, key]) };
}

export function checkAddress({ env }: Session, url: string, field = "url"): void {
  const fault = addressFault(url, outboundOf(env).allowsLoopback);
  if (fault) refuseField("unacceptable", field, fault);
}

function checkSecret(secret: string | undefined): void {
  const fault = secret === undefined ? undefined : secretFault(secret);
  if (fault) refuseField("invalid_input", "secret", fault);
}

async function withSecret<Input extends { secret?: string | undefined }>(
  session: Session,
  input: Input,
) {
  const { seal, keys } = await vaultFor(session);
  return {
    ...input,
    secret: seal(input.secret ?? newSecret()),
    isGiven: input.secret !== undefined,
    vaultKeys: keys,
  };
}

export const putWebhook: Handler<"webhooks.put"> = async (session, input, idempotency) => {
  checkAddress(session, input.url);
  checkSecret(input.secret);
  const webhook = await ask(session, "webhooks.put", await withSecret(session, input), idempotency);
  return { ...webhook, secret: (await vaultFor(session)).open(webhook.secret) };
};

export const putTenantWebhook: Handler<"tenantWebhook.put"> = async (
  session,
  input,
  idempotency,
) => {
  checkAddress(session, input.url);
  checkSecret(input.secret);
  const webhook = await ask(
    session,
    "tenantWebhook.put",
    await withSecret(session, input),
    idempotency,
  );
  return { ...webhook, secret: (await vaultFor(session)).open(webhook.secret) };
};

export const putTrigger: Handler<"triggers.put"> = async (session, input, idempotency) => {
  if (input.signature === "standard") checkSecret(input.secret);
  const trigger = await ask(session, "triggers.put", await withSecret(session, input), idempotency);
  const url =
    session.origin + TRIGGER_PATH.replace("{token}", await session.signer.sign(trigger.url));
  return { ...trigger, url, secret: (await vaultFor(session)).open(trigger.secret) };
};

const FIELDS_OF = {
  https: ["shareable", "headers"],
  s3: ["shareable", "region", "prefix", "accessKeyId", "secretAccessKey", "sessionToken"],
};

export const putMount: Handler<"mounts.put"> = async (
  session,
  { credentials, ...source },
  idempotency,
) => {
  const { name: _, type, url, ...options } = source;
  checkAddress(session, url);
  if (/[?#]/.test(url))
    refuseField(
      "unacceptable",
      "url",
      "must have no query; put a key in credentials, where it is encrypted",
    );
  for (const [at, fields] of [
    ["", options],
    ["credentials.", credentials ?? {}],
  ] as const) {
    const stray = Object.keys(fields).find((field) => !FIELDS_OF[type].includes(field));
    if (stray)
      refuseField(
        "unacceptable",
        at + stray,
        `is not for a mount of the type ${type}; leave it out`,
      );
  }
  if (!namesFile(`${folderOf(source.prefix)}file`))
    refuseField("unacceptable", "prefix", "must not have an empty part, or . or .. as a part");
  if (!credentials?.accessKeyId !== !credentials?.secretAccessKey)
    refuseField("unacceptable", "credentials", "needs both accessKeyId and secretAccessKey");
  const sealed = credentials ? (await vaultFor(session)).seal(JSON.stringify(credentials)) : null;
  return ask(session, "mounts.put", { ...source, credentials: sealed }, idempotency);
};
