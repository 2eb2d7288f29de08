import type {
  A2aArtifact,
  A2aMessage,
  A2aPart,
  A2aStatus,
  A2aTask,
  A2aUpdate,
} from "../protocol/a2a/wire.ts";
import { toMs } from "../protocol/durations.ts";
import { limits } from "../protocol/limits.ts";
import type { Bindings } from "./bindings.ts";
import { type PartnerCredential, unsigned } from "./credentials.ts";
import type { KeptPart, KeptTask, KeptUpdate, StoredPart } from "./exchanges.ts";
import { secretsOf } from "./secrets.ts";

export const FILES_PATH = "/files/";

/** Reads of R2 for one reply. The platform allows a request a thousand. */
const MOST_READS = 200;
/** Links that are made within one of these are the same. */
const LINK_STEP_MS = toMs("1h");

export const keyOf = ({ tenant, world }: PartnerCredential, upload: string) =>
  `${tenant}/${world}/${upload}`;

/** Turns the parts of one reply to a partner into wire parts: inline while they are small, else links. */
export class PartWriter {
  readonly #env: Bindings;
  readonly #holder: PartnerCredential;
  readonly #base: string;
  #bytesLeft: number = limits.a2aReplyBytes;
  #readsLeft = MOST_READS;

  constructor(env: Bindings, holder: PartnerCredential, base: string) {
    this.#env = env;
    this.#holder = holder;
    this.#base = base;
  }

  /** Its artifacts come first, so that its history does not use up their room. */
  async task({ artifacts, history, ...task }: KeptTask): Promise<A2aTask> {
    return {
      ...task,
      artifacts: artifacts && (await Promise.all(artifacts.map((one) => this.#withParts(one)))),
      status: await this.#status(task.status),
      history: history && (await Promise.all(history.map((one) => this.#withParts(one)))),
    };
  }

  async update(update: KeptUpdate): Promise<A2aUpdate> {
    if ("statusUpdate" in update) {
      const status = await this.#status(update.statusUpdate.status);
      return { statusUpdate: { ...update.statusUpdate, status } };
    }
    const artifact = await this.#withParts(update.artifactUpdate.artifact);
    return { artifactUpdate: { ...update.artifactUpdate, artifact } };
  }

  async #status({ message, ...status }: A2aStatus<KeptPart>): Promise<A2aStatus> {
    return { ...status, message: message && (await this.#withParts(message)) };
  }

  async #withParts<Holder extends A2aMessage<KeptPart> | A2aArtifact<KeptPart>>(holder: Holder) {
    const parts = holder.parts.map((part) => ("stored" in part ? this.#part(part) : part));
    return { ...holder, parts: await Promise.all(parts) };
  }

  async #part({ stored, ...labels }: StoredPart): Promise<A2aPart> {
    const { as, upload, size, offset = 0 } = stored;
    const length = size - offset;
    const most = Math.min(this.#bytesLeft, as === "raw" ? limits.a2aRawBytes : Infinity);
    if (length > most || this.#readsLeft-- <= 0)
      return { ...labels, url: await this.#link(upload, offset) };
    this.#bytesLeft -= length;
    const bytes = length === 0 ? new Uint8Array() : await this.#read(upload, offset);
    const text = as === "raw" ? undefined : utf8In(bytes);
    if (text === undefined) return { ...labels, raw: bytes.toBase64() };
    return as === "text" ? { ...labels, text } : { ...labels, ...dataIn(text) };
  }

  async #read(upload: string, offset: number): Promise<Uint8Array> {
    const key = keyOf(this.#holder, upload);
    const object = await this.#env.ARTIFACTS.get(key, { range: { offset } });
    if (!object) throw new Error(`R2 has no bytes at ${key}.`);
    return object.bytes();
  }

  async #link(upload: string, offset: number): Promise<string> {
    const { signer } = await secretsOf(this.#env);
    const expiresAt = Math.floor(Date.now() / LINK_STEP_MS) * LINK_STEP_MS + limits.a2aLinkMs;
    const link = unsigned({ kind: "file", holder: this.#holder, upload, offset, expiresAt });
    return this.#base + FILES_PATH + (await signer.sign(link));
  }
}

export function utf8In(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Redacting a file takes no heed of JSON's syntax. */
function dataIn(text: string): { data: unknown } | { text: string } {
  try {
    return { data: JSON.parse(text) };
  } catch {
    return { text };
  }
}
