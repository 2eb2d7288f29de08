import { describe, expect, test } from "vitest";
import { catalogue } from "../../src/protocol/catalogue.ts";
import { examplesFor } from "../catalogue/examples.ts";
import { EVIDENCE, HOOK, NAME, newScene, PRIVATE } from "../catalogue/scene.ts";
import { claim, planOf } from "../harness.ts";
import { anyOf, isOnAttempt, takes } from "./access.ts";
import { colleague } from "./callers.ts";
import { GATEWAYS } from "./gateways.ts";
import { sweep } from "./sweep.ts";
import { variantsOf } from "./variants.ts";
import { ALLOWED, NOT_FOUND, NOT_HOLDER, NOT_OWNER, NOT_PERMITTED } from "./verdicts.ts";
import { watch } from "./victim.ts";

// The caller here is a peer: a member whose role lists every operation, and who gives nobody work.
// So all that keeps it from ann's records is each rule's own check.

const REFUSED = [
  [NOT_HOLDER, isOnAttempt],
  [NOT_OWNER, anyOf("findings.cite artifacts.transfer artifacts.put schedules.create")],
  [NOT_OWNER, anyOf("schedules.run schedules.pause schedules.resume schedules.delete plans.put")],
  [NOT_PERMITTED, anyOf("tasks.cancel tasks.pause tasks.resume tasks.retry tasks.reaffirm")],
  [NOT_PERMITTED, anyOf("tasks.reassign tasks.unblock tasks.link agents.cancel disputes.settle")],
  [NOT_PERMITTED, anyOf("runs.create tasks.create plans.expand logs.list me.transition")],
  [NOT_FOUND, anyOf("rooms.get rooms.say rooms.messages rooms.close rooms.add rooms.remove")],
  [NOT_FOUND, anyOf("messages.get messages.ack memory.get memory.delete artifacts.delete")],
  [NOT_FOUND, anyOf("webhooks.deliveries webhooks.resend webhooks.delete")],
  [NOT_FOUND, anyOf("exchanges.get findings.publish")],
  ["403 not_eligible", anyOf("claims.create tasks.answer")],
  ["409 name_taken", anyOf("webhooks.put")],
];

/** The writes that any such member may make with these inputs. They are to its own records, or to shared ones. */
const mayWrite = anyOf(`
  me.sleep memory.set trajectory.append checkpoints.create tools.call calls.batch tickets.create
  links.create topics.* messages.send rooms.create state.* findings.create findings.verify
  findings.accept findings.reject disputes.create plans.delete worlds.stop worlds.resume`);

const isOpen = (name) => catalogue[name].method === "GET" || mayWrite(name);

/** In an attempt, a file is written as a draft of its own, and no webhook is declared. */
const IN_ATTEMPT = { "artifacts.put": ALLOWED, "webhooks.put": NOT_PERMITTED };

function verdictOf(name, kind) {
  if (kind === "attempt" && name in IN_ATTEMPT) return IN_ATTEMPT[name];
  const [verdict] = REFUSED.find(([, covers]) => covers(name)) ?? [];
  return verdict ?? (isOpen(name) ? ALLOWED : "a line in REFUSED or in mayWrite");
}

/** Blind work of another member's, with a finding, an entry and a draft. */
async function sealedWork({ world, admin }) {
  const seat = { blind: true, role: "verifier", lease: "1d" };
  const { tasks } = await admin.runs.create(planOf({ one: seat, two: seat }));
  const { client, put } = await claim(await world.agent("seated", "verifier"), { task: tasks.one });
  await put("shared/sealed.md", `${PRIVATE}sealed`);
  await client.state.set({ key: "sealed", scope: "task", value: `${PRIVATE}sealed` });
  const { id } = await client.findings.create({
    statement: `${PRIVATE}sealed`,
    evidence: EVIDENCE,
  });
  return { finding: id, scope: `task:${tasks.one}` };
}

