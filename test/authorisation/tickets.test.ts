import { expect, test } from "vitest";
import { request } from "../catalogue/requests.ts";
import { newScene, ticketIn } from "../catalogue/scene.ts";
import { skip } from "../harness.ts";
import { colleague } from "./callers.ts";
import { answerIn } from "./gateways.ts";
import { sweep } from "./sweep.ts";
import * as is from "./verdicts.ts";

const ticketOf = async (client) => (await client.tickets.create()).ticket;

/** The ticket of a colleague or of its attempt, after something has befallen that. */
const after = (kind, befall) => async (scene) => {
  const own = await colleague(scene);
  const ticket = await ticketOf(kind === "member" ? own.member : own.attempt.client);
  await befall(own, scene, ticket);
  return ticket;
};

const withTicket = async ({ token, ...call }) =>
  answerIn(await request({ ...call, query: { ticket: token } }));

const WRONG_TICKETS = [
  ["a token", ({ ann }) => ann.token, is.INVALID],
  ["a sign-in link's", async ({ ann }) => ticketIn(await ann.links.create()), is.INVALID],
  [
    "another world's",
    async ({ admin }) =>
      ticketOf(admin.with({ world: (await admin.worlds.create({ name: "other" })).name })),
    is.INVALID,
  ],
  [
    "a used one",
    after("member", (_, __, token) => withTicket({ name: "events.list", input: {}, token })),
    is.REVOKED,
  ],
  [
    "a revoked member's",
    after("member", ({ member }, { admin }) => admin.agents.revoke({ agent: member.id })),
    is.REVOKED,
  ],
  ["an ended attempt's", after("attempt", ({ attempt }) => attempt.submit()), is.ENDED],
  ["an expired one", after("member", () => skip("31s")), is.REVOKED],
];

test("a stream is opened by no wrong ticket, and nothing else by a right one (G10)", async () => {
  const scene = await newScene();
  const ways = [{}, { accept: "text/event-stream" }, { upgrade: "websocket" }];
  const streams = ways.flatMap((headers) => [
    { name: "events.list", input: {}, headers },
    { name: "rooms.messages", input: { id: scene.room.id }, headers },
  ]);
  const judging = (verdict) => ({
    verdict: () => verdict,
    send: (_, calls) => Promise.all(calls.map(withTicket)),
  });
  for (const [whose, make, verdict] of WRONG_TICKETS) {
    const token = await make(scene);
    expect(await sweep(scene, judging(verdict), { token }, streams), whose).toEqual([]);
  }

  const token = await ticketOf(scene.ann);
  const others = ["worlds.get", "events.latest", "me.wake"].map((name) => ({ name, input: {} }));
  expect(await sweep(scene, judging(is.MISSING), { token }, others)).toEqual([]);
  for (const stream of streams) {
    const { outcome } = await withTicket({ ...stream, token: await ticketOf(scene.ann) });
    expect(outcome).toMatch(/^(101|200)$/);
  }
}, 300_000);
