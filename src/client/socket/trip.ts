import type { FramedAnswer, FramedCall } from "../../protocol/calls.ts";
import type { OperationName } from "../../protocol/catalogue.ts";
import { toDuration, toMs } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { SILENCE_MS } from "../transport.ts";

/** Even a call that may doze on asks again this often, which renews its socket in time and bounds any lost wake. */
const LONGEST_DOZE_MS = toMs("10m");

/** Those whose empty answer stays true until they are stirred. A record may change in other ways. */
const STAYS_EMPTY: OperationName[] = ["claims.create", "messages.inbox", "events.list"];

/** A character takes up to three bytes, and the frame has a little of its own. */
export const FRAME_CHARS = Math.floor(limits.frameBytes / 3) - 1000;

let lastId = 0;

const likenessOf = ({ token, attempt, input }: Omit<FramedCall, "id"> & { input: object }) =>
  JSON.stringify([token, attempt, { ...input, wait: undefined }]);

/** One call's journey on a socket, through any dozing, to its answer. */
export class Trip {
  readonly id = ++lastId;
  /** Settles with nothing if the call must go by HTTP instead. */
  readonly answer: Promise<FramedAnswer | undefined>;
  readonly waits: boolean;
  /** The same for waiting claims that would be given the same tasks. */
  readonly likeness: string | undefined;
  /** The call as JSON. */
  text: string;
  /** When silence means that the call was lost. */
  lostAt = Infinity;
  /** Set by whoever carries it. */
  onAbandon: (() => void) | undefined;
  readonly #operation: OperationName;
  readonly #keepsDozing: boolean;
  readonly #waitMs: number;
  readonly #startedAt: number;
  #resolve: (answer: FramedAnswer | undefined) => void = () => {};
  #doze: ReturnType<typeof setTimeout> | undefined;

  constructor(
    call: Omit<FramedCall, "id"> & { operation: OperationName; input: object },
    keepsDozing: boolean,
  ) {
    this.text = JSON.stringify({ id: this.id, ...call });
    this.#operation = call.operation;
    this.#keepsDozing = keepsDozing;
    this.#waitMs = ("wait" in call.input && toMs(String(call.input.wait))) || 0;
    this.waits = this.#waitMs > 0;
    const isClaim = this.waits && call.operation === "claims.create";
    this.likeness = isClaim ? likenessOf(call) : undefined;
    this.#startedAt = this.waits ? Date.now() : 0;
    this.answer = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  /** As it now stands, whatever the caller has since done to its own. */
  get input(): object {
    return JSON.parse(this.text).input;
  }

  get isDozing(): boolean {
    return this.#doze !== undefined;
  }

  /** Gives the text to send. */
  depart(now: number): string {
    this.lostAt = now + this.#waitMs + SILENCE_MS;
    return this.text;
  }

  /** When its time is up it calls `end` if the empty answer will do, and `resend` if not. */
  doze(answer: FramedAnswer, resend: () => void, end: () => void): void {
    this.#change({ ...answer.dozing });
    this.lostAt = Infinity;
    const isFinal = !this.#keepsDozing && STAYS_EMPTY.includes(this.#operation);
    const ms = this.#keepsDozing ? LONGEST_DOZE_MS : this.#leftMs();
    this.#doze = setTimeout(isFinal ? end : resend, ms);
  }

  /** Makes it ready to be sent again, with what is left of its wait. */
  wake(): void {
    this.#stopDozing();
    if (!this.#keepsDozing) this.#change({ wait: toDuration(this.#leftMs()) });
  }

  settle(answer: FramedAnswer | undefined): void {
    this.#stopDozing();
    this.#resolve(answer);
  }

  #leftMs(): number {
    return Math.min(Math.max(this.#startedAt + this.#waitMs - Date.now(), 0), this.#waitMs);
  }

  #stopDozing(): void {
    if (this.#doze) clearTimeout(this.#doze);
    this.#doze = undefined;
  }

  #change(fields: object): void {
    const call = JSON.parse(this.text);
    this.text = JSON.stringify({ ...call, input: { ...call.input, ...fields } });
  }
}
