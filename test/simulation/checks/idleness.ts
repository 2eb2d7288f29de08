import { insist } from "../calls.ts";
import { newText } from "../workload/habits.ts";

/** An old world does more, but a fixed amount: it clears away expired keys, and looks at its sleepers. */
const ALLOWANCE = 200;
/** Indexing follows the log, and falls on one write in some hundreds. */
const PROBES = 3;

/** The statements and rows that it takes to wake the world and see one task through. */
export async function costOfWaking(sim) {
  const { admin } = sim;
  const place = sim.service.world(admin.tenant);
  const { token, ...member } = await insist(sim, admin, "agents.create", {
    name: `probe-${sim.history.length}`,
    role: "worker",
  });
  const prober = { token, member, tenant: admin.tenant };
  const costs = [];
  while (costs.length < PROBES) {
    await sim.clock.sleep(1000);
    place.evict();
    const before = place.disk.work;
    const { id } = await insist(sim, admin, "tasks.create", { title: newText(sim) });
    const { attempt } = await insist(sim, prober, "claims.create", { task: id });
    await insist(sim, prober, "attempts.submit", { id: attempt.id, summary: newText(sim) });
    costs.push(place.disk.work - before);
  }
  return Math.min(...costs);
}

/** G12. That every object goes idle is checked on the way to the survey. */
export function checkCost({ youngCost, oldCost }, fail) {
  if (oldCost > youngCost + ALLOWANCE)
    fail(
      "G12",
      "history is not a tax",
      `a task took ${youngCost} statements and rows at first, and ${oldCost} at last`,
    );
}
