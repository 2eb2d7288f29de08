import { describe, expect, test } from "vitest";
import { isRefusal } from "../../src/client/index.ts";
import { catalogue } from "../../src/protocol/catalogue.ts";
import { taskState } from "../../src/protocol/records/tasks.ts";
import { claim, newWorld, planOf } from "../harness.ts";

/** Brings the task `t` of a live run into each state. Each gives the last attempt on it. */
const ARRANGE = {
  async waiting({ take, admin, tasks }) {
    const attempt = await take();
    await attempt.release();
    await admin.tasks.link({ id: tasks.t, dependsOn: "keep" });
    return attempt;
  },
  ready: (scene) => after(scene, (attempt) => attempt.release()),
  running: ({ take }) => take(),
  stopping: (scene) => after(scene, () => scene.admin.tasks.cancel({ id: scene.tasks.t })),
  verifying: (scene) => after(scene, (attempt) => attempt.submit()),
  blocked: (scene) => after(scene, (attempt) => attempt.fail({ usage: { steps: 2 } })),
  completed: (scene) =>
    after(scene, async (attempt) => {
      await attempt.submit();
      await (await claim(scene.other, { kinds: ["review"] })).submit({ verdict: "approve" });
    }),
  partial: (scene) => after(scene, (attempt) => attempt.submit({ status: "partial" })),
  failed: (scene) => after(scene, (attempt) => attempt.fail({ retry: false })),
  cancelled: (scene) =>
    after(scene, () => scene.admin.tasks.cancel({ id: scene.tasks.t, grace: "0s" })),
  async skipped(scene) {
    const attempt = await ARRANGE.ready(scene);
    await scene.admin.tasks.cancel({ id: scene.tasks.gone });
    await scene.admin.tasks.link({ id: scene.tasks.t, dependsOn: "gone" });
    return attempt;
  },
};

async function after({ take }, act) {
  const attempt = await take();
  await act(attempt);
  return attempt;
}

const onAttempt = (name, input) => (scene) =>
  scene.agent.call(name, { id: scene.attempt.id, ...input });
const onTask = (name, input) => (scene) => scene.admin.call(name, { id: scene.tasks.t, ...input });

const COMMANDS = {
  "claims.create": ({ agent, tasks }) => agent.claims.create({ task: tasks.t }),
  "tasks.answer": ({ agent, tasks }) => agent.tasks.answer({ id: tasks.t, summary: "x" }),
  "tasks.create": ({ admin, tasks }) => admin.tasks.create({ title: "Child", parent: tasks.t }),
  "tasks.link": onTask("tasks.link", { dependsOn: "keep" }),
  "tasks.cancel": onTask("tasks.cancel"),
  "tasks.pause": onTask("tasks.pause"),
  "tasks.resume": onTask("tasks.resume"),
  "tasks.retry": onTask("tasks.retry"),
  "tasks.reaffirm": onTask("tasks.reaffirm"),
  "tasks.reassign": onTask("tasks.reassign", { role: "worker" }),
  "tasks.unblock": onTask("tasks.unblock"),
  "attempts.heartbeat": onAttempt("attempts.heartbeat"),
  "attempts.submit": onAttempt("attempts.submit", { summary: "x" }),
  "attempts.fail": onAttempt("attempts.fail", { reason: "x" }),
  "attempts.release": onAttempt("attempts.release"),
  "attempts.delegate": onAttempt("attempts.delegate", { tasks: [{ key: "c", title: "c" }] }),
  "attempts.spawn": onAttempt("attempts.spawn", { task: { key: "c", title: "c" } }),
  "attempts.handoff": onAttempt("attempts.handoff", { remaining: "x" }),
  "attempts.ask": onAttempt("attempts.ask", { question: "x" }),
  "attempts.request": onAttempt("attempts.request", { action: "x" }),
  "effects.begin": onAttempt("effects.begin", { key: "x" }),
  "effects.confirm": onAttempt("effects.confirm", { key: "x" }),
  "logs.append": onAttempt("logs.append", { lines: [{ content: "x" }] }),
  deadline: ({ world }) => world.pass("7d"),
};

