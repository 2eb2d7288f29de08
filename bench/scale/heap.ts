import { once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import { z } from "zod";
import { check } from "./figures.ts";
import type { Server } from "./server.ts";

export const MB = 2 ** 20;
/** The Worker has gone as far as it can once two readings, so long apart, differ by so little. */
const STALL_MS = 50;
const STILL_MB = 0.02;
const PATIENCE_MS = 60_000;

/** The heap, and the array buffers and long strings that are kept outside it. */
const usage = z.object({
  result: z.object({ usedSize: z.number(), backingStorageSize: z.number() }),
});

/** Notes what the Worker holds just now. */
export type Sample = () => Promise<void>;

/** The most megabytes that the Worker's isolate holds at any sample that `work` takes. */
export async function peakDuring(
  server: Server,
  work: (sample: Sample) => Promise<void>,
): Promise<number> {
  const inspector = await server.inspector();
  const held = async () => {
    inspector.send(JSON.stringify({ id: 1, method: "Runtime.getHeapUsage" }));
    const [{ data }] = await once(inspector, "message", {
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const { usedSize, backingStorageSize } = usage.parse(JSON.parse(data)).result;
    return (usedSize + backingStorageSize) / MB;
  };
  /** A Worker that is still at work makes the same garbage each time, so it must also be seen to stand still. */
  const read = async (): Promise<number> => {
    check(await (await fetch(`${server.url}/probe/collect`)).json(), "garbage was collected");
    const first = await held();
    await pause(STALL_MS);
    return Math.abs((await held()) - first) > STILL_MB ? read() : first;
  };
  const samples: number[] = [];
  await work(async () => {
    // Until the sockets' buffers are full the Worker works on, and a reading takes in new garbage.
    let [last, next] = [await read(), await read()];
    while (Math.abs(next - last) > STILL_MB) [last, next] = [next, await read()];
    samples.push(next);
  });
  check(samples.length > 0, "memory was sampled");
  return Math.max(...samples);
}

/** Passes chunks on, but stands still for a sample each time that `every` more bytes have gone. */
export async function* sampling(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  every: number,
  sample: Sample,
) {
  let [passed, next] = [0, 0];
  for await (const chunk of chunks) {
    yield chunk;
    passed += chunk.length;
    if (passed < next) continue;
    await sample();
    next += every;
  }
}
