import { Graph, layout } from "@dagrejs/dagre";
import type { GraphNode } from "../../client/index.ts";

/** Past either of these a drawing of single tasks is a tangle, and slow to lay out. */
const MOST_TASKS = 80;
const MOST_EDGES = 300;
const MOST_STEPS = 12;
/** More steps than that are folded into this many boxes, which fit on a screen. */
const FOLDED_STEPS = 4;
const MOST_ROLES = 6;

const TASK = { width: 196, height: 62 };
/** A group's cells, as the style sheet draws them. */
const CELL = 12;
const GROUP = { columns: 20, widest: 40, padding: 24, heading: 70 };

/** What is drawn as one box: a task, or all those of one role at one step. */
export interface Box {
  id: string;
  label: string;
  tasks: string[];
}

export interface Drawing {
  isGrouped: boolean;
  width: number;
  height: number;
  boxes: (Box & { left: number; top: number; width: number; height: number })[];
  edges: { id: string; path: string; isToChild: boolean }[];
}

const beforeOf = ({ dependsOn, parent }: GraphNode) =>
  parent ? [...dependsOn, parent] : dependsOn;

/** How many tasks lie before each on its longest way from the start. */
function depthsOf(nodes: GraphNode[]): Map<string, number> {
  const depths = new Map(nodes.map(({ id }) => [id, 0]));
  const edges = nodes.flatMap((node) =>
    beforeOf(node).flatMap((from) => (depths.has(from) ? { from, to: node.id } : [])),
  );
  const leaving = Map.groupBy(edges, ({ from }) => from);
  const awaited = new Map(
    [...Map.groupBy(edges, ({ to }) => to)].map(([id, all]) => [id, all.length]),
  );
  const free = nodes.map(({ id }) => id).filter((id) => !awaited.has(id));
  for (const id of free) {
    for (const { to } of leaving.get(id) ?? []) {
      depths.set(to, Math.max(depths.get(to) ?? 0, (depths.get(id) ?? 0) + 1));
      awaited.set(to, (awaited.get(to) ?? 0) - 1);
      if (awaited.get(to) === 0) free.push(to);
    }
  }
  return depths;
}

export function groupsOf(nodes: GraphNode[]): Box[] {
  const depths = depthsOf(nodes);
  const steps = Math.max(...depths.values()) + 1;
  const stride = steps > MOST_STEPS ? Math.ceil(steps / FOLDED_STEPS) : 1;
  const byStep = Map.groupBy(
    nodes,
    ({ id }) => Math.floor((depths.get(id) ?? 0) / stride) * stride,
  );
  return [...byStep].flatMap(([first, inStep]) => {
    const last = Math.min(first + stride, steps);
    const step = last === first + 1 ? `Step ${last}` : `Steps ${first + 1}–${last}`;
    const byRole = Map.groupBy(inStep, ({ kind, role }) => (kind === "work" ? (role ?? "") : kind));
    return [...(byRole.size > MOST_ROLES ? new Map([["", inStep]]) : byRole)].map(
      ([role, group]) => {
        const label = role ? `${step} · ${role}` : step;
        return { id: label, label, tasks: group.map(({ id }) => id) };
      },
    );
  });
}

export const columnsOf = ({ tasks }: Box) =>
  tasks.length > 30 * GROUP.columns ? GROUP.widest : GROUP.columns;

function sizeOf(box: Box) {
  const columns = columnsOf(box);
  return {
    width: columns * CELL + GROUP.padding,
    height: Math.ceil(box.tasks.length / columns) * CELL + GROUP.heading,
  };
}

export function draw(nodes: GraphNode[]): Drawing {
  const edgeCount = nodes.reduce((sum, node) => sum + node.dependsOn.length, 0);
  const isGrouped = nodes.length > MOST_TASKS || edgeCount > MOST_EDGES;
  const boxes = isGrouped
    ? groupsOf(nodes)
    : nodes.map(({ id, title }) => ({ id, label: title, tasks: [id] }));
  const boxOf = new Map(boxes.flatMap(({ id, tasks }) => tasks.map((task) => [task, id])));
  const graph = new Graph().setGraph({
    rankdir: "LR",
    nodesep: 14,
    ranksep: 48,
    edgesep: 4,
    marginx: 16,
    marginy: 16,
  });
  for (const box of boxes) graph.setNode(box.id, isGrouped ? sizeOf(box) : { ...TASK });
  for (const node of nodes) {
    for (const before of beforeOf(node)) {
      const [from, to] = [boxOf.get(before), boxOf.get(node.id)];
      if (from && to && from !== to) graph.setEdge(from, to, { isToChild: before === node.parent });
    }
  }
  layout(graph);

  const { width = 0, height = 0 } = graph.graph();
  const placed = boxes.map((box) => {
    const { x, y, width, height } = graph.node(box.id);
    return { ...box, left: x - width / 2, top: y - height / 2, width, height };
  });
  const edges = graph.edges().map(({ v, w }: { v: string; w: string }) => {
    const [from, to, { points, isToChild }] = [graph.node(v), graph.node(w), graph.edge(v, w)];
    // The odd points lie in the gaps between columns, and the others where a long edge passes one.
    const passed = points.slice(1, -1).filter((_: Point, index: number) => index % 2 === 1);
    const through = passed.flatMap(({ x, y }: Point) =>
      [-1, 1].map((side) => ({ x: x + (side * TASK.width) / 2, y })),
    );
    const way = [
      { x: from.x + from.width / 2, y: from.y },
      ...through,
      { x: to.x - to.width / 2, y: to.y },
    ];
    return { id: `${v} ${w}`, path: curveThrough(way), isToChild };
  });
  return { isGrouped, width, height, boxes: placed, edges };
}

type Point = { x: number; y: number };

function curveThrough(points: Point[]): string {
  const pieces = points.map(({ x, y }, index) => {
    const last = points[index - 1];
    if (!last) return `M${x} ${y}`;
    const middle = (last.x + x) / 2;
    return `C${middle} ${last.y} ${middle} ${y} ${x} ${y}`;
  });
  return pieces.join("");
}
