import { BEARER_PROTOCOL, SOCKET_PATH, SOCKET_PROTOCOL } from "../../protocol/calls.ts";
import type { Connection } from "../transport.ts";
import { CallSocket } from "./call-socket.ts";
import type { Trip } from "./trip.ts";

/** A caller that makes this many calls within a second is better off with a socket. */
const BUSY_CALLS = 20;
const BUSY_MS = 1000;
/** An open socket keeps Node from exiting, so one that nobody holds is closed after this much rest. */
const LINGER_MS = 100;
const FIRST_BACKOFF_MS = 1000;
const LONGEST_BACKOFF_MS = 60_000;

/** Decides when there is a socket to one world. */
export class Line {
  /** Clients whose token the socket's world does not take. */
  readonly #strangers = new WeakSet<Connection>();
  #socket: CallSocket | undefined;
  #holders = 0;
  #recent = { since: 0, calls: 0 };
  #backoffMs = FIRST_BACKOFF_MS;
  #closedUntil = 0;
  #calls = 0;
  #linger: ReturnType<typeof setInterval> | undefined;

  get isInUse(): boolean {
    return this.#holders > 0 || this.#socket !== undefined;
  }

  hold(): () => void {
    this.#holders++;
    this.#watchRest();
    return () => {
      this.#holders--;
      if (this.#holders === 0 && this.#socket?.isIdle) this.#socket.close();
      this.#watchRest();
    };
  }

  /** Opens a socket if one is due. Only a holder's calls wait for that. */
  takesCallOf(connection: Connection): boolean {
    if (this.#strangers.has(connection)) return false;
    this.#calls++;
    if (!this.#socket && this.#isSocketDue()) this.#open(connection);
    if (!this.#socket?.hasRoom) return false;
    return this.#socket.isOpen || this.#holders > 0;
  }

  carry(trip: Trip): void {
    if (this.#socket) this.#socket.carry(trip);
    else trip.settle(undefined);
  }

  turnAway(connection: Connection): void {
    this.#strangers.add(connection);
  }

  #isSocketDue(): boolean {
    const now = Date.now();
    if (now - this.#recent.since > BUSY_MS) this.#recent = { since: now, calls: 0 };
    const isBusy = ++this.#recent.calls >= BUSY_CALLS;
    return (isBusy || this.#holders > 0) && now >= this.#closedUntil;
  }

  #open({ url, world, token }: Connection): void {
    const startedAt = Date.now();
    const onEnd = (hasFailed: boolean) => {
      this.#socket = undefined;
      this.#recent.calls = 0;
      this.#watchRest();
      if (!hasFailed || Date.now() - startedAt > LONGEST_BACKOFF_MS)
        this.#backoffMs = FIRST_BACKOFF_MS;
      if (hasFailed) this.#backOff();
    };
    try {
      const path = SOCKET_PATH.replace("{world}", encodeURIComponent(world));
      const address = url.replace(/^http/, "ws").replace(/\/+$/, "") + path;
      const socket = new WebSocket(address, [SOCKET_PROTOCOL, BEARER_PROTOCOL + token]);
      this.#socket = new CallSocket(socket, onEnd);
      this.#watchRest();
    } catch {
      // A page's policy may forbid sockets, and not every token can be a subprotocol.
      this.#backOff();
    }
  }

  #backOff(): void {
    this.#closedUntil = Date.now() + this.#backoffMs * (0.5 + Math.random() / 2);
    this.#backoffMs = Math.min(this.#backoffMs * 2, LONGEST_BACKOFF_MS);
  }

  #watchRest(): void {
    if (this.#linger) clearInterval(this.#linger);
    this.#linger = undefined;
    const socket = this.#socket;
    if (!socket || this.#holders > 0) return;
    let seen = this.#calls;
    this.#linger = setInterval(() => {
      if (this.#calls === seen && socket.isIdle) socket.close();
      seen = this.#calls;
    }, LINGER_MS);
  }
}
