import { setTimeout as sleep } from "node:timers/promises";
import type { AttemptReport } from "../../src/client/index.ts";
import { Dice } from "./dice.ts";
import { type Kind, ROUTES, type Route, type Write } from "./history.ts";
import type { Journal } from "./journal.ts";
import type { Routes } from "./routes.ts";
import {
  COUNTERS,
  LOOP_ROLE,
  type Seat,
  type Send,
  submission,
  WRITER_ROLE,
  WRITES,
} from "./writes.ts";

const WRITERS_PER_ROUTE = 2;
/** A writer makes this many writes at once, so that frames and batches hold several calls. */
const AT_ONCE = 2;
/** A writer then takes a new seat, so that no inbox, room or scratch folder fills up. */
const ROUNDS_PER_SEAT = 200;
const LONGEST_PAUSE_MS = 40;

const CHOICES = Object.keys(WRITES) as (keyof typeof WRITES)[];

interface Writer {
  route: Route;
  dice: Dice;
  seat: Seat;
  answered: { write: Write; send: Send }[];
}

/** Writers on every route, and the client's own worker loop. */
export class Load {
  readonly seats: Seat[] = [];
  readonly #routes: Routes;
  readonly #journal: Journal;
  readonly #running: Promise<void>[] = [];
  #loop = new AbortController();
  #loopToken = "";
  #isStopping = false;

  constructor(routes: Routes, journal: Journal) {
    this.#routes = routes;
    this.#journal = journal;
  }

  async start(seed: number): Promise<void> {
    const { tenant } = this.#routes;
    for (const key of COUNTERS) await tenant.state.set({ key, value: { count: 1 } });
    this.#loopToken = (await tenant.agents.create({ name: LOOP_ROLE, role: LOOP_ROLE })).token;
    for (const route of ROUTES) {
      for (let n = 1; n <= WRITERS_PER_ROUTE; n++)
        this.#running.push(this.#write(`${route}-${n}`, route, new Dice(seed, `${route}-${n}`)));
    }
  }

  /** The loop holds open the socket that the writers share. */
  renewLoop(): void {
    this.#loop.abort();
    this.#loop = new AbortController();
    const journal = this.#journal;
    const submitting = new Map<string, Write>();
    const onAttempt = ({ outcome, task }: AttemptReport) => {
      const write = submitting.get(task.id);
      submitting.delete(task.id);
      if (!write) return;
      if (outcome === "submitted") journal.answered(write, { receipt: task.id, at: task.endedAt });
      else journal.abandoned(write);
    };
    const client = this.#routes.renewSocket().with({ token: this.#loopToken });
    const loop = client.work({ signal: this.#loop.signal, onAttempt }, ({ task }) => {
      const write = journal.begin("submission");
      submitting.set(task.id, write);
      return write.mark;
    });
    this.#running.push(loop);
  }

  /** Resolves once every write has its outcome. */
  async stop(): Promise<void> {
    this.#isStopping = true;
    this.#loop.abort();
    await Promise.all(this.#running);
  }

  async #write(name: string, route: Route, dice: Dice): Promise<void> {
    for (let stint = 1; !this.#isStopping; stint++) {
      const writer = { route, dice, seat: await this.#seat(`${name}-${stint}`), answered: [] };
      for (let round = 0; round < ROUNDS_PER_SEAT && !this.#isStopping; round++) {
        await Promise.all(Array.from({ length: AT_ONCE }, () => this.#act(writer)));
        await sleep(dice.between(0, LONGEST_PAUSE_MS));
      }
    }
  }

  async #seat(name: string): Promise<Seat> {
    const { tenant } = this.#routes;
    const { token } = await tenant.agents.create({ name, role: WRITER_ROLE });
    const peer = await tenant.agents.create({ name: `${name}-peer`, role: "worker" });
    const bounds = { lifetime: "1d", maxMessages: 500, maxRepeats: 500 };
    const room = await tenant.rooms.create({
      purpose: name,
      members: [name, peer.name],
      ...bounds,
    });
    const seat = { token, peer, room: room.id };
    this.seats.push(seat);
    return seat;
  }

  async #act(writer: Writer): Promise<void> {
    const { dice, seat, route, answered } = writer;
    if (answered.length > 0 && dice.oneIn(10)) return this.#repeat(writer);
    const kind = dice.pick(CHOICES);
    const send = await WRITES[kind]({ seat, dice, via: this.#routes.caller(route, seat.token) });
    const { receipt } = await this.#send(writer, kind, send);
    if (kind !== "claim" || receipt === undefined) return;
    // Two results may race for the one task.
    const results = Array.from({ length: dice.between(1, 2) }, () => submission(receipt));
    await Promise.all(results.map((result) => this.#send(writer, "submission", result)));
  }

  async #send({ dice, seat, route, answered }: Writer, kind: Kind, send: Send): Promise<Write> {
    const write = this.#journal.begin(kind);
    // Some are given up, as by a client that dies. A claim is not: its attempt would be nobody's.
    const retryFor = kind !== "claim" && dice.oneIn(10) ? "0s" : "forever";
    const via = this.#routes.caller(route, seat.token);
    await send(via, write.mark, { idempotencyKey: write.mark, retryFor }).then(
      (made) => this.#journal.answered(write, made),
      (error) => this.#journal.failed(write, error),
    );
    if (write.outcome === "acknowledged") answered.push({ write, send });
    return write;
  }

  /** Sends an answered write again, by any route. */
  async #repeat({ dice, seat, answered }: Writer): Promise<void> {
    const { write, send } = dice.pick(answered);
    const via = this.#routes.caller(dice.pick(ROUTES), seat.token);
    const receipt = await send(via, write.mark, { idempotencyKey: write.mark }).then(
      (made) => made?.receipt ?? "nothing",
      String,
    );
    write.repeats.push({ receipt, at: Date.now() });
  }
}
