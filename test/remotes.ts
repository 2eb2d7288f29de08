import { expect, onTestFinished, vi } from "vitest";
import { fetchService, newWorld, URL as SERVICE, skip } from "./harness.ts";

export const OUTSIDE = "https://agents.example.com";
export const CREDENTIAL = "a-credential-for-tests";

export const cardAt = (url, more = {}) => ({
  name: "Outsider",
  supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  ...more,
});

/** A remote task in wire form. A text stands for a status message. */
export const remoteTask = (state, { text, ...more } = {}) => ({
  id: "r1",
  contextId: "c1",
  status: {
    state: `TASK_STATE_${state}`,
    message: text && { messageId: text, role: "ROLE_AGENT", parts: [{ text }] },
  },
  ...more,
});

export const working = remoteTask("WORKING");
export const done = (...parts) =>
  remoteTask("COMPLETED", { artifacts: [{ artifactId: "a", parts }] });
export const BUSY = {
  SendMessage: { task: working },
  GetTask: working,
  CancelTask: remoteTask("CANCELED"),
};

/** Sends what goes out to `answer`, or to the service itself if it gives nothing. Nothing leaves the test. */
export function routeOutbound(answer = () => {}) {
  vi.spyOn(globalThis, "fetch").mockImplementation((url, { signal, ...init }) => {
    const answering = async () =>
      (await answer(new Request(url, init))) ??
      (url.startsWith(SERVICE) ? fetchService(url, init) : new Response(null, { status: 404 }));
    return new Promise((resolve, reject) => {
      signal?.addEventListener("abort", () => reject(signal.reason));
      answering().then(resolve, reject);
    });
  });
}

/** Registers a remote agent for one test, after which it would call the next one's mock. */
export async function register(world, fields) {
  onTestFinished(async () => {
    const { items } = await world.admin.remotes.list();
    for (const { name } of items) await world.admin.remotes.delete({ name });
    await world.settle();
  });
  return world.admin.remotes.put({ name: "far", role: "outside", ...fields });
}

/** Waits for a value, while the clock runs fast. */
export const until = (worlds, read, step = "500ms") =>
  expect.poll(
    async () => {
      for (const world of [worlds].flat()) await world.settle();
      const value = await read();
      skip(step);
      return value;
    },
    { timeout: 30_000, interval: 10 },
  );

/** A world whose remote agent `far` answers each JSON-RPC method by the script, with a result or a Response. */
export async function scripted(script, { charter, card, other, ...fields } = {}) {
  const calls = [];
  routeOutbound(async (request) => {
    if (request.url === `${OUTSIDE}/.well-known/agent-card.json`)
      return Response.json(cardAt(`${OUTSIDE}/rpc`, card));
    if (request.url !== `${OUTSIDE}/rpc`) return other?.(request);
    const { method, params } = await request.json();
    calls.push({ method, params, headers: Object.fromEntries(request.headers) });
    const answer = script[method] ?? { error: { code: -32601, message: "No such method." } };
    const result = typeof answer === "function" ? await answer(params) : answer;
    if (result instanceof Response) return result;
    return Response.json({ jsonrpc: "2.0", id: 1, ...(result.error ? result : { result }) });
  });
  const world = await newWorld(charter);
  const far = await register(world, { url: OUTSIDE, credential: CREDENTIAL, ...fields });
  return {
    world,
    far,
    made: (name) => calls.filter(({ method }) => method === name),
    give: async (more) =>
      (await world.admin.tasks.create({ title: "Count them", role: "outside", ...more })).id,
    until: (read, step) => until(world, read, step),
    reaches: (id, state, step) => until(world, () => world.stateOf(id), step).toBe(state),
  };
}
