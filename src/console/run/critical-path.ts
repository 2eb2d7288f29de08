import type { GraphNode } from "../../client/index.ts";
import type { Span } from "./history.ts";

const endOf = (span: Span) => span.to?.seq ?? Infinity;
const lastOf = (spans: Span[]) =>
  spans.reduce<Span | undefined>(
    (last, span) => (last && endOf(last) >= endOf(span) ? last : span),
    undefined,
  );

/**
 * From the attempt that ended last, back through whatever each had to wait for longest: an earlier
 * attempt, a dependency or its judges, a child, or the parent that made it. Oldest first.
 */
export function criticalPath(nodes: GraphNode[], spans: Span[]): Span[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const children = Map.groupBy(nodes, (node) => node.parent);
  const spansOf = Map.groupBy(spans, (span) => span.task);
  const withChildren = (id: string) => [id, ...(children.get(id) ?? []).map((child) => child.id)];
  const path: Span[] = [];
  for (let span = lastOf(spans); span; ) {
    path.push(span);
    const { task, from } = span;
    const { dependsOn = [], parent } = byId.get(task) ?? {};
    const awaited = [...[task, ...dependsOn].flatMap(withChildren), parent ?? ""];
    span = lastOf(
      awaited.flatMap((id) => spansOf.get(id) ?? []).filter((one) => endOf(one) < from.seq),
    );
  }
  return path.reverse();
}