/** Reaches that the examples do not make, each with its verdict. */
async function reaches(scene) {
  const { finding: id, scope } = await sealedWork(scene);
  await scene.ann.state.set({ key: "locked", value: 1, locked: true });
  const mail = scene.message.id;
  const citing = (ref) => ({ statement: "Example", evidence: [ref] });
  const UNACCEPTABLE = "422 unacceptable";
  return [
    [NOT_FOUND, "artifacts.get", { path: "shared/draft.md" }],
    [NOT_FOUND, "artifacts.get", { path: "shared/draft.md", version: 1 }],
    [NOT_FOUND, "artifacts.transfer", { path: "shared/draft.md", owner: "cat" }],
    [NOT_FOUND, "artifacts.get", { path: "scratch/notes.md" }],
    [NOT_FOUND, "artifacts.get", { path: "shared/sealed.md", version: 1 }],
    [NOT_FOUND, "state.get", { key: "sealed", scope }],
    [NOT_FOUND, "findings.get", { id }],
    [NOT_FOUND, "findings.verify", { id, evidence: EVIDENCE }],
    [NOT_FOUND, "findings.accept", { id }],
    [NOT_FOUND, "findings.reject", { id }],
    [NOT_FOUND, "disputes.create", { finding: id, reason: "Example" }],
    [NOT_FOUND, "records.provenance", { ref: id }],
    [UNACCEPTABLE, "findings.create", citing(`finding://${id}`)],
    [UNACCEPTABLE, "findings.create", citing("artifact://shared/draft.md@1")],
    [UNACCEPTABLE, "findings.create", citing(`message://${mail}`)],
    [NOT_FOUND, "messages.send", { replyTo: mail, type: "progress", content: "Example" }],
    [NOT_OWNER, "state.set", { key: "locked", value: 2, expectedVersion: 1 }],
    [NOT_OWNER, "state.delete", { key: "locked", expectedVersion: 1 }],
    [NOT_PERMITTED, "state.set", { key: "sealed", scope, value: 2, expectedVersion: 1 }],
    [NOT_PERMITTED, "topics.unsubscribe", { name: NAME, agent: "ann" }],
    [NOT_PERMITTED, "webhooks.put", { name: "wakes", url: HOOK, agent: "ann" }],
    [NOT_PERMITTED, "schedules.create", { name: "fresh", agent: "ann", every: "1d" }],
    [NOT_PERMITTED, "tasks.create", { title: "Example", parent: scene.task, role: "peer" }],
    [NOT_PERMITTED, "rooms.create", { purpose: "Example", members: ["cat"], task: scene.task }],
    ["403 not_eligible", "claims.create", { task: scene.task, takeOver: true }],
  ].map(([verdict, name, input]) => ({
    name,
    input,
    verdict,
    label: `${name} ${JSON.stringify(input)}`,
  }));
}

describe.each([
  ["HTTP", "member"],
  ["HTTP", "attempt"],
  ["the tenant's socket", "member"],
])("by %s, with its %s token, a peer", (way, kind) => {
  test("is refused what is ann's, and is shown nothing of it by what it may call (G10)", async () => {
    const scene = await newScene();
    const gateway = GATEWAYS[way];
    const isCarried = ({ name }) => takes(name, kind) && gateway.carries(name);
    const all = await examplesFor(scene);
    const [examples, more] = [all, await reaches(scene)].map((some) => some.filter(isCarried));
    const peer = await colleague(scene, "peer");
    const { token } = peer[kind];
    // The world notes that a member has an object at its first use, though that be refused.
    await peer.member.memory.list();
    const judging = { ...gateway, verdict: (_, name, one) => one.verdict ?? verdictOf(name, kind) };
    const refused = await sweep(scene, judging, { token }, [...examples, ...more], PRIVATE);

    const changes = await watch(scene);
    const open = [...(way === "HTTP" ? variantsOf(all).filter(isCarried) : []), ...examples];
    const shown = [];
    for (const example of open.filter(({ name }) => verdictOf(name, kind) === ALLOWED)) {
      const [{ text }] = await gateway.send(scene, [{ ...example, token }]);
      if (text.includes(PRIVATE)) shown.push(`${example.name} showed what is private`);
    }
    const isAnns = (place) => place.startsWith("agent ann") || place.includes(scene.room.id);
    const touched = (await changes()).changed.filter(isAnns);
    // That an attempt found nothing is a read receipt, which G1 lets a refusal keep.
    const faults = refused.filter((fault) => kind !== "attempt" || !/^changed .*uses$/.test(fault));
    expect([...faults, ...shown, ...touched]).toEqual([]);
  }, 300_000);
});
