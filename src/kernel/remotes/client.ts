import { LEGACY_REPLIES, REPLIES, type RemoteTask, type Sent } from "../../protocol/a2a/replies.ts";
import type { A2aMessage, A2aPart } from "../../protocol/a2a/wire.ts";
import { limits } from "../../protocol/limits.ts";
import type { Reach } from "../../protocol/records/remotes.ts";
import type { Outbound } from "../outbound.ts";
import { type Dialer, parseReply, RemoteFailure, requestJson } from "./requests.ts";
import type { Line } from "./stages.ts";

const METHODS = {
  SendMessage: { legacy: "message/send", verb: "POST", path: "/message:send" },
  GetTask: { legacy: "tasks/get", verb: "GET", path: "/tasks/{id}" },
  CancelTask: { legacy: "tasks/cancel", verb: "POST", path: "/tasks/{id}:cancel" },
  ListTasks: { legacy: undefined, verb: "GET", path: "/tasks" },
};

type Params = { id?: string } & Record<string, unknown>;

/**
 * The four calls that are made to a remote agent. The SDK's client is not used, as it turns
 * nonsense into plausible values and quotes whole replies in its errors.
 */
export class RemoteClient {
  readonly dialer: Dialer;
  readonly #card: Reach;
  readonly #isLegacy: boolean;

  constructor(outbound: Outbound, { card, ...line }: Line, signal: AbortSignal) {
    this.dialer = { ...line, outbound, signal, origin: new URL(card.url).origin };
    this.#card = card;
    this.#isLegacy = card.version === "0.3";
  }

  async send(message: A2aMessage, pushTo?: string): Promise<Sent> {
    const push = pushTo === undefined ? undefined : { url: pushTo };
    if (this.#isLegacy) {
      const configuration = { blocking: false, historyLength: 0, pushNotificationConfig: push };
      const older = {
        ...message,
        kind: "message",
        role: "user",
        parts: message.parts.map(legacyPart),
      };
      const reply = await this.#call("SendMessage", { message: older, configuration });
      return parseReply(LEGACY_REPLIES.sent, reply);
    }
    const configuration = {
      returnImmediately: true,
      historyLength: 0,
      taskPushNotificationConfig: push,
    };
    return parseReply(REPLIES.sent, await this.#call("SendMessage", { message, configuration }));
  }

  async get(id: string): Promise<RemoteTask> {
    const reply = await this.#call("GetTask", { id, historyLength: 0 });
    const task = parseReply((this.#isLegacy ? LEGACY_REPLIES : REPLIES).task, reply);
    if (task.id === id) return task;
    throw new RemoteFailure("spoiled", "It answered with another task than was asked for.");
  }

  async cancel(id: string): Promise<void> {
    await this.#call("CancelTask", { id });
  }

  /** The id of the task in a context, if it has one and can list them. */
  async find(contextId: string): Promise<string | undefined> {
    if (this.#isLegacy) return undefined;
    try {
      const reply = await this.#call("ListTasks", { contextId, pageSize: 1, historyLength: 0 });
      return parseReply(REPLIES.list, reply).tasks.find((one) => one.contextId === contextId)?.id;
    } catch (error) {
      if (error instanceof RemoteFailure && error.trouble === "spoiled") return undefined;
      throw error;
    }
  }

  async #call(name: keyof typeof METHODS, params: Params): Promise<unknown> {
    const { url, binding, version, tenant } = this.#card;
    const { legacy, verb, path } = METHODS[name];
    const headers = { "a2a-version": version, accept: "application/json" };
    const post = (to: string, body: object) => {
      const init = { method: "POST", headers: { ...headers, "content-type": "application/json" } };
      return requestJson(this.dialer, to, { ...init, body: JSON.stringify(body) }, limits.a2aBytes);
    };
    if (binding === "JSONRPC") {
      const method = this.#isLegacy ? legacy : name;
      const reply = await post(url, {
        jsonrpc: "2.0",
        id: 1,
        method,
        params: { ...params, tenant },
      });
      const { result } = Object(reply);
      if (result) return result;
      throw new RemoteFailure("spoiled", "It does not answer in JSON-RPC: there is no result.");
    }
    const { id = "", ...rest } = params;
    const base = url.replace(/\/$/, "") + (tenant ? `/${encodeURIComponent(tenant)}` : "");
    const route = base + path.replace("{id}", encodeURIComponent(id));
    if (verb === "POST") return post(route, rest);
    const query = new URLSearchParams(
      Object.entries(rest).map(([key, value]) => [key, `${value}`]),
    );
    return requestJson(this.dialer, `${route}?${query}`, { headers }, limits.a2aBytes);
  }
}

function legacyPart({ filename: name, mediaType: mimeType, ...part }: A2aPart): object {
  if ("text" in part) return { kind: "text", text: part.text };
  if ("raw" in part) return { kind: "file", file: { name, mimeType, bytes: part.raw } };
  if ("url" in part) return { kind: "file", file: { name, mimeType, uri: part.url } };
  // Data in 0.3 is always an object.
  const isObject = typeof part.data === "object" && !Array.isArray(part.data);
  return { kind: "data", data: isObject ? part.data : { value: part.data } };
}
