import { AgentCard, SendMessageRequest, StreamResponse, Task } from "@a2a-js/sdk";
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import { fetchService, newWorld } from "./harness.ts";

export const SKILL = { id: "help", name: "Help", description: "Helps.", role: "worker" };

/** A message in wire form. A text stands for one text part. */
export const messageOf = (parts, more = {}) => ({
  messageId: crypto.randomUUID(),
  role: "ROLE_USER",
  parts: typeof parts === "string" ? [{ text: parts }] : parts,
  ...more,
});

/** A partner of the world, which speaks raw JSON-RPC. */
export async function newPartner(world, name = "acme", terms = {}) {
  const partner = await world.admin.partners.create({ name, ...terms });
  const headers = { authorization: `Bearer ${partner.token}`, "content-type": "application/json" };
  const http = (method, path, body, more = {}) =>
    fetchService(partner.url + path, {
      method,
      headers: Object.entries({ ...headers, "a2a-version": "1.0", ...more }).filter(
        ([, value]) => value !== undefined,
      ),
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
  const post = (method, params, more) =>
    http("POST", "", { jsonrpc: "2.0", id: 7, method, params }, more);
  const rpc = async (method, params, more) => (await post(method, params, more)).json();
  async function call(method, params, more) {
    const { result, error } = await rpc(method, params, more);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
  const sending = (parts, more, configuration) => ({
    message: messageOf(parts, more),
    configuration: { returnImmediately: true, ...configuration },
  });
  return {
    ...partner,
    ...{ http, post, rpc, call },
    get: (id, more) => call("GetTask", { id, ...more }),
    send: async (...message) => (await call("SendMessage", sending(...message))).task,
    /** The error that a message is refused with. */
    refused: async (...message) => (await rpc("SendMessage", sending(...message))).error,
    stream: async (method, params, more) => eventsIn(await post(method, params, more)),
  };
}

/** A world that publishes one skill, with a worker and a partner. */
export async function published(skill = {}, charter = {}) {
  const world = await newWorld({ skills: [{ ...SKILL, ...skill }], ...charter });
  return { world, worker: await world.agent("wendy"), partner: await newPartner(world) };
}

/** The results in an SSE reply, or its errors. */
export async function* eventsIn(response) {
  let pending = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const frames = (pending + text).split("\n\n");
    pending = frames.pop();
    for (const data of frames.flatMap((frame) => /^data: (.*)$/m.exec(frame)?.[1] ?? [])) {
      const event = JSON.parse(data);
      yield event.result ?? event;
    }
  }
}

export const BINDINGS = [
  ["JSONRPC", "1.0"],
  ["HTTP+JSON", "1.0"],
  ["JSONRPC", "0.3"],
];

/** The official client, held to one of the card's interfaces, taking and giving wire JSON. */
export async function officialClient(partner, binding, version) {
  const seen = new Set();
  function fetchImpl(url, init = {}) {
    const headers = new Headers(init.headers);
    headers.set("authorization", `Bearer ${partner.token}`);
    const isRpc = String(url) === partner.url;
    if (!String(url).endsWith(".json"))
      seen.add(`${isRpc ? "JSONRPC" : "HTTP+JSON"} ${headers.get("a2a-version") ?? "0.3"}`);
    return fetchService(url, { ...init, headers });
  }
  const options = { fetchImpl, legacyCompat: { enabled: true } };
  const card = AgentCard.toJSON(await new DefaultAgentCardResolver(options).resolve(partner.url));
  card.supportedInterfaces = card.supportedInterfaces.filter(
    (one) => one.protocolBinding === binding && one.protocolVersion === version,
  );
  const transports = [new JsonRpcTransportFactory(options), new RestTransportFactory(options)];
  const sdk = await new ClientFactory({ transports }).createFromAgentCard(AgentCard.fromJSON(card));
  const request = (message, configuration) =>
    SendMessageRequest.fromJSON({ message, configuration });
  async function* plain(events) {
    for await (const event of events) yield StreamResponse.toJSON(event);
  }
  return {
    sdk,
    seen,
    send: async (...sent) => Task.toJSON(await sdk.sendMessage(request(...sent))),
    stream: (message) => plain(sdk.sendMessageStream(request(message))),
    subscribe: (id) => plain(sdk.resubscribeTask({ tenant: "", id })),
    get: async (id) => Task.toJSON(await sdk.getTask({ tenant: "", id })),
    cancel: async (id) => Task.toJSON(await sdk.cancelTask({ tenant: "", id })),
  };
}

export const stateIn = (event) =>
  (event.task ?? event.statusUpdate ?? event).status?.state.replace("TASK_STATE_", "");

/** A line for each event of a stream. */
export const gist = (event) =>
  event.artifactUpdate
    ? `artifact ${event.artifactUpdate.artifact.name}`
    : [stateIn(event), (event.task ?? event.statusUpdate).status.message?.parts[0].text]
        .filter(Boolean)
        .join(": ");
