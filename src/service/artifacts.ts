import mime from "mime/lite";
import { refuseAbsent } from "../kernel/absence.ts";
import { refuse } from "../kernel/refusal.ts";
import { limits } from "../protocol/limits.ts";
import type { Artifact } from "../protocol/records/artifacts.ts";
import { type Body, checkSize, storeBytes } from "./bytes.ts";
import { idempotencyOf, inputOf } from "./call.ts";
import { ask } from "./objects.ts";
import type { Session } from "./session.ts";

/**
 * The bytes go to R2 from here, and never through the world; then the world records them. Once it
 * has been asked to, only its sweep may delete them: a refusal can be the answer to a repeat of a
 * call that had committed.
 */
export async function putArtifact(session: Session, raw: unknown, body: Body): Promise<Artifact> {
  const { env, idempotencyKey: key } = session;
  const input = inputOf("artifacts.put", raw);
  checkSize(body.length ?? 0);
  const earliestSweep = Date.now() + limits.uploadMs;
  const upload = await ask(session, "upload.open", input, key === undefined ? undefined : { key });
  const bytes = await storeBytes(env.ARTIFACTS, upload?.key, body);
  if (upload && Date.now() >= earliestSweep) {
    await env.ARTIFACTS.delete(upload.key);
    refuse("wrong_state", "The upload took too long, and was dropped. Send it again.");
  }

  const contentType = input.contentType ?? mime.getType(input.path) ?? "application/octet-stream";
  const closing = { ...input, contentType, upload: upload?.id ?? null, bytes };
  return ask(session, "upload.close", closing, idempotencyOf(session, { ...input, bytes }));
}

export interface Download {
  artifact: Artifact;
  bytes(range?: { offset: number; length: number }): Promise<ReadableStream>;
}

export async function getArtifact(session: Session, raw: unknown): Promise<Download> {
  const input = inputOf("artifacts.get", raw);
  const found = await ask(session, "download.open", input);
  const { artifact, key } = found ?? refuseAbsent(input.path, input.version);
  return {
    artifact,
    async bytes(range) {
      const object = await session.env.ARTIFACTS.get(key, range && { range });
      if (!object) throw new Error(`R2 has no bytes at ${key}.`);
      return object.body;
    },
  };
}
