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
    const spare = await callsIn(server, await worldWithPast(server, "spare", 1), "small");
    for (const _ of range(scaled(WARM_UP, size, 20))) await spare.round(newTimes());

    const calls = {
      small: await callsIn(server, pasts.small, "small"),
      large: await callsIn(server, pasts.large, "large"),
    };
    const times = newTimes();
    for (const round of range(scaled(WAKES, size, 10)))
      for (const side of sidesIn(round)) await calls[side].wake(times);
    for (const round of range(scaled(ROUNDS, size, 20)))
      for (const side of sidesIn(round))
        await times.round.take(side, () => calls[side].round(times));
    return figuresOf(times);
  });

async function callsIn(server: Server, past: Past, side: Side) {
  const { world } = past;
  const admin = server.client(world);
  const [ann, bob] = [server.client(world, past.ann), server.client(world, past.bob)];
  for (const n of range(UNREAD))
    await ann.messages.send({ to: "bob", type: "progress", content: `Account ${n} is done.` });
  const { cursor: end } = await admin.events.list({ cursor: "now" });
  const anyCursor = () =>
    end.replace(/\d+$/, String(Math.floor(Math.random() * (past.events - 4 * PAGE))));

  return {
    async round(times: AllTimes) {
      await admin.tasks.create({ title: "Reconcile an account" });
      const { attempt } = await times.claim.take(side, () => ann.claims.create({}));
      check(attempt, "a task was claimed");
      await times.submit.take(side, () =>
        ann.attempts.submit({ id: attempt.id, summary: "Done." }),
      );
      const mail = await times.inbox.take(side, () => bob.messages.inbox({}));
      check(mail.items.length === UNREAD, "the inbox has its mail");
      const page = await times.eventPage.take(side, () =>
        ann.events.list({ cursor: anyCursor(), limit: PAGE }),
      );
      check(page.items.length === PAGE, "the page of events is full");
    },
    async wake(times: AllTimes) {
      await server.evict(world);
      const before = await server.wakesOf(world);
      await times.coldWake.take(side, () => bob.messages.inbox({}));
      check((await server.wakesOf(world)) === before + 1, "the call woke the world");
    },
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
