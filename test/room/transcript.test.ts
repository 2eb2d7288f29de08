import { evictDurableObject, runInDurableObject } from "cloudflare:test";
import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { alarmOf, claim, codeOf, queryIn, range, skip } from "../harness.ts";
import { connect, meeting } from "./meeting.ts";

const contents = ({ items }) => items.map(({ content }) => content);

test("all readers see one order, and catch up by cursor after an eviction (G14)", async () => {
  const { world, id, ann, bob, cat, say, read, stub } = await meeting();
  const socket = await connect(world, id, cat.token);
  const said = await Promise.all(range(12).map((n) => say(n % 2 ? ann : bob, `Point ${n}`)));
  const inOrder = said.sort((a, b) => a.seq - b.seq).map(({ content }) => content);
  expect(said.map(({ seq }) => seq)).toEqual(range(12).map((n) => n + 1));
  await socket.hears(inOrder);

  const first = await read(ann, { limit: 5 });
  await evictDurableObject(stub());
  await say(ann, "After");
  const rest = await read(ann, { cursor: first.cursor });
  expect([...contents(first), ...contents(rest)]).toEqual([...inOrder, "After"]);
  await socket.hears([...inOrder, "After"]);
  expect(contents(await read(bob, { latest: true, limit: 2 }))).toEqual([inOrder.at(-1), "After"]);
  await (await connect(world, id, bob.token, `?cursor=${first.cursor}`)).hears(contents(rest));
  expect(await codeOf(read(ann, { cursor: `${id}.99` }))).toBe("invalid_cursor");
});

test("entries that come twice or out of order are shown once, and in order", async () => {
  const { ann, read, stub } = await meeting();
  const entry = (number) => ({
    ...{ type: "entry", number, floor: null },
    message: { seq: number, content: `${number}`, from: { id: "m_x", name: "x" } },
  });
  await stub().receive(entry(2));
  expect(contents(await read(ann))).toEqual([]);
  for (const number of [1, 2, 1]) await stub().receive(entry(number));
  expect(contents(await read(ann))).toEqual(["1", "2"]);
});

test("G1: a page does not pass for the end while a message is still on its way to the room", async () => {
  const { world, ann, say, read, stub } = await meeting();
  await say(ann, "First");
  await read(ann);
  // As after a crash, when the delivery is made again only once its lease has run out.
  const [{ entries }] = await world.query("UPDATE rooms SET entries = entries + 1 RETURNING *");
  const early = await read(ann, { wait: "10ms" });
  expect([contents(early), early.hasMore]).toEqual([["First"], true]);

  const message = { seq: 2, content: "Second", from: { id: "m_x", name: "x" } };
  await stub().receive({ type: "entry", number: entries, floor: null, message });
  const rest = await read(ann, { cursor: early.cursor });
  expect([contents(rest), rest.hasMore]).toEqual([["Second"], false]);
});

test("a socket speaks, once for each key, and is told of a refusal", async () => {
  const { world, id, ann } = await meeting();
  const socket = await connect(world, id, ann.token);
  for (const key of ["1", "1", "2"]) socket.send({ type: "say", key, content: `Point ${key}` });
  socket.send({ type: "say", key: "3", contnet: "Oops" });
  await socket.hears(["Point 1", "Point 2"]);
  const answers = () =>
    socket.frames.flatMap(({ key, message, problem }) =>
      key ? (message?.seq ?? problem.code) : [],
    );
  await expect.poll(answers).toEqual([1, 1, 2, "invalid_input"]);
  socket.send("nonsense");
  await socket.closes(4400);
});

test("a socket is sent only so much in reply, since it may not be reading", async () => {
  const { world, id, ann, stub } = await meeting();
  const socket = await connect(world, id, ann.token);
  await runInDurableObject(stub(), (_, state) => {
    const [own] = state.getWebSockets();
    own.serializeAttachment({
      ...own.deserializeAttachment(),
      replied: limits.roomReplyChars - 5000,
    });
  });
  for (const _ of range(3)) socket.send({ type: "say", key: "1", content: "word ".repeat(600) });
  await socket.closes(1000);
  expect(socket.frames.filter(({ type }) => type === "said")).toHaveLength(2);
});

test("a reader that does not acknowledge is sent only so much", async () => {
  const { world, id, ann, bob, say, read } = await meeting({ maxMessages: 100 });
  const socket = await connect(world, id, bob.token);
  const most = limits.unacknowledgedMessages;
  await Promise.all(range(most + 3).map((n) => say(ann, `Point ${n}`)));
  await read(ann);
  await expect.poll(() => socket.heard().length).toBe(most);
  socket.send({ type: "ack", cursor: socket.frames.findLast(({ cursor }) => cursor).cursor });
  await expect.poll(() => socket.heard().length).toBe(most + 3);
});

