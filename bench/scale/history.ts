import {
  check,
  type Figure,
  mean,
  median,
  type Part,
  range,
  type Side,
  scaled,
  sidesIn,
  Times,
} from "./figures.ts";
import { type Past, worldWithPast } from "./past.ts";
import { Server } from "./server.ts";

const STRETCHES = 1000;
const ROUNDS = 200;
const WAKES = 100;
/** Rounds that are not counted, while the code is compiled. */
const WARM_UP = 200;
const UNREAD = 10;
const PAGE = 100;
const AT_MOST = 1.25;

const newTimes = () => ({
  claim: new Times(),
  submit: new Times(),
  inbox: new Times(),
  eventPage: new Times(),
  round: new Times(),
  coldWake: new Times(),
});
type AllTimes = ReturnType<typeof newTimes>;

/** The same calls in a young world and in an old one, by turns. */
export const history: Part = (size) =>
  Server.during(async (server) => {
    const pasts = {
      small: await worldWithPast(server, "small", 1),
      large: await worldWithPast(server, "large", scaled(STRETCHES, size, 2)),
    };
    const spare = await roundIn(server, await worldWithPast(server, "spare", 1), "small");
    for (const _ of range(scaled(WARM_UP, size, 20))) await spare(newTimes());

    const times = newTimes();
    for (const n of range(scaled(WAKES, size, 10)))
      for (const side of sidesIn(n)) await wake(server, pasts[side], side, times);
    const rounds = {
      small: await roundIn(server, pasts.small, "small"),
      large: await roundIn(server, pasts.large, "large"),
    };
    for (const n of range(scaled(ROUNDS, size, 20)))
      for (const side of sidesIn(n)) await times.round.take(side, () => rounds[side](times));
    return figuresOf(times);
  });

async function wake(server: Server, { world, bob }: Past, side: Side, times: AllTimes) {
  const client = server.client(world, bob);
  await client.me.get();
  await server.evict(world);
  const before = await server.wakesOf(world);
  await times.coldWake.take(side, () => client.messages.inbox({}));
  check((await server.wakesOf(world)) === before + 1, "the call woke the world");
}

/** Gives the way to make each call once. */
async function roundIn(server: Server, past: Past, side: Side) {
  const admin = await server.onSocket(past.world);
  const [ann, bob] = [admin.with({ token: past.ann }), admin.with({ token: past.bob })];
  for (const n of range(UNREAD))
    await ann.messages.send({ to: "bob", type: "progress", content: `Account ${n} is done.` });
  const { cursor: end } = await admin.events.list({ cursor: "now" });
  const anyCursor = () =>
    end.replace(/\d+$/, String(Math.floor(Math.random() * (past.events - 4 * PAGE))));

  return async (times: AllTimes) => {
    await admin.tasks.create({ title: "Reconcile an account", role: "worker" });
    const { attempt } = await times.claim.take(side, () => ann.claims.create({}));
    check(attempt, "a task was claimed");
    const result = { id: attempt.id, summary: "Done." };
    await times.submit.take(side, () => ann.attempts.submit(result));
    const mail = await times.inbox.take(side, () => bob.messages.inbox({}));
    check(mail.items.length === UNREAD, "the inbox has its mail");
    const query = { cursor: anyCursor(), limit: PAGE };
    const page = await times.eventPage.take(side, () => ann.events.list(query));
    check(page.items.length === PAGE, "the page of events is full");
  };
}

function figuresOf(times: AllTimes): Figure[] {
  const figure = (name: keyof AllTimes, label: string) => ({
    name,
    label: `History: ${label}`,
    ...times[name].by(median),
    atMost: AT_MOST,
  });
  return [
    figure("claim", "claim"),
    figure("submit", "submit"),
    figure("inbox", `an inbox of ${UNREAD}`),
    figure("eventPage", `a page of ${PAGE} events`),
    figure("coldWake", "a cold wake"),
    { name: "meanRound", label: "History: a whole round, mean", ...times.round.by(mean) },
  ];
}
