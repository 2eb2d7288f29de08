import { runInDurableObject } from "cloudflare:test";
import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { claim, codeOf, fetchService, newWorld, range, skip, URL } from "../harness.ts";
import { create, openSocket, outcomesOf, UPGRADE, waitingClaim, watchCommits } from "./frames.ts";

const read = { operation: "worlds.get" };
const numbered = (calls) => calls.map((call, id) => ({ id, ...call }));

test("a frame's calls share a commit and a frame, and each is answered by itself", async () => {
  const [world, other] = [await newWorld(), await newWorld()];
  const { token } = await world.agent("a");
  const socket = await openSocket(world);
  const commits = await watchCommits(world);
  const good = await socket.ask(create("x"), { operation: "claims.create", token }, read);
  expect(outcomesOf(good)).toEqual([201, 200, 200]);
  expect(good[1].output.task.id).toBe(good[0].output.id);
  expect(socket.frames).toHaveLength(1);
  expect(commits()).toEqual([3]);

  const cases = [
    [create("y", { token: undefined }), "token_missing"],
    [create("y", { token: "sw_forged" }), "token_invalid"],
    [create("y", { token: other.tenant.key }), "misdirected"],
    [{ operation: "claims.create" }, "wrong_caller"],
    [{ operation: "constructor" }, "no_such_route"],
    [{ operation: "worlds.list" }, "misdirected"],
    [{ operation: "artifacts.get" }, "misdirected"],
    [{ operation: "calls.batch" }, "misdirected"],
    [create("\ud800"), "invalid_input"],
    [create("y", { input: [] }), "invalid_input"],
    [create("y", { colour: "red" }), "invalid_input"],
    [create("y", { attempt: "a_missing", token }), "not_found"],
    [{ operation: "memory.set", input: { key: "k", value: 1 }, token }, 200],
    [create("z"), 201],
  ];
  const answers = await socket.ask(...cases.map(([call]) => call));
  expect(outcomesOf(answers)).toEqual(cases.map(([, outcome]) => outcome));
  expect(new Set(answers.map(({ requestId }) => requestId)).size).toBe(cases.length);
});

test("a key is one key on a socket and by HTTP (G2)", async () => {
  const world = await newWorld();
  const keyed = (title) => create(title, { idempotencyKey: "k" });
  const [first, second, changed] = await (await openSocket(world)).ask(
    keyed("x"),
    keyed("x"),
    keyed("y"),
  );
  expect(second.output).toEqual(first.output);
  expect(changed.problem.code).toBe("idempotency_mismatch");
  expect(await world.admin.tasks.create({ title: "x" }, { idempotencyKey: "k" })).toEqual(
    first.output,
  );
});

test("revocation, expiry, scope and rate limits hold on an open socket", async () => {
  const world = await newWorld();
  const { token } = await world.agent("a");
  const brief = await world.admin.keys.create({ readOnly: true, expires: "1h" });
  // Opened with the tenant's key, so that it outlasts the agent.
  const socket = await openSocket(world);
  const calls = [
    { ...read, token },
    { ...read, token: brief.key },
    create("x", { token: brief.key }),
  ];
  expect(outcomesOf(await socket.ask(...calls))).toEqual([200, 200, "out_of_scope"]);

  const waiting = socket.send(waitingClaim({ token }));
  await world.waiting(1);
  await world.admin.agents.revoke({ agent: "a" });
  expect(outcomesOf(await socket.answersTo(waiting))).toEqual(["token_revoked"]);
  skip("2h");
  expect(outcomesOf(await socket.ask(...calls.slice(0, 2)))).toEqual([
    "token_revoked",
    "token_expired",
  ]);
  expect((await world.http("GET", "/socket", { token, headers: UPGRADE })).status).toBe(401);

  await world.admin.worlds.setQuotas({ name: "main", requestsPerMinute: 2 });
  const own = { ...read, token: world.tenant.key };
  expect(outcomesOf(await socket.ask(own, own, own))).toEqual([200, 200, "rate_limited"]);
});

