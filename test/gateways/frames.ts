import { runInDurableObject } from "cloudflare:test";
import { expect } from "vitest";

export const UPGRADE = { upgrade: "websocket" };

/** Opens a socket for calls, whose calls have the opener's token unless they name another. */
export async function openSocket(world, token = world.tenant.key) {
  const { webSocket } = await world.http("GET", "/socket", { token, headers: UPGRADE });
  const frames = [];
  const closed = new Promise((resolve) => webSocket.addEventListener("close", resolve));
  webSocket.addEventListener("message", ({ data }) => void frames.push(JSON.parse(data)));
  webSocket.accept();
  const answers = () => frames.flatMap((frame) => frame.answers ?? []);
  let lastId = 0;

  function send(...calls) {
    const framed = calls.map((call) => ({ id: ++lastId, token, ...call }));
    webSocket.send(JSON.stringify({ calls: framed }));
    return framed.map(({ id }) => id);
  }

  async function answersTo(ids) {
    const found = () => ids.map((id) => answers().find((answer) => answer.id === id));
    await expect.poll(found, { interval: 5 }).not.toContain(undefined);
    return found();
  }

  return {
    webSocket,
    frames,
    closed,
    send,
    answersTo,
    ask: (...calls) => answersTo(send(...calls)),
    stirs: () => frames.filter(({ type }) => type === "stir").length,
  };
}

export const create = (title, more) => ({ operation: "tasks.create", input: { title }, ...more });
export const waitingClaim = (more) => ({
  operation: "claims.create",
  input: { wait: "60s" },
  ...more,
});
export const outcomesOf = (answers) =>
  answers.map(({ status, problem }) => problem?.code ?? status);

/** Gives a way to read how many calls each commit from now on has begun with. */
export async function watchCommits(world) {
  const counts = new Map();
  await runInDurableObject(world.stub, ({ host }) => {
    const call = host.call.bind(host);
    host.call = (one) => {
      counts.set(host.commits, (counts.get(host.commits) ?? 0) + 1);
      return call(one);
    };
  });
  return () => [...counts.values()];
}
