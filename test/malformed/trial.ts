import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { onTestFinished, vi } from "vitest";
import { toMs } from "../../src/protocol/durations.ts";
import { refusals } from "../../src/protocol/refusals.ts";
import { examplesFor } from "../catalogue/examples.ts";
import { newScene } from "../catalogue/scene.ts";
import { queryIn, ringDue } from "../harness.ts";
import { watchStorage } from "./writes.ts";

export const SEED = Number(env.PROPERTY_SEED ?? 1);
export const RUNS = Number(env.PROPERTY_RUNS ?? 1);

/** Room for twenty faults, each with a quotation. Far less than the inputs that are refused. */
const REFUSAL_CHARS = 20_000;

/** G1 lets a refusal keep a read receipt, or a reader's sign of life in a room. */
const RECEIPT = /^(INSERT (OR \w+ )?INTO|UPDATE) (uses|servings|presence)\b/;

/** What is wrong with the outcome of a call that was spoilt. */
export function faultsOf(
  { refusal, status, misfit },
  { errors, statements, writes },
  demands = {},
) {
  const { mustRefuse = false, mayKeep = RECEIPT, mostStatements = Infinity } = demands;
  const changes = writes.filter((write) => !RECEIPT.test(write) && !mayKeep.test(write));
  const isCoded = !refusal || !("code" in refusal) || refusals[refusal.code]?.[0] === status;
  return [
    status >= 500 && `answered ${status}`,
    errors.length > 0 && `logged ${errors[0].slice(0, 600)}`,
    !refusal && mustRefuse && "was accepted",
    misfit && `answered with a misfit: ${JSON.stringify(misfit)}`,
    !isCoded && `has the code ${refusal.code} with ${status}`,
    refusal && !/\S+ \S+/.test(refusal.detail ?? "") && "gave no reason",
    refusal && JSON.stringify(refusal).length > REFUSAL_CHARS && "was refused at length",
    refusal && changes.length > 0 && `was refused, and kept ${changes.slice(0, 3).join("; ")}`,
    statements > mostStatements && `ran ${statements} statements`,
  ].filter(Boolean);
}

/**
 * Judges calls, one at a time, and collects their `faults`. The clock stands still, ahead of the real one, so
 * that no alarm rings by itself and whatever is written was written for the call.
 */
export async function newTrial() {
  const errors = [];
  const spies = [
    vi.spyOn(console, "error").mockImplementation((line) => errors.push(String(line))),
  ];
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
  });
  const trial = { faults: [], counts: { sent: 0, refused: 0, accepted: 0 }, renew, judge, pass };
  let now = 0;
  const clock = () => spies.unshift(vi.spyOn(Date, "now").mockImplementation(() => now));
  await renew();
  const take = await watchStorage(trial.scene.world.stub);

  /** Takes a new scene, with its examples. Making one needs a clock that runs. */
  async function renew() {
    if (spies.length > 1) spies.shift().mockRestore();
    trial.scene = await newScene();
    trial.examples = await examplesFor(trial.scene);
    now = Date.now() + toMs("10m");
    clock();
    await settle();
  }

  async function settle() {
    const { world, tenant } = trial.scene;
    const isDelivering = () => runInDurableObject(tenant.stub, ({ host }) => host.delivering > 0);
    do await ringDue(tenant.stub);
    while (await isDelivering());
    const exists = await queryIn(world.stub, "SELECT 1 FROM sqlite_master WHERE name = 'members'");
    if (exists.length > 0) await world.settle();
  }

  async function judge(what, send, demands) {
    if (take().writes.length > 0) await settle();
    take();
    const outcome = await send();
    const effects = take();
    if (effects.writes.length > 0) await settle();
    const faults = faultsOf(outcome, { ...effects, errors: errors.splice(0) }, demands);
    const said = outcome.refusal ? ` (${outcome.refusal.detail?.slice(0, 120)})` : "";
    trial.faults.push(...faults.map((fault) => `${what.slice(0, 200)}: ${fault}${said}`));
    trial.counts.sent++;
    trial.counts[outcome.refusal ? "refused" : "accepted"]++;
    return outcome;
  }

  /** Lets the timers of all that was accepted come due. */
  function pass(duration) {
    return judge(`Passing ${duration}`, async () => {
      now += toMs(duration);
      await settle();
      return { status: 200 };
    });
  }

  return trial;
}
