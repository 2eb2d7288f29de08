// The two workloads. A handler does nothing but say that it has started.

export const SLOTS = 32;
export const PAYLOAD = "x".repeat(200);
const PATIENCE_MS = 120_000;

export interface System {
  name: string;
  isPeer: boolean;
  /** Called before each round, and not timed. */
  begin?(): Promise<unknown>;
  /** Adds one task. */
  create?(): Promise<unknown>;
  /** Starts a chain of tasks, of which each may start only after the one before. */
  chain?(links: number): Promise<unknown>;
  /** Resolves once the server has recorded the end of every task that has started. */
  settled(): Promise<unknown>;
}

let onStart = (_id: string) => {};

export const started = (id: string) => onStart(id);

/** When each of the next tasks starts. A task that runs twice, or never, fails the benchmark. */
function nextStarts(count: number): Promise<number[]> {
  const starts = new Map<string, number>();
  const { promise, resolve, reject } = Promise.withResolvers<number[]>();
  const giveUp = () => reject(new Error(`Only ${starts.size} of ${count} tasks ran.`));
  const timer = setTimeout(giveUp, PATIENCE_MS).unref();
  onStart = (id) => {
    if (starts.has(id)) reject(new Error(`The task ${id} ran twice.`));
    if (starts.set(id, performance.now()).size === count) resolve([...starts.values()]);
  };
  return promise.finally(() => clearTimeout(timer));
}

/** Tasks a second, from the first create until the last end is recorded. */
export async function throughputOf(system: System, tasks: number): Promise<number> {
  const from = performance.now();
  let left = tasks;
  const creators = Array.from({ length: SLOTS }, async () => {
    while (left-- > 0) await system.create?.();
  });
  await Promise.all([nextStarts(tasks), ...creators]);
  await system.settled();
  return (tasks / (performance.now() - from)) * 1000;
}

/** The mean milliseconds from one handler's start to the next one's. */
export async function handoffOf(system: System, links: number): Promise<number> {
  const [starts] = await Promise.all([nextStarts(links), system.chain?.(links)]);
  await system.settled();
  return (Math.max(...starts) - Math.min(...starts)) / (links - 1);
}

export async function until(isSo: () => boolean | Promise<boolean>, everyMs = 2): Promise<void> {
  const end = Date.now() + PATIENCE_MS;
  while (!(await isSo())) {
    if (Date.now() > end) throw new Error(`Gave up waiting for ${isSo}`);
    await new Promise((resolve) => setTimeout(resolve, everyMs));
  }
}
