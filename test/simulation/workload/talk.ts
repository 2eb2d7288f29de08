import { ask } from "../calls.ts";
import { newKey, newText, someMember } from "./habits.ts";

async function sendMail(sim, caller) {
  const { maybe, chance } = sim.random;
  const message = await ask(sim, caller, "messages.send", {
    to: chance(0.85) ? someMember(sim).id : "role:verifier",
    type: "progress",
    content: newText(sim),
    replyWithin: maybe(0.05, "30s"),
  });
  if (message) sim.known.messages.push(message.id);
}

/** It does not get to all that it has read. */
async function readMail(sim, caller) {
  const { maybe, chance } = sim.random;
  const inbox = await ask(sim, caller, "messages.inbox", { wait: maybe(0.2, "5s") });
  for (const { id, question } of inbox?.items.slice(0, 4) ?? []) {
    if (question?.open && chance(0.5))
      await ask(sim, caller, "messages.send", {
        replyTo: id,
        type: "reply",
        content: newText(sim),
      });
    if (chance(0.7)) await ask(sim, caller, "messages.ack", { id });
  }
}

async function sleep(sim, caller) {
  const { maybe, pick, chance } = sim.random;
  const until = maybe(0.8, pick(["3s", "20s", "2h"]));
  await ask(sim, caller, "me.sleep", { until, tasks: chance(0.2), repeatAfter: maybe(0.1, "20s") });
  if (chance(0.5)) await ask(sim, caller, "me.wake", { wait: "20s" });
}

function schedule(sim, caller) {
  const { pick } = sim.random;
  return ask(sim, caller, "schedules.create", {
    name: newKey(sim),
    agent: caller.member.id,
    task: { title: "Close the books" },
    catchUp: pick(["latest", "all"]),
    ...pick([{ at: "15s" }, { every: "40s" }]),
  });
}

export const TALKING_AT_WORK = [[6, sendMail]];

export const TALKING = [...TALKING_AT_WORK, [8, readMail], [8, sleep], [0.4, schedule]];
