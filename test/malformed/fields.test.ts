import { expect, test } from "vitest";
import { catalogue } from "../../src/protocol/catalogue.ts";
import { range } from "../harness.ts";
import { verifyAll } from "../integrity.ts";
import { casesFor } from "./cases.ts";
import { jsonOf } from "./damage.ts";
import { byHttp, requestFor, withoutWait } from "./gateways.ts";
import { targetsIn } from "./targets.ts";
import { newTrial, RUNS, SEED } from "./trial.ts";

async function spoil(trial, target, seed) {
  const { ways, mayKeep } = target;
  let call = { input: target.input, token: await target.tokenFor?.() };
  for (const { place, way, spoilt, mustRefuse } of await casesFor(target, seed)) {
    const input = spoilt(call.input);
    const what = `${target.name} by ${way}, ${place} in ${jsonOf(input)}`;
    const send = () => ways[way](input, call.token);
    const { refusal } = await trial.judge(what, send, { mustRefuse, mayKeep });
    if (!refusal) call = { ...call, ...(await target.another?.()) };
  }
}

/** An odd charter, quota or role that was accepted can shut later calls out. */
async function isOpen({ ann, admin }) {
  const tasks = ["idle", "worker"].map((role) => ({ key: role, title: "Open?", role }));
  const calls = [ann.plans.expand({ tasks }), admin.worlds.list()];
  return (await Promise.allSettled(calls)).every(({ status }) => status === "fulfilled");
}

/** Reads all that was accepted, lets its timers ring, and checks the world's invariants. */
async function liveWith(trial) {
  const { admin, tenant } = trial.scene;
  const read = (call) => trial.judge(`Then ${call.name}`, () => byHttp(requestFor(call)));
  for (const example of trial.examples)
    if (catalogue[example.name].method === "GET")
      await read({ ...example, input: withoutWait(example.input) });
  for (const time of ["2s", "2h", "8d"]) await trial.pass(time);
  await read({ name: "tasks.list", input: { limit: 1000 }, token: tenant.key });
  await read({ name: "events.list", input: { limit: 1000 }, token: tenant.key });
  const { faults } = await verifyAll(admin);
  trial.faults.push(...faults.map((fault) => JSON.stringify(fault)));
}

test.each(range(RUNS).map((run) => SEED + run))(
  "a spoilt field is refused clearly and changes nothing, or is served (G1), with seed %i",
  async (seed) => {
    const trial = await newTrial();
    let targets = targetsIn(trial);
    const firstDelete = targets.findIndex(({ name }) => catalogue[name]?.method === "DELETE");
    for (const index of range(targets.length)) {
      if (index === firstDelete) await liveWith(trial);
      const needsScene = index < firstDelete && !(await isOpen(trial.scene));
      if (index === firstDelete || needsScene) {
        await trial.renew();
        targets = targetsIn(trial);
      }
      await spoil(trial, targets[index], seed * 1000 + index);
    }
    console.info(`Fields, seed ${seed}: ${JSON.stringify(trial.counts)}`);
    expect(trial.faults.join("\n")).toBe("");
    expect(trial.counts.accepted).toBeGreaterThan(trial.counts.sent / 10);
    expect(trial.counts.refused).toBeGreaterThan(trial.counts.sent / 3);
  },
  600_000,
);
