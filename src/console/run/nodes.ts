import { everyItem, type GraphNode, limits } from "../../client/index.ts";
import { ofTypes, USAGE_MS, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";

/** A task at the moment shown. Its standing is its state, unless there is something more to say. */
export type ShownNode = GraphNode & { standing: string };

const changesShape = ofTypes(
  "task.created",
  "task.linked",
  "task.reassigned",
  "task.unsealed",
  "task.retried",
);

/** A run's tasks. States come from its events, so these are read again only when its shape changes. */
export function useNodes(id: string, { isSpending = false } = {}) {
  const { client } = useWorld();
  const load = async () => {
    const nodes = [];
    for await (const node of everyItem(client.runs.graph, { id, limit: limits.pageItems }))
      nodes.push(node);
    return nodes;
  };
  return useQuery(load, [id], {
    on: (event) => event.run === id && (isSpending || changesShape(event)),
    everyMs: isSpending ? USAGE_MS : undefined,
  });
}
