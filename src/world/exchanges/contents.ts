import type { KeptPart, UploadedPart } from "../../kernel/exchanges.ts";
import { takeUpload } from "../../kernel/uploads.ts";
import type { A2aMessage, A2aPart } from "../../protocol/a2a/wire.ts";
import { limits } from "../../protocol/limits.ts";
import { plainName } from "../../protocol/paths.ts";
import type { Contents } from "../../protocol/records/partners.ts";
import { cut } from "../../protocol/text.ts";
import { FILE_INPUTS } from "../artifacts/versions.ts";
import type { World } from "../context.ts";
import { placeFile } from "../sharing/long-text.ts";
import { redactedValue } from "../sharing/redacting.ts";
import type { Scope } from "../visibility.ts";

const ENDINGS = { text: ".txt", data: ".json", raw: "" };

/** A message as the world keeps it: redacted like any write, with its uploads made artifacts. */
export function keep(
  world: World,
  message: A2aMessage<A2aPart | UploadedPart>,
  { author, scope }: { author: string; scope: Scope },
): A2aMessage<KeptPart> {
  const folder = FILE_INPUTS + world.newId("i");
  const parts = message.parts.map((part, index): KeptPart => {
    if (!("uploaded" in part)) return clean(world, part);
    const { uploaded, ...labels } = part;
    const { as, bytes } = uploaded;
    const upload = takeUpload(world, uploaded);
    const path = `${folder}/${index + 1}-${plainName(labels.filename) ?? `part${ENDINGS[as]}`}`;
    const ref = placeFile(world, { ...uploaded, path }, author, { scopes: [scope] });
    return { ...clean(world, labels), stored: { as, upload, ref, ...bytes } };
  });
  return { ...message, parts, metadata: clean(world, message.metadata) };
}

const clean = <Value>(world: World, value: Value) => redactedValue(world, value) as Value;

export function contentsOf({ messageId, parts, metadata = {} }: A2aMessage<KeptPart>): Contents {
  const data = parts.flatMap((part) => ("data" in part ? [part.data] : []));
  const files = parts.flatMap((part, index): Contents["files"] => {
    const labels = (ending = "") => ({
      name: part.filename ?? `part-${index + 1}${ending}`,
      mediaType: part.mediaType ?? null,
    });
    if ("url" in part) return [{ ...labels(), url: part.url }];
    if (!("stored" in part)) return [];
    const { as, ref, size } = part.stored;
    return [{ ...labels(ENDINGS[as]), ref, size }];
  });
  const text = parts.flatMap((part) => ("text" in part ? [part.text] : [])).join("\n\n");
  return { messageId, text, data: data.length > 1 ? data : (data[0] ?? null), files, metadata };
}

/** For a reader that takes only text, which must still learn that there is more. */
export function wordsOf({ text, data, files }: Contents): string {
  const listed = files.map(({ name, ref, url }) => `File ${JSON.stringify(name)}: ${ref ?? url}`);
  const words = text.trim() === "" ? (data === null ? [] : [JSON.stringify(data)]) : [text];
  return cut([...words, ...listed].join("\n\n"), limits.textChars) || "(An empty message.)";
}
