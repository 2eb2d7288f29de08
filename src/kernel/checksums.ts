import { bytesToHex } from "@noble/hashes/utils.js";

export async function checksumOf(bytes: ReadableStream<Uint8Array>): Promise<string> {
  const digest = new crypto.DigestStream("SHA-256");
  await bytes.pipeTo(digest);
  return bytesToHex(new Uint8Array(await digest.digest));
}
