import { refuseField } from "../../kernel/refusal.ts";
import { limits } from "../../protocol/limits.ts";

/** A cycle among the nodes reached from `starts`, with its first node again at its end. */
export function findCycle<Node>(
  starts: Iterable<Node>,
  next: (node: Node) => Node[],
): Node[] | undefined {
  const done = new Set<Node>();
  const onPath = new Set<Node>();
  // A chain can be as long as a plan, so the walk keeps its own stack.
  const stack: { node: Node; left: Node[] }[] = [];
  const enter = (node: Node) => {
    onPath.add(node);
    stack.push({ node, left: next(node).toReversed() });
  };
  for (const start of starts) {
    if (!done.has(start)) enter(start);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const node = top.left.pop();
      if (node === undefined) {
        done.add(top.node);
        onPath.delete(top.node);
        stack.pop();
      } else if (onPath.has(node)) {
        const path = stack.map((frame) => frame.node);
        return [...path.slice(path.indexOf(node)), node];
      } else if (!done.has(node)) {
        enter(node);
      }
    }
  }
  return undefined;
}

/** Each key in `cycle` waits for the next. */
export function refuseCycle(field: string, cycle: string[]): never {
  const isLong = cycle.length > limits.problemItems;
  const shown = isLong ? [...cycle.slice(0, limits.problemItems), "…", ...cycle.slice(-2)] : cycle;
  const message = `makes a cycle, in which each waits for the next: ${shown.join(" → ")}; remove one of these links`;
  refuseField("dependency_cycle", field, message, { cycle: cycle.slice(0, limits.pageItems) });
}
