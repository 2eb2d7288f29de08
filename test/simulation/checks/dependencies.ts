import { timeOf } from "./model.ts";

/** A seat that is retried while it is sealed hands its dependants on to its clone. */
function heirOf(eventsOn, id) {
  const first = eventsOn(id).find(
    ({ type }) => type === "task.retried" || type === "task.unsealed",
  );
  const isHandedOn =
    first?.type === "task.retried" && eventsOn(id).some(({ type }) => type === "task.unsealed");
  return isHandedOn ? heirOf(eventsOn, first.data.by) : id;
}

/** Each edge that a client asked for, and from when it binds. */
export function edgesIn({ drafts, done, eventsOn }) {
  const planned = [...drafts].flatMap(([dependant, { edges }]) =>
    edges.map((edge) => ({ ...edge, dependant, since: 0 })),
  );
  const linked = done("tasks.link").flatMap(({ input, doneAt }) =>
    input.dependsOn.map((edge) => ({ ...edge, dependant: input.id, since: doneAt })),
  );
  return [...planned, ...linked].map((edge) => ({ ...edge, task: heirOf(eventsOn, edge.task) }));
}

/** The edges that a retry has copied. Which of them are optional is not shown. */
function clonedEdges({ tasks, eventsOn }) {
  const isLinked = (id) => eventsOn(id).some(({ type }) => type === "task.linked");
  return [...tasks.values()]
    .filter(({ id, retryOf }) => retryOf && !isLinked(id))
    .flatMap(({ id, dependsOn }) =>
      dependsOn.map((task) => ({ task, optional: true, dependant: id, since: 0 })),
    );
}

/** G4. */
export function checkDependencies(model, fail) {
  for (const { task, optional, dependant, since } of [...edgesIn(model), ...clonedEdges(model)]) {
    const start = model.attemptsOn(dependant).find((one) => timeOf(one.start) > since)?.start;
    if (!start) continue;
    const end = model.endOf(task);
    if (!(end?.seq < start.seq))
      fail("G4", "dependencies end first", `${dependant} was claimed before ${task} had ended`);
    else if (!optional && end.type !== "task.completed")
      fail(
        "G4",
        "required dependencies complete",
        `${dependant} was claimed after ${end.type} of ${task}`,
      );
  }
}
