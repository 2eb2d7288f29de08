import type { Client } from "../../src/client/index.ts";
import {
  check,
  type Figure,
  median,
  type Part,
  range,
  SIDES,
  type Side,
  scaled,
  sidesIn,
  sum,
  Times,
} from "./figures.ts";
import { Server } from "./server.ts";

const SMALL_TASKS = 1000;
const FACTOR = 10;
const STORES = 3;
/** A small plan is drained in so many turns, and the large one in turns of the same length between them. */
const TURNS = 10;
const LAYER = 50;
const AT_MOST = 12;

interface Shape {
  name: string;
  workers: number;
  dependenciesOf(task: number, tasks: number): number[];
}

const SHAPES: Shape[] = [
  {
    name: "wide",
    workers: 8,
    dependenciesOf: (task, tasks) => (task === tasks - 1 ? range(task) : range(Math.min(task, 1))),
  },
  { name: "chain", workers: 1, dependenciesOf: (task) => (task > 0 ? [task - 1] : []) },
  {
    name: "layered",
    workers: 8,
    dependenciesOf(task) {
      const above = task - (task % LAYER) - LAYER;
      return above < 0 ? [] : [0, 1, 7].map((offset) => above + ((task + offset) % LAYER));
    },
  },
];

/** A plan and one of ten times its size, each in a new world. */
function partFor(shape: Shape): Part {
  return (size) =>
    Server.during((server) => measure(server, shape, TURNS * scaled(SMALL_TASKS / TURNS, size)));
}

export const plans = Object.fromEntries(SHAPES.map((shape) => [shape.name, partFor(shape)]));

async function measure(server: Server, shape: Shape, small: number): Promise<Figure[]> {
  const tasks = { small, large: small * FACTOR };
  const storeIn = (side: Side, times: Times) => store(server, shape, tasks[side], side, times);
  // Not counted, while the code is compiled.
  await (await storeIn("small", new Times())).finish(small / 2);

  const stores = new Times();
  for (const round of range(STORES - 1))
    for (const side of sidesIn(round)) await storeIn(side, stores);
  const runs = { small: await storeIn("small", stores), large: await storeIn("large", stores) };

  const drains = new Times();
  const turn = (side: Side) => drains.take(side, () => runs[side].finish(small / TURNS));
  for (const _ of range(TURNS)) {
    for (const n of range(FACTOR)) {
      if (n === FACTOR / 2) await turn("small");
      await turn("large");
    }
  }
  for (const side of SIDES) check(await runs[side].isCompleted(), `the ${side} run was completed`);

  const { name } = shape;
  return [
    { name: `${name}Store`, label: `Plan, ${name}: store`, ...stores.by(median), atMost: AT_MOST },
    { name: `${name}Drain`, label: `Plan, ${name}: drain`, ...drains.by(sum), atMost: AT_MOST },
  ];
}

async function store(server: Server, shape: Shape, count: number, side: Side, times: Times) {
  const admin = await server.newWorld(crypto.randomUUID());
  const tokens: string[] = [];
  for (const n of range(shape.workers)) {
    const { token } = await admin.agents.create({ name: `worker-${n}`, role: "worker" });
    tokens.push(token);
  }
  const tasks = range(count).map((task) => ({
    key: `t${task}`,
    role: "worker",
    title: `Reconcile account ${task}`,
    dependsOn: shape.dependenciesOf(task, count).map((on) => `t${on}`),
  }));
  const { id } = await times.take(side, () => admin.runs.create({ tasks }));
  // The search index follows in the background, where it would slow whatever is timed next.
  await admin.records.search({ query: "account" });
  const socket = await server.onSocket(admin.world);
  const workers = tokens.map((token) => socket.with({ token }));
  return {
    finish: (some: number) => finish(workers, some),
    isCompleted: async () => (await admin.runs.get({ id })).state === "completed",
  };
}

async function finish(workers: Client[], count: number): Promise<void> {
  let left = count;
  const work = async (worker: Client) => {
    while (left-- > 0) {
      const { attempt } = await worker.claims.create({ wait: "30s" });
      check(attempt, "a task became ready");
      await worker.attempts.submit({ id: attempt.id, summary: "Done." });
    }
  };
  await Promise.all(workers.map(work));
}
