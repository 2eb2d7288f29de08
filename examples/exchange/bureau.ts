// The bureau publishes one skill, and has one worker for it. Nothing here knows of the shop's world.
import type { Client } from "sharedworld";
import { z } from "zod";

const order = z.object({ folder: z.string(), files: z.tuple([z.object({ ref: z.string() })]) });

/** Gives the address and the token that the bureau would hand to its customer. */
export async function publish(client: Client) {
  const skill = {
    ...{ id: "totals", name: "Totals", description: "Sums a CSV file of sales by product." },
    ...{ role: "clerk", outputs: { files: ["totals.csv"] } },
  };
  await client.worlds.update({ skills: [skill] });
  return client.partners.create({ name: "shop" });
}

/** `midway` is awaited once the file has been read, and before the result is written. */
export function runClerk(client: Client, signal: AbortSignal, midway: () => Promise<void>) {
  return client.work({ role: "clerk", signal }, async (job) => {
    const { folder, files } = order.parse(job.task.input);
    const sales = await job.client.artifacts.text(files[0].ref);
    await job.status("Adding up.");
    await midway();
    const totals = new Map<string, number>();
    for (const [product = "", count] of sales
      .trim()
      .split("\n")
      .map((row) => row.split(",")))
      totals.set(product, (totals.get(product) ?? 0) + Number(count));
    const body = [...totals].map((row) => `${row.join(",")}\n`).join("");
    await job.client.artifacts.put({ path: `${folder}totals.csv`, body });
    return { summary: `Summed the sales of ${totals.size} products.` };
  });
}