test("a token may be offered as a subprotocol, from an origin that the tenant has named", async () => {
  const world = await newWorld();
  const offer = {
    ...UPGRADE,
    "sec-websocket-protocol": `sharedworld.calls, bearer.${world.tenant.key}`,
  };
  const open = (more) =>
    fetchService(`${URL}/v1/worlds/main/socket`, { headers: { ...offer, ...more } });
  expect((await open()).headers.get("sec-websocket-protocol")).toBe("sharedworld.calls");
  const origin = "https://app.example.com";
  expect((await open({ origin })).status).toBe(403);
  await world.admin.origins.set({ origins: [origin] });
  expect((await open({ origin })).status).toBe(101);
  expect((await world.http("GET", "/socket")).status).toBe(400);
});

test("a cancelled call, and those of a closed socket, are handed no task", async () => {
  const world = await newWorld();
  const { token } = await world.agent("a");
  const socket = await openSocket(world, token);
  const [first, second] = socket.send(waitingClaim(), waitingClaim());
  await world.waiting(2);
  socket.webSocket.send(JSON.stringify({ cancel: [first, first, 99] }));
  socket.send(waitingClaim({ id: second }));
  expect(outcomesOf(await socket.answersTo([first, second]))).toEqual([
    "unavailable",
    "invalid_input",
  ]);
  socket.webSocket.close();
  await world.waiting(0);
  const { id } = await world.admin.tasks.create({ title: "x" });
  expect(await world.stateOf(id)).toBe("ready");
});

test("a frame may be as large as the limits say, and one past them closes its socket", async () => {
  const world = await newWorld();
  const socket = await openSocket(world);
  const reads = (count) => range(count).map(() => read);
  socket.webSocket.send('{"calls":[]}'.padEnd(limits.frameBytes));
  expect(new Set(outcomesOf(await socket.ask(...reads(limits.callsPerFrame))))).toEqual(
    new Set([200]),
  );

  for (const [frame, code] of [
    [JSON.stringify({ calls: reads(limits.callsPerFrame + 1) }), 4413],
    ['{"calls":[]}'.padEnd(limits.frameBytes + 1), 4413],
    [JSON.stringify({ calls: ["語".repeat(limits.frameBytes / 2)] }), 4413],
    ["{", 4400],
    ['{"call":[]}', 4400],
    [new Uint8Array(1), 4400],
  ]) {
    const doomed = await openSocket(world);
    doomed.webSocket.send(frame);
    expect((await doomed.closed).code).toBe(code);
  }
});

test("answers are split into frames that fit", async () => {
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "x", input: "x".repeat(60_000) });
  const socket = await openSocket(world);
  await socket.ask(...range(20).map(() => ({ operation: "tasks.get", input: { id } })));
  expect(socket.frames.flatMap(({ answers }) => answers?.length ?? [])).toEqual([16, 4]);
});

test("a socket has room for so many calls in flight", async () => {
  const world = await newWorld();
  const socket = await openSocket(world);
  const frames = limits.callsPerSocket / limits.callsPerFrame;
  const missing = { operation: "tasks.get", input: { id: "t_missing" } };
  const resume = await runInDurableObject(world.stub, ({ host }) => {
    const { promise, resolve } = Promise.withResolvers();
    void host.whilePaused(() => promise);
    return resolve;
  });
  const held = range(frames).flatMap(() =>
    socket.send(...range(limits.callsPerFrame).map(() => missing)),
  );
  expect(outcomesOf(await socket.ask(read))).toEqual(["too_busy"]);
  await runInDurableObject(world.stub, () => resume());
  expect(outcomesOf(await socket.answersTo(held.slice(-1)))).toEqual(["not_found"]);
  expect(outcomesOf(await socket.ask(read))).toEqual([200]);
});

test("a world has room for so many sockets, and those past their life give way", async () => {
  const world = await newWorld();
  const first = await openSocket(world);
  await runInDurableObject(world.stub, (_, state) => {
    const attachment = state.getWebSockets("calls")[0].deserializeAttachment();
    const standIn = {
      readyState: WebSocket.OPEN,
      deserializeAttachment: () => attachment,
      close() {},
    };
    const real = state.getWebSockets.bind(state);
    const others = range(limits.callSocketsPerWorld - 2).map(() => standIn);
    state.getWebSockets = (tag) => (tag === "calls" ? [...real(tag), ...others] : real(tag));
  });
  // A socket that nothing refers to may be collected, and would make room.
  const replies = [];
  const open = async (path) => {
    replies.push(await world.http("GET", path, { headers: UPGRADE }));
    return replies.at(-1).status;
  };
  expect([await open("/socket"), await open("/socket"), await open("/events")]).toEqual([
    101, 429, 101,
  ]);
  skip("1d");
  expect(await open("/socket")).toBe(101);
  expect((await first.closed).code).toBe(1000);
  expect(replies).toHaveLength(4);
});

