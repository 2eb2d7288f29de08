import { NAME, SCRATCH } from "../catalogue/scene.ts";
import { fetchService, URL } from "../harness.ts";
import { ALLOWED, NOT_FOUND, WRONG_KIND } from "./verdicts.ts";

const SOCKET = { headers: { upgrade: "websocket" } };
const accepting = (accept) => ({ headers: { accept } });
const at = (path) => ({ input: { path } });
const MOUNTED = `mounts/${NAME}/file.txt`;

/** It is not for an attempt, which it could outlive. The token's world is looked at first. */
function roomSocket({ kind, attempt, verdict }) {
  const usual = verdict("rooms.messages");
  return (kind === "attempt" || attempt) && usual !== NOT_FOUND ? WRONG_KIND : usual;
}

/** Whoever may get a ticket may open a socket for calls, which takes no notice of an Attempt header. */
const callSocket = (headersFor) => ({
  open: ({ token }) =>
    fetchService(`${URL}/v1/worlds/main/socket`, {
      headers: { ...SOCKET.headers, ...(token && headersFor(token)) },
    }),
  verdictOn: ({ attempt, verdict }) => (attempt ? ALLOWED : verdict("tickets.create")),
});

/** Where a header or an input sends an operation down another way: the operation, and the change. */
const VARIANTS = {
  "the log as SSE": ["events.list", accepting("text/event-stream")],
  "the log's socket": ["events.list", SOCKET],
  "the socket of wakes": ["me.wake", SOCKET],
  "a room's socket": ["rooms.messages", { ...SOCKET, verdictOn: roomSocket }],
  "a socket for calls": [
    "calls.batch",
    callSocket((token) => ({ authorization: `Bearer ${token}` })),
  ],
  "a browser's socket for calls": [
    "calls.batch",
    callSocket((token) => ({ "sec-websocket-protocol": `sharedworld.calls, bearer.${token}` })),
  ],
  "a trajectory as JSON Lines": ["trajectory.list", accepting("application/x-ndjson")],
  "a report as Markdown": ["runs.report", accepting("text/markdown")],
  "a range of a file": ["artifacts.get", { headers: { range: "bytes=0-99" } }],
  "reading a scratch file": ["artifacts.get", at(SCRATCH)],
  "writing a scratch file": ["artifacts.put", at(SCRATCH)],
  "a scratch file's versions": ["artifacts.versions", at(SCRATCH)],
  "listing scratch files": ["artifacts.list", { input: { prefix: "scratch/" } }],
  "reading a mount": ["artifacts.get", at(MOUNTED)],
  "a world from a template": [
    "worlds.create",
    { input: { name: "following", template: NAME, goal: "Example" } },
  ],
};

/** More examples for HTTP, which carries them all. */
export const variantsOf = (examples) =>
  Object.entries(VARIANTS).map(([label, [name, change]]) => {
    const example = examples.find((one) => one.name === name);
    return { ...example, ...change, input: { ...example.input, ...change.input }, label };
  });