test("presence follows signs of life, and not connections", async () => {
  const { world, id, ann, bob, cat, say, read } = await meeting();
  await say(ann, "Hello");
  await connect(world, id, bob.token);
  expect((await read(world.admin)).present).toEqual(["ann", "bob"]);
  skip("100s");
  expect((await read(cat)).present).toEqual(["cat"]);
});

test.each([
  ["removal", ({ world, id }) => world.admin.rooms.remove({ id, member: "bob" }), "not_found"],
  ["revocation", ({ world }) => world.admin.agents.revoke({ agent: "bob" }), "token_revoked"],
  ["rotation", ({ world }) => world.admin.agents.rotate({ agent: "bob" }), "token_revoked"],
])(
  "%s ends a member's socket and long poll before the next word (G10)",
  async (_, shutOut, code) => {
    const room = await meeting();
    const { world, id, ann, bob, cat, say, read, stub } = room;
    const [gone, staying] = [
      await connect(world, id, bob.token),
      await connect(world, id, cat.token),
    ];
    const polling = codeOf(read(bob, { wait: "30s" }));
    await expect.poll(() => runInDurableObject(stub(), ({ host }) => host.waiting)).toBe(1);
    await shutOut(room);
    await say(ann, "A secret");
    await gone.closes(4401);
    await staying.hears(["A secret"]);
    expect([gone.heard(), await polling, await codeOf(read(bob))]).toEqual([
      [],
      "token_revoked",
      code,
    ]);
  },
);

test("a wait that began in an attempt hears nothing once that has ended (G3)", async () => {
  const { world, ann, bob, say, read, stub } = await meeting();
  await world.admin.tasks.create({ title: "Listen" });
  const { client, submit } = await claim(bob);
  const polling = codeOf(read(client, { wait: "30s" }));
  await expect.poll(() => runInDurableObject(stub(), ({ host }) => host.waiting)).toBe(1);
  await submit();
  await say(ann, "A secret");
  expect(await polling).toBe("attempt_ended");
});

test("a revoked tenant key's socket closes, and a ticket opens one", async () => {
  const { world, id, ann, say } = await meeting();
  const spare = await world.admin.keys.create({});
  const socket = await connect(world, id, spare.key);
  await world.admin.keys.revoke({ id: spare.id });
  await socket.closes(4401);
  const { ticket } = await ann.tickets.create();
  await say(ann, "Hello");
  await (await connect(world, id, "none", `?ticket=${ticket}`)).hears(["Hello"]);
});

test("only members reach a room, and its words are in no brief, search or event (G10)", async () => {
  const { world, id, ann, bob, dan, say, read } = await meeting();
  await say(ann, "Marigold, @bob");
  const calls = [
    read(dan),
    say(dan, "Hi"),
    dan.rooms.get({ id }),
    dan.rooms.add({ id, member: "dan" }),
  ];
  expect(await Promise.all(calls.map(codeOf))).toEqual(Array(4).fill("not_found"));
  expect((await dan.rooms.list()).items).toEqual([]);
  const { token, client } = await claim(bob, { kinds: ["question"] });
  const upgrade = { token, headers: { upgrade: "websocket" } };
  expect((await world.http("GET", `/rooms/${id}/messages`, upgrade)).status).toBe(403);
  const told = [
    await client.brief.get(),
    await ann.records.search({ query: "Marigold" }),
    await world.events(),
  ];
  expect(JSON.stringify(told)).not.toContain("Marigold");

  await world.admin.rooms.add({ id, member: "dan" });
  expect(contents(await read(dan))).toEqual(["Marigold, @bob"]);
});

test.each([false, true])(
  "closing erases the words, unless keepTranscript: %s",
  async (keepTranscript) => {
    const { world, id, ann, bob, dan, say, read, room, stub } = await meeting({
      keepTranscript,
      decidedBy: "majority",
    });
    const socket = await connect(world, id, bob.token);
    await say(ann, `Marigold, and the key ghp_${"a1".repeat(18)}`, { propose: "Yellow" });
    await (await claim(bob, { kinds: ["question"], brief: true })).submit({
      summary: "Marigold it is",
      output: { agree: 1 },
    });
    await socket.closes(1000);
    expect(socket.heard()).toEqual([expect.not.stringContaining("ghp_"), "Marigold it is"]);
    expect(await read(ann)).toMatchObject({ items: [], state: "closed" });
    await expect.poll(() => queryIn(stub(), "SELECT * FROM entries")).toEqual([]);
    await world.settle();
    expect([await alarmOf(stub()), await alarmOf(world.stub)]).toEqual([null, null]);
    expect(JSON.stringify(await world.dump()).includes("Marigold")).toBe(keepTranscript);
    if (!keepTranscript) return;

    const path = (await room()).outcome.transcript.replace(/^artifact:\/\/|@1$/g, "");
    const lines = (await (await bob.artifacts.get({ path })).text()).trim().split("\n");
    expect(lines.map((line) => JSON.parse(line).from.name)).toEqual(["ann", "bob"]);
    expect(await codeOf(dan.artifacts.get({ path }))).toBe("not_found");
  },
);
