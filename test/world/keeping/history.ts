import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect } from "vitest";
import { claim, planOf, ringDue, skip } from "../../harness.ts";

/** Lets time pass, and waits until the keeper has nothing more to do. */
export async function age(world, duration) {
  skip(duration);
  await expect
    .poll(
      async () => {
        await ringDue(world.stub);
        await runInDurableObject(world.stub, ({ keeper }) => keeper.running);
        const { nextMoveAt } = await world.admin.worlds.size();
        return nextMoveAt === null || Date.parse(nextMoveAt) > Date.now() + 1000;
      },
      { timeout: 20_000 },
    )
    .toBe(true);
}

export const prefixOf = (world) => `${world.tenant.id}/${world.id}/`;

/** Every object of the world's in R2, by name, as text. */
export async function objectsOf(world) {
  const { objects } = await env.ARTIFACTS.list({ prefix: prefixOf(world) });
  const read = async ({ key }) => [
    key.split("/").at(-1),
    await (await env.ARTIFACTS.get(key)).text(),
  ];
  return Object.fromEntries(await Promise.all(objects.map(read)));
}

/** A finished run with a review, a log, a brief, an artifact, a finding and a read of state. */
export async function finishedRun(world, { ann, bob }, words, more = {}) {
  const plan = planOf(
    {
      dig: { description: `Dig for ${words}`, input: { words }, contract: { review: {} } },
      sum: ["dig"],
    },
    { metadata: { ticket: 7 }, ...more },
  );
  const run = await world.admin.runs.create(plan);
  const dig = await claim(ann);
  await dig.client.brief.get();
  await dig.client.state.get({ key: "depth" });
  await dig.client.logs.append({ id: dig.id, lines: [{ type: "note", content: `At ${words}` }] });
  await dig.put(`shared/${run.id}.md`, `Found ${words}\n`);
  const finding = await dig.client.findings.create({
    statement: `There is ${words}`,
    scope: "world",
  });
  await dig.submit({ summary: `Dug up ${words}`, artifacts: [`shared/${run.id}.md`] });
  const review = await claim(bob, { kinds: ["review"] });
  await review.submit({ verdict: "approve" });
  await (await claim(ann)).submit({ summary: `Summed ${words}`, output: { words } });
  expect(await world.admin.runs.get({ id: run.id })).toMatchObject({ state: "completed" });
  return { run, plan, dig, review, finding };
}

export async function crew(world) {
  await world.admin.state.set({ key: "depth", value: 1 });
  return { ann: await world.agent("ann"), bob: await world.agent("bob", "verifier") };
}
