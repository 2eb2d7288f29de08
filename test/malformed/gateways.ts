import { catalogue } from "../../src/protocol/catalogue.ts";
import { hasJsonBody, pathFields } from "../../src/protocol/operation.ts";
import { fetchService, URL } from "../harness.ts";
import { jsonOf } from "./damage.ts";

// Each way in gives an outcome: its `status`, and the `refusal` if it is one, with a `detail`.

const textOf = (value) => (value?.constructor === Object ? jsonOf(value) : String(value ?? ""));
const encoded = (value) => encodeURIComponent(textOf(value).toWellFormed());

export const withoutWait = ({ wait: _, ...input }) => input;

/** The parts of a call's own request, for a test to spoil. Unlike a client, it takes any input. */
export function requestFor({ name, input, bytes, token }) {
  const operation = catalogue[name];
  const inPath = pathFields(operation);
  const rest = Object.entries(input).filter(([field]) => !inPath.includes(field));
  const fill = (_, field) => encoded({ ...input, world: "main" }[field]).replaceAll("%2F", "/");
  const isJson = hasJsonBody(operation);
  const query = rest.filter(([, value]) => !isJson && value !== undefined);
  return {
    method: operation.method,
    path: operation.path.replace(/\{(\w+)\}/g, fill),
    query: query.map((pair) => pair.map(encoded).join("=")).join("&"),
    headers: { authorization: `Bearer ${token}` },
    body: isJson ? jsonOf(Object.fromEntries(rest)) : bytes,
  };
}

export function post(path, token, body, headers) {
  const accept = "application/json, text/event-stream";
  const own = { authorization: `Bearer ${token}`, "content-type": "application/json", accept };
  return { method: "POST", path, body, headers: { ...own, ...headers } };
}

async function exchange({ path, query, ...init }) {
  const response = await fetchService(URL + path + (query ? `?${query}` : ""), init);
  const text = new TextDecoder().decode(await response.arrayBuffer());
  return { status: response.status, text };
}

export async function byHttp(request) {
  const { status, text } = await exchange(request);
  return status < 400 ? { status, text } : { status, refusal: JSON.parse(text) };
}

const answered = ({ status, problem }) => ({ status, refusal: problem });

export const frameOf = ({ name, input, token }) =>
  jsonOf({ calls: [{ id: 1, operation: name, input, token }] });

export async function inBatch(token, frame) {
  const outcome = await byHttp(post("/v1/worlds/main/batch", token, frame));
  const [answer] = outcome.refusal ? [] : JSON.parse(outcome.text).answers;
  return answer ? answered(answer) : outcome;
}

/** A socket of its own for each frame, since a bad one closes it. */
export async function bySocket(token, frame) {
  const headers = { authorization: `Bearer ${token}`, upgrade: "websocket" };
  const response = await fetchService(`${URL}/v1/worlds/main/socket`, { headers });
  const { webSocket, status } = response;
  if (!webSocket) return { status, refusal: await response.json() };
  const heard = new Promise((resolve) => webSocket.addEventListener("message", resolve));
  webSocket.accept();
  webSocket.send(frame);
  const { answers, problem } = JSON.parse((await heard).data);
  webSocket.close();
  return answered(answers?.[0] ?? { status: problem.status, problem });
}

export async function asTool(request) {
  const outcome = await byHttp(request);
  const { isError, text } = outcome.refusal ? {} : JSON.parse(outcome.text);
  return isError ? { ...outcome, refusal: { detail: text } } : outcome;
}

export const rpcOf = (method, params) => jsonOf({ jsonrpc: "2.0", id: 1, method, params });

const INTERNAL_ERROR = -32603;

/** MCP and A2A have errors of their own, most of which come with the status 200. */
export async function byRpc(request) {
  const { status, text } = await exchange(request);
  const body = JSON.parse(/(?:^|\n)data: ([^\n]*)/.exec(text)?.[1] ?? (text || "{}"));
  const { error, result } = body;
  if (result?.isError) return { status, refusal: { detail: result.content[0].text } };
  if (!error) return status < 400 ? { status } : { status, refusal: body };
  const refusal = { detail: error.message, error };
  return { status: error.code === INTERNAL_ERROR ? 500 : status, refusal };
}
