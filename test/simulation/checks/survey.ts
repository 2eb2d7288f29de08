import { everyItem, insist } from "../calls.ts";
import { modelOf } from "./model.ts";

async function each(items, read) {
  return (await Promise.all(items.map(read))).flat();
}

/** Reads the world as it has ended up, through the API like any client. */
export async function survey(sim) {
  const { admin, callers } = sim;
  const surveyedFrom = sim.history.length;
  const list = (operation, input) => everyItem(sim, admin, operation, input);
  const get = (operation, input) => insist(sim, admin, operation, input);
  const log = await list("events.list");
  const last = (type, keyOf = ({ subject }) => subject) => [
    ...new Map(log.filter((event) => event.type === type).map((one) => [keyOf(one), one])).values(),
  ];
  const active = new Set(
    (await list("agents.list")).map(({ id, state }) => state === "active" && id),
  );
  const members = await each(
    callers.filter(({ member }) => active.has(member.id)),
    async (caller) => {
      const { token } = await get("agents.issueToken", { agent: caller.member.id });
      return { ...caller, token };
    },
  );
  const found = {
    log,
    runs: await list("runs.list"),
    tasks: [...(await list("tasks.list")), ...(await list("tasks.list", { kind: "group" }))],
    findings: await list("findings.list"),
    messages: await each(last("message.sent"), ({ subject }) =>
      get("messages.get", { id: subject }),
    ),
    entries: await each(last("state.changed"), ({ data: { key, scope } }) =>
      list("state.history", { key, scope }),
    ),
    files: await each(
      log.filter(
        ({ type, data }) =>
          type === "artifact.drafted" || (type === "artifact.published" && !data.task),
      ),
      ({ subject, data }) => get("artifacts.get", { path: subject, version: data.version }),
    ),
    steps: await each(members, (caller) => everyItem(sim, caller, "trajectory.list")),
  };
  await each(members, (caller) => everyItem(sim, caller, "messages.inbox"));
  return modelOf(sim, { ...found, active, surveyedFrom });
}
