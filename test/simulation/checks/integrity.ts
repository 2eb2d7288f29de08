import { ask } from "../calls.ts";

/** The world's own check of its tables, which must hold between any two commits. */
export async function checkIntegrity(sim) {
  for (let page = { hasMore: true }; page?.hasMore; ) {
    page = await ask(sim, sim.admin, "worlds.verify", { cursor: page.cursor });
    for (const { check, subject, detail } of page?.faults ?? [])
      sim.fail("verify", check, `${subject}: ${detail}`);
    if (!page && !sim.isStormy) sim.fail("verify", "it answers", sim.history.at(-1).tries[0].text);
  }
}
