import { request } from "../catalogue/requests.ts";
import { openSocket } from "../gateways/frames.ts";
import { answerIn, overHttp } from "./gateways.ts";

// A channel is something that stays open. Opening one gives `{ outcome }`, a way to await how it
// ends: with "200" once it has carried news, or with a refusal.

const refusalIn = ({ status, code }) => `${status} ${code}`;

function longPoll(call) {
  const answer = overHttp({ ...call, input: { ...call.input, wait: "60s" } });
  return { isParked: true, outcome: async () => (await answer).outcome };
}

function toolWait({ input, ...call }) {
  const answer = overHttp({ ...call, input: { ...input, arguments: { wait: "50s" } } });
  return { isParked: true, outcome: async () => (await answer).outcome };
}

async function sentEvents(call) {
  const hangUp = new AbortController();
  const headers = { accept: "text/event-stream" };
  const { body } = await request({ ...call, headers, signal: hangUp.signal });
  async function read() {
    for await (const text of body.pipeThrough(new TextDecoderStream())) {
      const data = /^data: (.*)$/m.exec(text)?.[1];
      if (data) return text.includes("event: problem") ? refusalIn(JSON.parse(data)) : "200";
    }
  }
  const reading = read().finally(() => hangUp.abort());
  return { isParked: true, outcome: () => reading };
}

async function socket(call) {
  const { webSocket } = await request({ ...call, headers: { upgrade: "websocket" } });
  const { promise, resolve } = Promise.withResolvers();
  webSocket.addEventListener("message", ({ data }) => {
    const { problem, items = [] } = data === "pong" ? {} : JSON.parse(data);
    if (problem || items.length > 0) resolve(problem ? refusalIn(problem) : "200");
  });
  webSocket.accept();
  webSocket.send("ping");
  return { outcome: () => promise };
}

/** The socket is the tenant's, and outlives the call's token. A call that dozed is sent again. */
async function framedWait({ name, input, token }, { world }) {
  const line = await openSocket(world);
  const call = { operation: name, input: { ...input, wait: "60s" }, token };
  const ids = line.send(call);
  await line.ask({ operation: "worlds.get" });
  return {
    async outcome() {
      let [answer] = await line.answersTo(ids);
      if (answer.dozing)
        [answer] = await line.ask({ ...call, input: { ...input, ...answer.dozing } });
      line.webSocket.close(1000);
      return answer.problem ? refusalIn(answer.problem) : "200";
    },
  };
}

/** Its first bytes are taken, and the last are sent only when the outcome is asked for. */
async function upload(call) {
  const { readable, writable } = new TransformStream();
  const writer = writable.getWriter();
  const response = request({ ...call, bytes: readable });
  await writer.write(new TextEncoder().encode("Example"));
  return {
    async outcome() {
      await writer.close();
      return (await answerIn(await response)).outcome.replace("201", "200");
    },
  };
}

/** Each channel's name, how it is opened, and its call, for a run and a room that are to have news. */
export function channelsOn({ run, room }) {
  const log = ["events.list", { run, types: ["run.ended"] }];
  const talk = ["rooms.messages", { id: room }];
  return [
    ["a long poll of the log", longPoll, ...log],
    ["a wait for a run", longPoll, "runs.get", { id: run }],
    ["a wait for a room's end", longPoll, "rooms.get", { id: room }],
    ["a wait for talk", longPoll, ...talk],
    ["a wait for mail", longPoll, "messages.inbox", {}],
    ["a wait for a wake", longPoll, "me.wake", {}],
    ["a waiting claim", longPoll, "claims.create", {}],
    ["a tool that waits for mail", toolWait, "tools.call", { name: "read_inbox" }],
    ["SSE", sentEvents, ...log],
    ["the log's socket", socket, ...log],
    ["the socket of wakes", socket, "me.wake", {}],
    ["a room's socket", socket, ...talk],
    ["an upload", upload, "artifacts.put", { path: `shared/${run}.md` }],
    ["an upload to scratch", upload, "artifacts.put", { path: "scratch/late.md" }],
    ["a wait on a socket for calls", framedWait, ...log],
  ];
}
