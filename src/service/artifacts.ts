import mime from "mime/lite";
import type { Bindings } from "../kernel/bindings.ts";
import type { Upload, Uploaded } from "../kernel/call.ts";
import { isRefusal, refuse, refuseField } from "../kernel/refusal.ts";
import { limits } from "../protocol/limits.ts";
import { rootOf } from "../protocol/paths.ts";
import type { Artifact } from "../protocol/records/artifacts.ts";
import { type Body, type Chunks, checkSize, chunksOf, type Download, storeBytes } from "./bytes.ts";
import { type Handler, idempotencyOf, inputOf } from "./input.ts";
import { listMounted, readMounted } from "./mounts/reading.ts";
import { ask, askAgent } from "./objects.ts";
import { screen } from "./screening.ts";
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
  const root = rootOf(input.path);
  if (root === "mounts")
    refuseField(
      "not_permitted",
      "path",
      "is in a mount, which is read-only; write to shared/ or scratch/",
    );
  const known = key === undefined ? undefined : { key };
  const upload = await (root === "scratch"
    ? askAgent(session, "scratch.open", input, known)
    : ask(session, "upload.open", input, known));
  const arriving = { chunks: chunksOf(body), length: body.length };
  const contentType = input.contentType ?? mime.getType(input.path) ?? "application/octet-stream";
  const uploaded = await storeUpload(env, upload, arriving, contentType);
  if (upload && Date.now() >= earliestSweep) {
    await env.ARTIFACTS.delete(upload.key);
    refuse("wrong_state", "The upload took too long, and was dropped. Send it again.");
  }

  const idempotency = idempotencyOf(session, { ...input, received: uploaded.received });
  const closing = { ...input, ...uploaded };
  const closed =
    root === "scratch"
      ? askAgent(session, "scratch.close", closing, idempotency)
      : ask(session, "upload.close", closing, idempotency);
  return closed.catch(async (error: unknown) => {
    if (upload && isRefusal(error, "not_found") && error.problem.deleted)
      await env.ARTIFACTS.delete(upload.key);
    throw error;
  });
}

/** Redacts and stores the bytes of an upload. With none, they are only measured. */
export async function storeUpload(
  env: Bindings,
  upload: Upload | null,
  body: Chunks,
  contentType: string,
): Promise<Uploaded> {
  const { redactions, text, ...screened } = await screen(body, upload?.redaction ?? null);
  const bytes = await storeBytes(env.ARTIFACTS, upload?.key, screened.body);
  const received = screened.received ?? bytes.sha256;
  return { upload: upload?.id ?? null, contentType, received, bytes, redactions, text };
}

export async function getArtifact(
  session: Session,
  raw: unknown,
  wantsAll = true,
): Promise<Download> {
  const input = inputOf("artifacts.get", raw);
  const root = rootOf(input.path);
  if (root === "mounts") return readMounted(session, input, wantsAll);
  const found = await (root === "scratch"
    ? askAgent(session, "scratch.read", input)
    : ask(session, "download.open", input));
  const { artifact } = found;
  return {
    artifact,
    // A scratch file that is deleted and written again starts again at version 1.
    etag: root === "scratch" ? null : `"${artifact.version}"`,
    size: artifact.size,
    async bytes(range) {
      if ("text" in found) {
        const bytes = new TextEncoder().encode(found.text);
        return range ? bytes.subarray(range.offset, range.offset + range.length) : bytes;
      }
      const object = await session.env.ARTIFACTS.get(found.key, range && { range });
      if (!object && root === "scratch")
        refuse("unavailable", "The file was replaced or deleted as it was read. Read it again.");
      if (!object) throw new Error(`R2 has no bytes at ${found.key}.`);
      return object.body;
    },
  };
}

export const listArtifacts: Handler<"artifacts.list"> = (session, input) => {
  const root = rootOf(input.prefix);
  if (root === "scratch") return askAgent(session, "scratch.list", input);
  return root === "mounts" ? listMounted(session, input) : ask(session, "artifacts.list", input);
};

export const listVersions: Handler<"artifacts.versions"> = async (session, input) => {
  const root = rootOf(input.path);
  if (root === "mounts")
    refuseField("unacceptable", "path", "is in a mount, which has no versions");
  if (root !== "scratch") return ask(session, "artifacts.versions", input);
  const { artifact } = await askAgent(session, "scratch.read", { path: input.path });
  return { items: [artifact], cursor: "", hasMore: false };
};
