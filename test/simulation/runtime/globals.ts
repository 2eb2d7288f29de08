import {
  createCipheriv,
  createDecipheriv,
  createHash,
  createHmac,
  KeyObject,
  timingSafeEqual,
} from "node:crypto";
import { randomFrom } from "./random.ts";

// What workerd gives the product, as far as a simulation reaches. Node's own forms of these read the
// real clock, or finish on another thread, and either would make two runs of a seed differ.

const hmac = (key, data) => createHmac("sha256", KeyObject.from(key)).update(data).digest();

const TAG_BYTES = 16;

/** AES-GCM, with which a cursor is sealed. The tag follows the text. */
function encrypt({ iv, additionalData }, key, data) {
  const cipher = createCipheriv("aes-256-gcm", KeyObject.from(key), iv).setAAD(additionalData);
  return Buffer.concat([cipher.update(data), cipher.final(), cipher.getAuthTag()]);
}

function decrypt({ iv, additionalData }, key, data) {
  const cipher = createDecipheriv("aes-256-gcm", KeyObject.from(key), iv).setAAD(additionalData);
  cipher.setAuthTag(data.subarray(-TAG_BYTES));
  return Buffer.concat([cipher.update(data.subarray(0, -TAG_BYTES)), cipher.final()]);
}

/** Takes chunks, and has them all once it is closed. */
function gathering() {
  const chunks = [];
  const { promise: whole, resolve, reject } = Promise.withResolvers();
  const writer = {
    write: async (chunk) => void chunks.push(chunk),
    close: async () => resolve(Buffer.concat(chunks)),
    abort: async (error) => reject(error),
  };
  return { whole, getWriter: () => writer };
}

class DigestStream {
  #stream = gathering();
  getWriter = this.#stream.getWriter;
  digest = this.#stream.whole.then((bytes) => createHash("sha256").update(bytes).digest());
}

class FixedLengthStream {
  writable = gathering();
  readable = this.writable.whole;
}

/** This lasts for the thread, so a simulation has one to itself. */
export function takeOverGlobals(seed, clock, onLog) {
  const random = randomFrom(`${seed}/product`);
  let uuids = 0;
  Date.now = () => clock.now;
  Math.random = () => random.int(0, 2 ** 30 - 1) / 2 ** 30;
  Object.assign(globalThis, {
    setTimeout: (run, ms = 0) => clock.after(ms, run),
    clearTimeout: (timer) => clock.cancel(timer),
    scheduler: { wait: (ms) => clock.sleep(ms) },
    fetch: () => Promise.reject(new Error("A simulation has no outside.")),
    FixedLengthStream,
    WebSocketRequestResponsePair: class {},
  });
  Object.assign(crypto, {
    DigestStream,
    randomUUID: () => `00000000-0000-4000-8000-${String(++uuids).padStart(12, "0")}`,
    getRandomValues(bytes) {
      for (let at = 0; at < bytes.length; at++) bytes[at] = random.int(0, 255);
      return bytes;
    },
  });
  Object.assign(crypto.subtle, {
    timingSafeEqual,
    encrypt: async (...terms) => encrypt(...terms),
    decrypt: async (...terms) => decrypt(...terms),
    sign: async (_, key, data) => hmac(key, data),
    verify: async (_, key, signature, data) => hmac(key, data).equals(signature),
  });
  console.error = onLog;
  console.warn = onLog;
}
