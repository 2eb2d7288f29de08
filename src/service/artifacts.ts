import mime from "mime/lite";
import { Refusal } from "../kernel/refusal.ts";
import type { Artifact } from "../protocol/records/artifacts.ts";
import { type Body, checkSize, storeBytes } from "./bytes.ts";
import { idempotencyOf, inputOf } from "./call.ts";
import { ask } from "./objects.ts";
import type { Session } from "./session.ts";

/** The bytes go to R2 from here, and never through the world; then the world records them. */
export async function putArtifact(session: Session, raw: unknown, body: Body): Promise<Artifact> {
  const { env, idempotencyKey: key } = session;
  const input = inputOf("artifacts.put", raw);
  checkSize(body.length ?? 0);
  const upload = await ask(session, "upload.open", input, key === undefined ? undefined : { key });
  const bytes = await storeBytes(env.ARTIFACTS, upload?.key, body);

  const contentType = input.contentType ?? mime.getType(input.path) ?? "application/octet-stream";
  const closing = { ...input, contentType, upload: upload?.id ?? null, bytes };
  try {
    return await ask(session, "upload.close", closing, idempotencyOf(session, { ...input, bytes }));
  } catch (error) {
    // After any other error the version may have been recorded; if not, the world sweeps the bytes.
    const isRefused = error instanceof Refusal && error.problem.status < 429;
    if (upload && isRefused) session.waitUntil(env.ARTIFACTS.delete(upload.key));
    throw error;
  }
}

export interface Download {
  artifact: Artifact;
  bytes(range?: { offset: number; length: number }): Promise<ReadableStream>;
}

export async function getArtifact(session: Session, raw: unknown): Promise<Download> {
  const { artifact, key } = await ask(session, "download.open", inputOf("artifacts.get", raw));
  return {
    artifact,
    async bytes(range) {
      const object = await session.env.ARTIFACTS.get(key, range && { range });
      if (!object) throw new Error(`R2 has no bytes at ${key}.`);
      return object.body;
    },
  };
}
