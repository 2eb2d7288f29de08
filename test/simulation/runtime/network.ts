import { OUTSIDE } from "./clock.ts";
import { Place, retryable } from "./place.ts";

/** Longer than a delivery's lease, so that a message can arrive after the one that replaced it. */
const LONGEST_DELAY_MS = 45_000;

/** Arrivals fall on a beat, so that calls meet in one commit. */
export function latency({ clock, random, weather }) {
  const ms = random.int(1, weather.latencyMs);
  return ms + ((weather.beatMs - ((clock.now + ms) % weather.beatMs)) % weather.beatMs);
}

/** Sends from whoever is running, once its writes are durable, and brings the outcome back to it. */
function roundTrip(sim, travel) {
  const { owner } = sim.clock;
  return new Promise((resolve, reject) => {
    const settle = (outcome) => (outcome.error ? reject(outcome.error) : resolve(outcome.value));
    const reply = (outcome) => sim.clock.after(sim.random.int(0, 2), () => settle(outcome), owner);
    if (owner === OUTSIDE) travel(reply);
    else owner.whenDurable(() => travel(reply));
  });
}

/** One class of Durable Object, as a binding. */
export function namespace(sim, make) {
  const { clock, random, strikes } = sim;
  const places = new Map();

  function deliver(name, method, args, reply, delayMs) {
    if (!places.has(name)) places.set(name, new Place(sim, name, make));
    const copy = structuredClone(args);
    clock.after(delayMs, () => places.get(name).invoke(method, copy, reply), OUTSIDE);
  }

  /** An outbox's message, which may be lost, held up or repeated. */
  function post(name, args, reply) {
    const lost = () => reply({ error: retryable("The connection was lost.") });
    const slow = () => random.int(1, LONGEST_DELAY_MS);
    if (strikes("a lost delivery")) return lost();
    if (strikes("a repeated delivery")) deliver(name, "receive", args, () => {}, slow());
    const delayMs = strikes("a delayed delivery") ? slow() : latency(sim);
    deliver(name, "receive", args, strikes("a delivery's lost receipt") ? lost : reply, delayMs);
  }

  const stub = (name) => {
    const send = (method, args) => (reply) =>
      method === "receive"
        ? post(name, args, reply)
        : deliver(name, method, args, reply, latency(sim));
    const get = (_, method) =>
      method === "then" ? undefined : (...args) => roundTrip(sim, send(method, args));
    return new Proxy({}, { get });
  };

  return { [Symbol.toStringTag]: "DurableObjectNamespace", getByName: stub, places };
}

/** As much of a stream as the product uses. */
export function streamOf(bytes) {
  async function* values() {
    yield bytes;
  }
  async function pipeTo(sink) {
    const writer = sink.getWriter();
    await writer.write(bytes);
    await writer.close();
  }
  return { values, pipeTo, [Symbol.asyncIterator]: values };
}

/** R2, which is slow and never fails. */
export function bucket(sim) {
  const objects = new Map();
  const later = (work) =>
    roundTrip(sim, (reply) =>
      sim.clock.after(sim.random.int(1, 50), () => reply({ value: work() }), OUTSIDE),
    );
  const find = (key) => {
    const bytes = objects.get(key);
    if (!bytes) return null;
    return { key, body: streamOf(bytes), size: bytes.length, text: async () => String(bytes) };
  };
  return {
    async put(key, body) {
      const bytes = Buffer.from(await body);
      return later(() => objects.set(key, bytes) && find(key));
    },
    get: (key) => later(() => find(key)),
    head: (key) => later(() => find(key)),
    delete: (keys) =>
      later(() => {
        for (const key of [keys].flat()) objects.delete(key);
      }),
  };
}
