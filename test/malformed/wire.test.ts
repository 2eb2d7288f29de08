import * as fc from "fast-check";
import { expect, test } from "vitest";
import { catalogue } from "../../src/protocol/catalogue.ts";
import { limits } from "../../src/protocol/limits.ts";
import { hasJsonBody } from "../../src/protocol/operation.ts";
import { messageOf } from "../a2a.ts";
import { NAME } from "../catalogue/scene.ts";
import { range } from "../harness.ts";
import {
  byHttp,
  byRpc,
  bySocket,
  frameOf,
  post,
  requestFor,
  rpcOf,
  withoutWait,
} from "./gateways.ts";
import { newTrial, RUNS, SEED } from "./trial.ts";

const bytesOf = (...parts) =>
  new Blob(parts.map((part) => (Array.isArray(part) ? Uint8Array.from(part) : part)));
const withField = (body, text) => `{${text}${body === "{}" ? "" : ","}${body.slice(1)}`;
const NOT_UTF8 = [[0xff], [0xc0, 0x80], [0xed, 0xa0, 0x80], [0xe6, 0x95]];

/** Ways to make a JSON object into something that is none, or is too deep. */
const brokenText = fc.oneof(
  fc.nat().map((at) => (body) => body.slice(0, 1 + (at % (body.length - 1)))),
  fc.constantFrom("}", ",", "{}", "\0").map((more) => (body) => body + more),
  fc
    .constantFrom('"a":NaN', "'a':1", '"a":01', '"a":"\n"', '"a":"\\x"')
    .map((text) => (body) => withField(body, text)),
  fc.constantFrom("[", '{"a":').map((open) => () => open.repeat(100_000)),
);
const brokenBytes = fc.oneof(
  brokenText,
  fc.constantFrom(...NOT_UTF8).map((bytes) => (body) => {
    const [before, after] = withField(body, '"a":"\0"').split("\0");
    return bytesOf(before, bytes, after);
  }),
);
const notAnInput = fc.oneof(
  fc
    .constantFrom("null", "1", '"a"', "[]", `${"[".repeat(50_000)}${"]".repeat(50_000)}`)
    .map((text) => () => text),
  fc
    .constantFrom('"a":1,"a":2', '"__proto__":{"a":1}', '"a":9007199254740993')
    .map((text) => (body) => withField(body, text)),
);

const BAD_ESCAPES = ["%", "%zz", "%ff", "%c0%80", "%ed%a0%80"];
const HEADERS =
  `Idempotency-Key Attempt Range If-Range If-Match If-None-Match Content-Type Content-Encoding
  Accept Origin Last-Event-ID traceparent tracestate A2A-Version Mcp-Protocol-Version webhook-id`.split(
    /\s+/,
  );
const HEADER_VALUES = [
  ...["", "*", "0", "-1", '"', '"0"', 'W/"1", "2"', "__proto__", "%", "a,b", "gzip", "null"],
  ...[
    "bytes=",
    "bytes=-0",
    "bytes=5-1",
    "bytes=0-1,3-4",
    `bytes=${"9".repeat(400)}-`,
    `bytes=-${"9".repeat(400)}`,
  ],
  ...[limits.nameChars, limits.idempotencyKeyChars, 16_000].map((most) => "a".repeat(most + 1)),
];

/** Each gives a request that is spoilt, and `mustRefuse` if nothing else will do. */
const inBody = (ways) =>
  ways.map((spoil) => (request) => ({ ...request, body: spoil(request.body), mustRefuse: true }));
const inHeader = fc
  .tuple(fc.constantFrom(...HEADERS), fc.constantFrom(...HEADER_VALUES))
  .map(([name, value]) => (request) => ({
    ...request,
    headers: { ...request.headers, [name.toLowerCase()]: value },
  }));
const inPath = fc
  .tuple(fc.nat(), fc.constantFrom(...BAD_ESCAPES))
  .map(([at, text]) => (request) => {
    const parts = request.path.split("/");
    const index = 1 + (at % (parts.length - 1));
    return { ...request, path: parts.with(index, parts[index] + text).join("/"), mustRefuse: true };
  });
const inQuery = fc
  .constantFrom(
    ...BAD_ESCAPES.map((text) => `cursor=${text}`),
    "__proto__=1",
    "=",
    "limit=1&limit=2",
    "a".repeat(16_000),
  )
  .map((text) => (request) => ({
    ...request,
    query: `${request.query}&${text}`,
    mustRefuse: true,
  }));

