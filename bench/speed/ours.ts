// sharedworld as a user has it: the public client, its worker loop, and nothing turned off.
import type { Client, Job } from "sharedworld";
import { z } from "zod";
import { abandon, atEnd } from "../../examples/setup/lifetime.ts";
import { PAYLOAD, SLOTS, type System, started, until } from "./workloads.ts";

const taskInput = z.object({ left: z.number().default(1) });

const taskOf = (left?: number) => ({ title: "Do the work", input: { payload: PAYLOAD, left } });

export interface Ours {
  planned: System;
  /** Its chain is made as the peers make theirs: each handler adds the next task. */
  improvised: System;
}

export async function startWorkers(admin: Client): Promise<Ours> {
  const { token } = await admin.agents.create({ name: "worker", role: "worker" });
  const stop = new AbortController();
  let unfinished = 0;

  async function handle({ task }: Job) {
    unfinished++;
    started(task.id);
    const { left } = taskInput.parse(task.input);
    if (left > 1) await admin.tasks.create(taskOf(left - 1));
    return "Done.";
  }
  const loop = admin.with({ token }).work(
    {
      concurrency: SLOTS,
      signal: stop.signal,
      onAttempt({ task, error }) {
        if (task.state === "completed") unfinished--;
        else abandon(error ?? new Error(`A task ended as ${task.state}.`));
      },
    },
    handle,
  );
  loop.catch(abandon);
  atEnd(() => {
    stop.abort();
    return loop.catch(() => {});
  });

  const settled = () => until(() => unfinished === 0, 1);
  const link = (_: unknown, at: number) => ({
    ...taskOf(),
    key: `t${at}`,
    dependsOn: at > 0 ? [`t${at - 1}`] : [],
  });
  return {
    planned: {
      name: "sharedworld",
      isPeer: false,
      create: () => admin.tasks.create(taskOf()),
      chain: (length) => admin.runs.create({ tasks: Array.from({ length }, link) }),
      settled,
    },
    improvised: {
      name: "sharedworld, each handler adding the next task",
      isPeer: false,
      chain: (links) => admin.tasks.create(taskOf(links)),
      settled,
    },
  };
}