/** The state that follows, `=` for the same one, or the refusal that changes nothing. */
const REFUSALS = {
  W: "wrong_state",
  E: "attempt_ended",
  H: "task_held",
  N: "not_eligible",
  "?": "not_found",
};
const TABLE = `
                    waiting   ready     running   stopping  verifying blocked   completed partial failed cancelled skipped
claims.create       =         running   H         H         =         =         W         W       W      W         W
tasks.answer        N         N         H         H         N         N         W         W       W      W         W
tasks.create        W         waiting   =         W         W         =         W         W       W      W         W
tasks.link          =         waiting   W         W         W         W         W         W       W      W         W
tasks.cancel        cancelled cancelled stopping  =         cancelled cancelled W         W       W      =         W
tasks.pause         =         =         =         W         =         =         W         W       W      W         W
tasks.resume        =         =         =         W         =         =         W         W       W      W         W
tasks.retry         W         W         W         W         W         W         W         =       =      =         =
tasks.reaffirm      W         W         W         W         W         W         W         W       W      W         W
tasks.reassign      =         =         =         W         =         =         W         W       W      W         W
tasks.unblock       W         W         W         W         W         waiting   W         W       W      W         W
attempts.heartbeat  E         E         =         =         E         E         E         E       E      E         E
attempts.submit     E         E         verifying W         E         E         E         E       E      E         E
attempts.fail       E         E         waiting   cancelled E         E         E         E       E      E         E
attempts.release    E         E         ready     cancelled E         E         E         E       E      E         E
attempts.delegate   E         E         waiting   W         E         E         E         E       E      E         E
attempts.spawn      E         E         =         W         E         E         E         E       E      E         E
attempts.handoff    E         E         ready     W         E         E         E         E       E      E         E
attempts.ask        E         E         waiting   W         E         E         E         E       E      E         E
attempts.request    E         E         waiting   W         E         E         E         E       E      E         E
effects.begin       E         E         =         W         E         E         E         E       E      E         E
effects.confirm     E         E         ?         ?         E         E         E         E       E      E         E
logs.append         E         E         =         =         E         E         E         E       E      E         E
deadline            cancelled cancelled cancelled cancelled cancelled cancelled =         =       =      =         =`;

const [STATES, ...ROWS] = TABLE.trim()
  .split("\n")
  .map((line) => line.trim().split(/ +/));

test("the table has every state, and every operation that acts on a task or an attempt", () => {
  expect(STATES).toEqual(expect.arrayContaining(taskState.options));
  const acting = Object.entries(catalogue).filter(
    ([, { method, object, path }]) =>
      method === "POST" && object === "world" && /\/(tasks|attempts|claims)/.test(path),
  );
  expect(ROWS.map(([command]) => command).sort()).toEqual(
    [...acting.map(([name]) => name), "deadline"].sort(),
  );
});

describe.each(STATES)("a task that is %s", (state) => {
  test("answers every command as the table says (G1, G3, G6)", async () => {
    const world = await newWorld();
    const { admin } = world;
    const [agent, other] = [await world.agent("a"), await world.agent("v", "verifier")];
    const t = { lease: "1h", backoff: "1h", guards: { maxSteps: 1 }, contract: { review: true } };
    const stateOf = async ({ tasks }) => {
      const task = await world.task(tasks.t);
      return task.stopping ? "stopping" : task.state;
    };
    const arranged = async () => {
      const { tasks } = await admin.runs.create(planOf({ t, keep: [], gone: [] }));
      const scene = {
        world,
        admin,
        agent,
        other,
        tasks,
        take: () => claim(agent, { task: tasks.t }),
      };
      return { ...scene, attempt: await ARRANGE[state](scene) };
    };

    const outcomes = {};
    let scene = null;
    for (const [command] of ROWS) {
      scene ??= await arranged();
      expect(await stateOf(scene)).toBe(state);
      const before = await admin.events.list({ cursor: "now" });
      const error = await COMMANDS[command](scene).then(
        () => {},
        (error) => error,
      );
      if (error && !isRefusal(error)) throw error;
      outcomes[command] = error?.code ?? (await stateOf(scene));
      if (error) expect(await admin.events.list({ cursor: "now" })).toEqual(before);
      else scene = null;
    }
    const expected = (cell) => REFUSALS[cell] ?? (cell === "=" ? state : cell);
    expect(outcomes).toEqual(
      Object.fromEntries(
        ROWS.map(([command, ...cells]) => [command, expected(cells[STATES.indexOf(state)])]),
      ),
    );
  });
});
