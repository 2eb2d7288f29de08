import { Mask } from "../../../kernel/masking.ts";
import { isSealedBy } from "../../../kernel/vault.ts";
import { limits } from "../../../protocol/limits.ts";
import { erasureStages, type Places } from "../../../protocol/records/keeping.ts";
import type { World } from "../../context.ts";
import type { Surroundings } from "../surroundings.ts";
import { inFiles } from "./files.ts";
import {
  checksumsOf,
  endErasure,
  type Job,
  markOf,
  nextJob,
  type StageName,
  totalOf,
} from "./jobs.ts";
import { inAgents, inRooms } from "./objects.ts";
import { inIndex, inRows, inTexts, mergeIndex } from "./rows.ts";
import type { Advance, Stage } from "./stage.ts";

// The world goes on meanwhile, and may copy the secret from a place not yet done to one that is. So
// the stages up to the rooms make a pass, which is repeated until it finds nothing. The index comes last.

/** Files come first, so that their new checksums are known to the rest. */
const STAGES = {
  files: inFiles,
  texts: inTexts,
  rows: inRows,
  agents: inAgents,
  rooms: inRooms,
  index: inIndex,
  merge: mergeIndex,
} satisfies Record<StageName, unknown>;

/** Does one batch of the oldest erasure, and says whether there was one. */
export async function eraseBatch(around: Surroundings): Promise<boolean> {
  const { job, tenant, checksums } = await around.store((world) => ({
    job: nextJob(world),
    tenant: world.info.tenant,
    checksums: checksumsOf(world),
  }));
  if (!job) return false;
  const vault = await around.vault();
  if (!isSealedBy(vault.keys, job.secret)) {
    const problem = "It was begun under another TOKEN_SECRET. Erase again.";
    await around.store((world) => endErasure(world, job, problem));
    return true;
  }
  const target = { secret: vault.open(job.secret, tenant), mark: markOf(job), checksums };
  const stage = STAGES[job.stage] as Stage<unknown>;
  const advance = await stage(
    { ...around, job, target, mask: new Mask(target) },
    JSON.parse(job.position),
  );
  await around.store((world) => record(world, job, advance));
  return true;
}

function record(world: World, job: Job, { found, next }: Advance<unknown>): void {
  const places: Places = JSON.parse(job.places);
  for (const [kind, count] of Object.entries(found)) places[kind as keyof Places] += count;
  if (totalOf(found) > 0)
    world.sql.run("UPDATE erasures SET places = ? WHERE seq = ?", JSON.stringify(places), job.seq);

  const now = { ...job, found: job.found + totalOf({ ...found, index: 0 }) };
  const then = next === null ? afterStage(now) : now;
  if (!then) {
    const problem = "Something keeps writing the secret. Stop that, and erase again.";
    endErasure(world, job, now.found > 0 ? problem : null);
    return;
  }
  world.sql.run(
    "UPDATE erasure_jobs SET pass = ?, found = ?, stage = ?, position = ? WHERE erasure = ?",
    ...[then.pass, then.found, then.stage, JSON.stringify(next), job.seq],
  );
}

function afterStage(job: Job): Job | undefined {
  if (job.stage === "rooms" && job.found > 0 && job.pass < limits.erasurePasses)
    return { ...job, pass: job.pass + 1, found: 0, stage: "files" };
  const stage = erasureStages[erasureStages.indexOf(job.stage) + 1];
  return stage && { ...job, stage };
}
