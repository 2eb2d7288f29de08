import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Unsummed } from "../../protocol/records/archives.ts";

/** It is of a line's values and not of their spelling, and of every line before through `previous`. */
export async function sumOf(previous: string, line: Unsummed): Promise<string> {
  const fields = Object.keys(line).filter((field) => field !== "sum");
  const text = previous + JSON.stringify(line, fields.sort());
  return bytesToHex(new Uint8Array(await crypto.subtle.digest("SHA-256", utf8ToBytes(text))));
}
