import { randomBytes } from "node:crypto";
import { type Client, RefusedError, UnreachableError } from "../../client/index.ts";
import { CONSOLE_PATH } from "../../protocol/records/overviews.ts";
import { problem } from "../../protocol/refusals.ts";

// Each check says what it found, or throws what went wrong.

interface Clients {
  admin: Client;
  agent: Client;
}

const PATIENCE_MS = 15_000;
const PATH = "shared/smoke.bin";
const ARTIFACT_BYTES = 64 * 1024;
/** Cloudflare may ring an alarm up to a minute late. */
const ALARM_WAITS = ["30s", "30s", "30s"];

async function textAt(url: string, path: string): Promise<string> {
  const address = url.replace(/\/+$/, "") + path;
  const reply = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(
    (error: unknown) => Promise.reject(new UnreachableError(url, error)),
  );
  if (reply.ok) return reply.text();
  const refusal = problem.safeParse(await reply.json().catch(() => undefined)).data;
  if (refusal) throw new RefusedError(refusal);
  throw new Error(`${address} answered ${reply.status}, and not as a sharedworld service does.`);
}

export async function checkService(url: string): Promise<string> {
  if ((await textAt(url, "/healthz")).includes('"status":"ok"'))
    return `${url} answers, and has its secrets.`;
  throw new Error(`${url} is not a sharedworld service. Is a sign-in page in front of it?`);
}

export async function checkConsole(url: string): Promise<string> {
  await textAt(url, `${CONSOLE_PATH}/console.js`);
  return "Its files are served.";
}

async function checkTask({ admin, agent }: Clients): Promise<string> {
  const { id } = await admin.tasks.create({ title: "Smoke test", contract: { artifacts: [PATH] } });
  const { attempt } = await agent.claims.create({ task: id });
  if (!attempt) throw new Error(`Nothing was claimed. ${(await admin.tasks.why({ id })).summary}`);
  const holder = agent.with({ token: attempt.token });
  const body = randomBytes(ARTIFACT_BYTES);
  await holder.artifacts.put({ path: PATH, body: new Uint8Array(body) });
  const { state } = await holder.attempts.submit({ id: attempt.id, summary: "Done." });
  if (state !== "completed") throw new Error(`The task is ${state}, and should have completed.`);
  const bytes = await (await admin.artifacts.get(PATH)).bytes();
  if (!body.equals(bytes)) throw new Error("The artifact came back from R2 with other bytes.");
  return "A task was claimed and accepted, and its artifact came back whole from R2.";
}

/** The agent's own object holds the alarm, so no request to the world can stand in for it. */
async function checkAlarm({ agent }: Clients): Promise<string> {
  await agent.me.sleep({ until: "1s", mail: false, tasks: [] });
  for (const wait of ALARM_WAITS) {
    if ((await agent.me.wake({ wait })).wake) return "The agent slept, and its alarm woke it.";
  }
  throw new Error("The agent was to sleep for a second, and nothing woke it in 90.");
}

async function checkSocket({ admin }: Clients): Promise<string> {
  const { ticket } = await admin.tickets.create({});
  const base = admin.url.replace(/^http/, "ws").replace(/\/+$/, "");
  const socket = new WebSocket(`${base}/v1/worlds/${admin.world}/events?ticket=${ticket}`);
  const frame = await new Promise<string>((resolve) => {
    socket.onmessage = ({ data }) => resolve(String(data));
    socket.onerror = () => resolve("");
    AbortSignal.timeout(PATIENCE_MS).onabort = () => resolve("");
  });
  socket.close();
  if (frame.includes("world.created")) return "The world's events came over a WebSocket.";
  throw new Error("No events came over a WebSocket. Does a proxy on the way block them?");
}

export const WORLD_CHECKS = { task: checkTask, alarm: checkAlarm, socket: checkSocket };
