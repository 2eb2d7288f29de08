import { take } from "./work.ts";

/** State, files, findings and private space. */
export async function know({ admin, lead, ada, bob, vera }) {
  await ada.state.set({ key: "price", value: { euros: 9.5 }, kind: "decision" });
  const quote = await take(bob, (await lead.tasks.create({ title: "Quote", role: "worker" })).id);
  await quote.within.state.get({ key: "price" });
  await quote.call("submit", { summary: "Nine and a half." });
  await ada.state.set({ key: "price", value: { euros: 11 }, expectedVersion: 1 });
  await ada.state.set({ key: "ours", scope: "role", value: ["größe", null, true] });
  await ada.state.set({ key: "gone", value: 1 });
  await ada.state.delete({ key: "gone", expectedVersion: 1 });

  const everyByte = Uint8Array.from({ length: 256 }, (_, byte) => byte);
  await ada.artifacts.put({ path: "shared/bytes.bin", body: everyByte });
  await ada.artifacts.put({ path: "shared/notes.md", body: "Pelicans nest in spring.\n" });
  await ada.artifacts.put({ path: "shared/notes.md", body: "Pelicans nest in winter. 鹈鹕\n" });
  await admin.artifacts.put({ path: "system/style.md", body: "Be brief.\n" });

  const evidence = ["artifact://shared/notes.md#L1"];
  const propose = (who, statement, more) => who.findings.create({ statement, evidence, ...more });
  await vera.findings.verify({ id: (await propose(ada, "Pelicans nest here.")).id, evidence });
  await ada.findings.reject({ id: (await propose(ada, "Gulls do too.")).id, reason: "Withdrawn." });
  await propose(ada, "They nest in winter.", { subject: "season", answer: "winter" });
  await propose(bob, "They nest in spring.", { subject: "season", answer: "spring" });

  await ada.memory.set({ key: "style", value: { sentences: "short" } });
  await ada.trajectory.append({ steps: [{ content: "Read." }, { content: { wrote: 2 } }] });
  await ada.checkpoints.create({ summary: "Chapter 1 is done.", state: { next: 2 } });
  await ada.artifacts.put({ path: "scratch/outline.md", body: "1. Orders\n" });
}

/** Mail, a sleeper and rooms. Gives the room that stays open. */
export async function talk({ ada, bob, vera, sleeper }) {
  await bob.topics.subscribe({ name: "deploys" });
  await ada.messages.send({ to: "topic:deploys", type: "artifact", content: { build: 41 } });
  await bob.messages.send({ to: "ada", type: "progress", content: "Long. ".repeat(1000) });
  await bob.messages.send({ to: "ada", type: "question", content: "Which?", replyWithin: "1d" });
  const read = await ada.messages.send({ to: "bob", type: "progress", content: "Read already." });
  await bob.messages.ack({ id: read.id });
  await sleeper.me.sleep({ until: "30d", tasks: false, events: { types: ["world.stopped"] } });

  const terms = { members: ["vera"], lifetime: "1d", keepTranscript: true };
  const closed = await ada.rooms.create({ purpose: "Choose the queue", ...terms });
  const { seq } = await ada.rooms.say({ id: closed.id, content: "Cheaper.", propose: "Use SQS." });
  await vera.rooms.say({ id: closed.id, content: "Agreed.", agree: seq });
  const open = await ada.rooms.create({ purpose: "Choose the cache", ...terms });
  await ada.rooms.say({ id: open.id, content: "Memory is enough.", propose: "No cache." });
  await vera.rooms.say({ id: open.id, content: "Let me measure." });
  return open.id;
}