test("a batch commits together, and its request's key covers every call (G2)", async () => {
  const world = await newWorld();
  const { token } = await world.agent("a");
  const calls = numbered([
    create("x"),
    create(""),
    { operation: "claims.create", token },
    waitingClaim({ token }),
    create("x"),
  ]);
  const commits = await watchCommits(world);
  const send = async () =>
    (await world.admin.calls.batch({ calls }, { idempotencyKey: "k" })).answers;
  const answers = await send();
  expect(outcomesOf(answers)).toEqual([201, "invalid_input", 200, "misdirected", 201]);
  expect(commits()).toEqual([3]);
  expect(answers[4].output.id).not.toBe(answers[0].output.id);
  expect((await send()).map(({ output }) => output)).toEqual(answers.map(({ output }) => output));
});

test("JSON that parsing would change spoils only its own call", async () => {
  const world = await newWorld();
  const call = (id, input) => `{"id":${id},"operation":"tasks.create","input":${input}}`;
  const deep = `{"title":"x","input":${"[".repeat(100)}${"]".repeat(100)}}`;
  const calls = [
    call(0, deep),
    call(1, '{"title":"x","title":"y"}'),
    "7",
    call(3, '{"title":"x"}'),
  ];
  const reply = await world.http("POST", "/batch", { body: `{"calls":[${calls}]}` });
  expect((await reply.json()).answers).toMatchObject([
    { status: 413 },
    { problem: { errors: [{ field: "title" }] } },
    { id: null, status: 400 },
    { status: 201 },
  ]);
});

test("a batch is refused whole for its size or its token, and reads give way in a long reply", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const many = (count, call) => ({ calls: numbered(range(count).map(() => call)) });
  expect(await codeOf(agent.calls.batch(many(limits.callsPerFrame + 1, read)))).toBe("too_large");

  const { id } = await world.admin.tasks.create({ title: "x" });
  await (await claim(agent)).submit({ output: "x".repeat(100_000) });
  const { calls } = many(limits.callsPerFrame - 1, { operation: "tasks.get", input: { id } });
  const { answers } = await agent.calls.batch({
    calls: [...calls, create("y", { id: "last", token: world.tenant.key })],
  });
  expect([...new Set(outcomesOf(answers))]).toEqual([200, "too_large", 201]);

  await world.admin.agents.revoke({ agent: "a" });
  expect(await codeOf(agent.calls.batch(many(1, read)))).toBe("token_revoked");
});

test("a frame's pages are read a few to a commit, in their order among its writes", async () => {
  const world = await newWorld();
  const socket = await openSocket(world);
  const commits = () => runInDurableObject(world.stub, ({ host }) => host.commits);
  const lists = range(3 * limits.pagesPerCommit).map(() => ({ operation: "tasks.list" }));
  const before = await commits();
  const answers = await socket.ask(...lists, create("x"), lists[0]);

  expect((await commits()) - before).toBeGreaterThanOrEqual(4);
  const counts = answers.flatMap(({ output }) => output.items?.length ?? []);
  expect(counts).toEqual([...lists.map(() => 0), 1]);
});

test("one caller cannot take every socket, and a revoked one's is closed", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const socket = await openSocket(world, agent.token);
  await runInDurableObject(world.stub, (_, state) => {
    const real = state.getWebSockets.bind(state);
    const [own] = real(agent.id);
    state.getWebSockets = (tag) =>
      tag === agent.id ? range(limits.callSocketsPerCaller).map(() => own) : real(tag);
  });
  const open = async (token) =>
    (await world.http("GET", "/socket", { token, headers: UPGRADE })).status;
  expect([await open(agent.token), await open(world.tenant.key)]).toEqual([429, 101]);

  await world.admin.agents.revoke({ agent: "a" });
  expect(outcomesOf(await socket.ask({ operation: "me.get" }))).toEqual(["token_revoked"]);
  expect((await socket.closed).code).toBe(4401);
});
