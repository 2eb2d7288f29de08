import { utf8ToBytes } from "@noble/hashes/utils.js";
import mime from "mime/lite";
import { z } from "zod";
import { addressFault, OutboundError } from "../../kernel/outbound.ts";
import { isRefusal } from "../../kernel/refusal.ts";
import {
  asFailure,
  failureOf,
  quoted,
  RemoteFailure,
  request,
  secretOf,
} from "../../kernel/remotes/requests.ts";
import type { RemoteMessage, RemoteTask } from "../../protocol/a2a/replies.ts";
import { type A2aPart, METADATA } from "../../protocol/a2a/wire.ts";
import { limits } from "../../protocol/limits.ts";
import { plainName } from "../../protocol/paths.ts";
import { cut, normalised } from "../../protocol/text.ts";
import { putArtifact } from "../artifacts.ts";
import { type Body, chunksOf, streamOf } from "../bytes.ts";
import { inputOf } from "../input.ts";
import { ask } from "../objects.ts";
import { screen } from "../screening.ts";
import type { Errand } from "./errand.ts";
import { freeName } from "./packing.ts";

type File = { name: string; part: Exclude<A2aPart, { data: unknown }> };

interface Sorted {
  texts: string[];
  data: unknown[];
  files: File[];
}

const gaps = z.array(z.string().trim().min(1)).catch([]);

/** Copies what a remote agent gave into the world, and submits it as any member's result is. */
export async function submitResult(
  errand: Errand,
  artifacts: RemoteTask["artifacts"],
  message: RemoteMessage | undefined,
): Promise<void> {
  const { call, sessionFor } = errand;
  // An agent that makes no artifacts gives its result in its last message.
  const { texts, data, files } = sort(
    artifacts.length > 0 ? artifacts : [{ parts: message?.parts ?? [] }],
  );
  const said = sort([{ parts: message?.parts ?? [] }]).texts;
  const text = (texts.length > 0 ? texts : said).join("\n\n").trim();
  const [path, another] = call.paths;
  const standsIn =
    files.length === 0 && texts.length > 0 && another === undefined && takesText(path);
  if (standsIn || text.length > limits.textChars)
    files.push({ name: standsIn ? "result" : "result.txt", part: { text } });
  if (files.length > limits.a2aArtifacts)
    throw new RemoteFailure("spoiled", `It gave more than ${limits.a2aArtifacts} files.`);

  const until = Date.now() + limits.remoteCopyMs;
  for (const [path, file] of placed(files, call.paths, `shared/remote/${call.task}/`))
    await copy(errand, path, file, until);
  const result = inputOf("attempts.submit", {
    id: call.attempt,
    status: message?.metadata[METADATA.partial] === true ? "partial" : "completed",
    summary: cut(text, limits.textChars) || "The remote agent completed the task.",
    output: data.length > 1 ? data : data[0],
    blockedBy: gaps
      .parse(message?.metadata[METADATA.gaps])
      .slice(0, limits.listItems)
      .map((gap) => cut(gap, limits.noteChars)),
  });
  await ask(sessionFor("attempts.submit"), "attempts.submit", result);
}

const takesText = (path: string | undefined) =>
  path !== undefined && /^text|json|xml|yaml/.test(mime.getType(path) ?? "text");

const endingOf = (name: string) => /\.\w+$/.exec(name.toLowerCase())?.[0];

/** The text parts of one artifact are chunks of one text, which is a file if it is named like one. */
function sort(artifacts: RemoteTask["artifacts"]): Sorted {
  const sorted: Sorted = { texts: [], data: [], files: [] };
  for (const { name, parts } of artifacts) {
    const chunks = parts.filter((part) => "text" in part);
    const text = chunks.map((part) => part.text).join("");
    const filename = chunks[0]?.filename || (/\.\w{1,10}$/.test(name ?? "") ? name : undefined);
    if (chunks[0] && filename) sorted.files.push({ name: filename, part: { ...chunks[0], text } });
    else if (text.trim()) sorted.texts.push(text);
    for (const part of parts) {
      if ("data" in part) sorted.data.push(part.data);
      else if (!("text" in part))
        sorted.files.push({ name: part.filename || name || "file", part });
    }
  }
  return sorted;
}

/** A path of the contract takes the file of its name, or the only one left if its ending fits. The rest go in the folder. */
function placed(files: File[], paths: string[], folder: string): Map<string, File> {
  const lastPart = (path: string) => normalised(path).split(/[/\\]/).at(-1);
  const places = new Map<string, File>();
  const spare = new Set(files);
  const place = (path: string, file: File) => places.set(path, file) && spare.delete(file);
  for (const path of paths) {
    const file = [...spare].find(({ name }) => lastPart(name) === lastPart(path));
    if (file) place(path, file);
  }
  const [[open, another], [only]] = [paths.filter((path) => !places.has(path)), spare];
  const isPair = open !== undefined && another === undefined && only && spare.size === 1;
  if (isPair && [undefined, endingOf(open)].includes(endingOf(only.name))) place(open, only);
  const names: string[] = [];
  for (const file of spare) {
    names.push(freeName(plainName(file.name) ?? "file", names));
    places.set(folder + names.at(-1), file);
  }
  return places;
}

async function copy(errand: Errand, path: string, { name, part }: File, until: number) {
  const { call, sessionFor } = errand;
  const contentType = part.mediaType || undefined;
  try {
    const body = "url" in part ? await fetched(errand, part.url, until) : held(part);
    const clean = await withoutCredential(errand, body);
    await putArtifact(sessionFor("artifacts.put", call.attempt), { path, contentType }, clean);
  } catch (error) {
    // An upload takes any break in its body for its sender's doing.
    const failure = isRefusal(error, "malformed_request")
      ? new RemoteFailure("passing", "It broke off, or was too slow.")
      : error instanceof OutboundError
        ? asFailure(error)
        : error;
    if (failure instanceof RemoteFailure)
      failure.message = `Its file ${quoted(name)} could not be copied. ${failure.message}`;
    throw failure;
  }
}

async function withoutCredential({ client }: Errand, body: Body): Promise<Body> {
  const secret = secretOf(client.dialer);
  if (secret === undefined) return body;
  const policy = { secrets: false, patterns: [secret.replace(/[^\w ]/g, "\\$&")] };
  const { chunks, length } = (await screen({ chunks: chunksOf(body), length: body.length }, policy))
    .body;
  return { stream: streamOf(chunks), length };
}

function held(part: { text: string } | { raw: string }): Body {
  const bytes =
    "text" in part
      ? utf8ToBytes(part.text)
      : Uint8Array.fromBase64(
          part.raw
            .replaceAll("-", "+")
            .replaceAll("_", "/")
            .replace(/={1,2}$/, ""),
        );
  return { stream: new Response(bytes).body, length: bytes.length };
}

async function fetched({ client }: Errand, url: string, until: number): Promise<Body> {
  const fault = addressFault(url, client.dialer.outbound.allowsLoopback);
  if (fault) throw new RemoteFailure("spoiled", `Its address ${fault}.`);
  const caps = { ms: Math.max(until - Date.now(), 1), bytes: limits.artifactBytes + 1 };
  const reply = await request(client.dialer, url, {}, caps);
  const isTooLarge = Number(reply.headers.get("content-length")) > limits.artifactBytes;
  if (reply.status === 200 && !isTooLarge) return { stream: reply.body, length: undefined };
  await reply.body?.cancel();
  throw isTooLarge
    ? new RemoteFailure("spoiled", `It has more than ${limits.artifactBytes} bytes.`)
    : failureOf(reply);
}
