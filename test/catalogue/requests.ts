import { catalogue } from "../../src/protocol/catalogue.ts";
import { hasJsonBody, pathFields } from "../../src/protocol/operation.ts";
import { fetchService, URL } from "../harness.ts";

const encoded = (value) => String(value).split("/").map(encodeURIComponent).join("/");

/** Sends a call by its own route, with none of the client's checks, and gives the response. */
export function request({ name, input, bytes, token, world = "main", headers, query, signal }) {
  const operation = catalogue[name];
  const inPath = pathFields(operation);
  const rest = Object.fromEntries(Object.entries(input).filter(([one]) => !inPath.includes(one)));
  const path = operation.path.replace(/\{(\w+)\}/g, (_, one) => encoded({ ...input, world }[one]));
  const isJson = hasJsonBody(operation);
  const search = String(new URLSearchParams({ ...(isJson ? {} : rest), ...query }));
  return fetchService(URL + path + (search && `?${search}`), {
    method: operation.method,
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
    body: isJson ? JSON.stringify(rest) : bytes,
    signal,
  });
}
