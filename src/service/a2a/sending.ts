import { utf8ToBytes } from "@noble/hashes/utils.js";
import mime from "mime/lite";
import type { Upload } from "../../kernel/call.ts";
import type { Heading, PushTarget, Snapshot, UploadedPart } from "../../kernel/exchanges.ts";
import { guardedFetch, OutboundError, outboundOf } from "../../kernel/outbound.ts";
import { refuseField } from "../../kernel/refusal.ts";
import type { A2aMessage, A2aPart, PartLabels } from "../../protocol/a2a/wire.ts";
import { limits } from "../../protocol/limits.ts";
import { jsonBytes } from "../../protocol/values.ts";
import { storeUpload } from "../artifacts.ts";
import { type Chunks, chunksIn } from "../bytes.ts";
import { ask } from "../objects.ts";
import type { PartnerSession } from "./partners.ts";

/** As a wire part, but a file's bytes are decoded. */
export type ArrivingPart = PartLabels &
  ({ text: string } | { bytes: Uint8Array } | { url: string } | { data: unknown });

export interface Arrival extends Pick<Heading, "skill" | "hops"> {
  message: A2aMessage<ArrivingPart>;
  push: PushTarget | undefined;
  historyLength: number | undefined;
}

type Held = PartLabels & { held: { as: UploadedPart["uploaded"]["as"]; bytes: Uint8Array } };

const USUAL_TYPES = { text: "text/plain; charset=utf-8", data: "application/json" };

/** Puts a message's files, and whatever is too long for a task's input, in R2, and then hands it to the world. */
export async function sendMessage(session: PartnerSession, arrival: Arrival): Promise<Snapshot> {
  const { message, push, historyLength, skill, hops } = arrival;
  const { messageId, taskId, contextId } = message;
  const mediaTypes = message.parts.flatMap(({ mediaType }) => essenceOf(mediaType) ?? []);
  const heading = { messageId, taskId, contextId, skill, hops, mediaTypes };

  const sorted = sortParts(message);
  const held = sorted.filter((part) => "held" in part).length;
  const urls = sorted.filter((part) => "url" in part).length;
  const isPaced = held + urls > 0;
  const uploads = isPaced ? await ask(session, "a2a.open", { ...heading, held, urls }) : [];
  // No uploads are given for a message that came before, and the world will not look at its parts.
  const parts = uploads === null ? [] : await storeParts(session, sorted, uploads, held);
  const whole = { ...heading, message: { ...message, parts }, push, historyLength, isPaced };
  return ask(session, "a2a.send", whole);
}

const essenceOf = (mediaType: string | undefined) =>
  mediaType?.split(";")[0]?.trim().toLowerCase() || undefined;

function sortParts({ parts, taskId }: Arrival["message"]): (A2aPart | Held)[] {
  let room: number = taskId === undefined ? limits.a2aInlineBytes : limits.a2aAnswerBytes;
  return parts.map((part) => {
    const { filename, mediaType, metadata } = part;
    const labels = { filename, mediaType, metadata };
    if ("url" in part) return part;
    if ("bytes" in part) return { ...labels, held: { as: "raw", bytes: part.bytes } };
    const size = jsonBytes("text" in part ? part.text : part.data);
    if (size <= room) {
      room -= size;
      return part;
    }
    return "text" in part
      ? { ...labels, held: { as: "text", bytes: utf8ToBytes(part.text) } }
      : { ...labels, held: { as: "data", bytes: utf8ToBytes(JSON.stringify(part.data)) } };
  });
}

async function storeParts(
  session: PartnerSession,
  parts: (A2aPart | Held)[],
  uploads: Upload[],
  heldCount: number,
): Promise<(A2aPart | UploadedPart)[]> {
  const forUrls = uploads.splice(heldCount);
  const until = Date.now() + limits.a2aFetchMs;
  const stored: (A2aPart | UploadedPart)[] = [];
  for (const [index, part] of parts.entries()) {
    const upload = "held" in part ? uploads.pop() : "url" in part ? forUrls.pop() : undefined;
    if ("held" in part) {
      const { held, ...labels } = part;
      const body = { chunks: chunksIn(held.bytes), length: held.bytes.length };
      stored.push(await store(session, upload, body, labels, held.as));
    } else if ("url" in part && upload) {
      stored.push(await copy(session, upload, part, until, `message.parts[${index}].url`));
    } else stored.push(part);
  }
  return stored;
}

async function store(
  session: PartnerSession,
  upload: Upload | undefined,
  body: Chunks,
  labels: PartLabels,
  as: Held["held"]["as"],
): Promise<UploadedPart> {
  const guessed = as === "raw" ? mime.getType(labels.filename ?? "") : USUAL_TYPES[as];
  const contentType = labels.mediaType ?? guessed ?? "application/octet-stream";
  const uploaded = await storeUpload(session.env, upload ?? null, body, contentType);
  return { ...labels, uploaded: { ...uploaded, as } };
}

async function copy(
  session: PartnerSession,
  upload: Upload,
  { url, ...labels }: PartLabels & { url: string },
  until: number,
  field: string,
): Promise<UploadedPart> {
  const caps = { ms: Math.max(until - Date.now(), 1), bytes: limits.artifactBytes };
  try {
    const reply = await guardedFetch(
      outboundOf(session.env),
      url,
      { signal: session.signal },
      caps,
    );
    if (reply.status !== 200 || !reply.body) {
      await reply.body?.cancel();
      throw new OutboundError(`It answered ${reply.status}.`);
    }
    const body = { chunks: reply.body.values(), length: undefined };
    return await store(session, upload, body, labels, "raw");
  } catch (error) {
    if (!(error instanceof OutboundError)) throw error;
    refuseField("unacceptable", field, `could not be fetched. ${error.message}`);
  }
}