/** The ways in that are no operation, each with a request that it takes. */
async function otherRequests({ admin, tokens, partner }) {
  const { url } = await admin.triggers.put({ name: "open", plan: NAME, signature: "none" });
  const a2a = (path, body) =>
    post(new URL(partner.url).pathname + path, partner.token, body, { "a2a-version": "1.0" });
  const sending = { message: messageOf("Hello"), configuration: { returnImmediately: true } };
  return [
    [
      "A trigger",
      byHttp,
      post(new URL(url).pathname, "", '{"b":1}', { "idempotency-key": "1" }),
      "requestBytes",
    ],
    ["MCP", byRpc, post("/mcp", tokens.member, rpcOf("tools/list", {})), "requestBytes"],
    ["A2A by JSON-RPC", byRpc, a2a("", rpcOf("SendMessage", sending)), "a2aBytes"],
    ["A2A by HTTP+JSON", byRpc, a2a("message:send", JSON.stringify(sending)), "a2aBytes"],
  ].map(([name, send, request, limit]) => ({ name, send, request, limit }));
}

const ownRequests = (examples) =>
  examples.map((example) => {
    const operation = catalogue[example.name];
    const limit = hasJsonBody(operation) ? (operation.bodyLimit ?? "requestBytes") : undefined;
    return {
      name: example.name,
      send: byHttp,
      request: requestFor({ ...example, input: withoutWait(example.input) }),
      limit,
      isOwn: true,
    };
  });

const describe = ({ path, query, headers: { authorization: _, ...headers }, body }) =>
  JSON.stringify([path.slice(0, 80), query?.slice(-30), String(body).slice(0, 40), headers]);

test.each(range(RUNS).map((run) => SEED + run))(
  "a request or a frame that is broken is refused clearly and changes nothing (G1), with seed %i",
  async (seed) => {
    const trial = await newTrial();
    const { member } = trial.scene.tokens;
    const frame = frameOf({ name: "tasks.create", input: { title: "Example" }, token: member });
    for (const spoil of await fc.sample(fc.oneof(brokenText, notAnInput), { seed, numRuns: 40 })) {
      const text = spoil(frame);
      await trial.judge(`The frame ${text}`, () => bySocket(member, text), { mustRefuse: true });
    }

    const all = [...(await otherRequests(trial.scene)), ...ownRequests(trial.examples)];
    for (const [index, { name, send, request, limit, isOwn }] of all.entries()) {
      const ways = [inHeader, inPath, ...(limit ? [inBody(brokenBytes)] : [])];
      if (isOwn) ways.push(inQuery, ...(limit ? [inBody(notAnInput)] : []));
      const numRuns = isOwn ? (name.startsWith("artifacts.") ? 40 : 6) : 80;
      for (const spoil of await fc.sample(fc.oneof(...ways), {
        seed: seed * 1000 + index,
        numRuns,
      })) {
        const { mustRefuse, ...spoilt } = spoil(request);
        await trial.judge(`${name} ${describe(spoilt)}`, () => send(spoilt), { mustRefuse });
      }
    }
    console.info(`Requests, seed ${seed}: ${JSON.stringify(trial.counts)}`);
    expect(trial.faults.join("\n")).toBe("");
    expect(trial.counts.accepted).toBeGreaterThan(50);
  },
  600_000,
);

const CHUNK = new Uint8Array(256 * 1024).fill(0x20);

test("a body past its limit is refused before much more than that is read", async () => {
  const trial = await newTrial();
  const all = [...(await otherRequests(trial.scene)), ...ownRequests(trial.examples)];
  for (const { name, send, request, limit } of all.filter((one) => one.limit)) {
    for (const length of [undefined, limits[limit] + 1]) {
      let read = 0;
      const pull = (controller) => {
        read += CHUNK.length;
        // It ends at last, so that a reader with no bound fails this test and does not hang it.
        return read > 2 * limits[limit] ? controller.close() : controller.enqueue(CHUNK);
      };
      const body = new ReadableStream({ pull }, { highWaterMark: 0 });
      const headers = { ...request.headers, ...(length && { "content-length": String(length) }) };
      const { refusal } = await trial.judge(name, () => send({ ...request, headers, body }), {
        mustRefuse: true,
      });
      expect(refusal.detail, name).toContain(String(limits[limit]));
      expect(read, name).toBeLessThanOrEqual((length ? 0 : limits[limit]) + CHUNK.length);
    }
  }
  expect(trial.faults.join("\n")).toBe("");
}, 600_000);
