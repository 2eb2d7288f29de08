import { z } from "zod";
import { limits } from "../limits.ts";
import { jsonObject, withinBytes } from "../values.ts";

// What both a partner's request and a remote agent's reply are made of.

const camel = (key: string) => key.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());

/** As ProtoJSON reads a message: snake_case is accepted, null is absence, and unknown fields are ignored. */
export function proto<Shape extends z.ZodRawShape>(shape: Shape) {
  const plain = (value: unknown) => {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    // Of a field's two spellings camelCase wins, so that nothing overrides a route's own.
    const isShadowed = (key: string) => camel(key) !== key && Object.hasOwn(value, camel(key));
    const present = Object.entries(value).filter(
      ([key, inner]) => inner !== null && !isShadowed(key),
    );
    return Object.fromEntries(present.map(([key, inner]) => [camel(key), inner]));
  };
  return z.preprocess(plain, z.object(shape));
}

/** An enum by name, or by its number, where 0 is the unspecified. */
export const named = <const Names extends readonly string[]>(names: Names) =>
  z.preprocess((value) => (typeof value === "number" ? names[value] : value), z.enum(names));

export const label = z.string().max(limits.idempotencyKeyChars);
export const id = label.min(1);
export const address = z.string().min(1).max(limits.urlChars);
export const plainLine = (most: number) =>
  z
    .string()
    .max(most)
    .regex(/^[ -~]*$/, "must be plain ASCII on one line")
    .optional();
const mediaType = plainLine(limits.keyChars);

const base64 = z.string().refine((text) => {
  const digits = text.length - (text.endsWith("==") ? 2 : text.endsWith("=") ? 1 : 0);
  return digits % 4 !== 1 && !/[^\w+/-]/.test(text.slice(0, digits));
}, "must be base64");

export const metadata = jsonObject.check(withinBytes(limits.metadataBytes)).optional();

const CONTENTS = ["text", "raw", "url", "data"] as const;

export const part = proto({
  text: z.string().optional(),
  raw: base64.optional(),
  url: address.optional(),
  data: z.unknown().optional(),
  filename: label.optional(),
  mediaType,
  metadata,
}).refine(
  (one) => CONTENTS.filter((field) => one[field] !== undefined).length === 1,
  "must have exactly one of text, raw, url and data, and that not null",
);

const legacyFile = proto({
  bytes: base64.optional(),
  uri: address.optional(),
  name: label.optional(),
  mimeType: mediaType,
}).refine(
  (file) => (file.bytes === undefined) !== (file.uri === undefined),
  "must have exactly one of bytes and uri",
);

export const legacyPart = proto({
  kind: z.enum(["text", "file", "data"]),
  text: z.string().optional(),
  file: legacyFile.optional(),
  data: jsonObject.optional(),
  metadata,
}).refine((one) => one[one.kind] !== undefined, "must have the field that its kind names");
