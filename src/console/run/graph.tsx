import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { GraphNode } from "../../client/index.ts";
import { counted, words } from "../format.ts";
import { Badge, countsOf, countsText, toneOf } from "../parts/basics.tsx";
import { useChoices } from "../query.ts";
import { reveal } from "../reveal.ts";
import { useWorld } from "../world.ts";
import { type Box, columnsOf, draw } from "./layout.ts";
import type { ShownNode } from "./nodes.ts";

const ZOOM = { least: 0.3, fitted: 0.7, most: 1.5, step: 1.25 };

interface Props {
  run: string;
  /** Every task that the run has had. They are laid out once, so that nothing moves as the slider does. */
  all: GraphNode[];
  /** Those that there are at the moment shown, with their states then. */
  shown: ShownNode[];
}

export function TaskGraph({ run, all, shown }: Props) {
  const drawing = useMemo(() => draw(all), [all]);
  const byId = new Map(shown.map((node) => [node.id, node]));
  const frame = useRef<HTMLElement>(null);
  const [fitted, setFitted] = useState(1);
  const [chosen, setZoom] = useState<number>();
  useLayoutEffect(() => {
    const room = frame.current?.clientWidth ?? drawing.width;
    setFitted(Math.min(Math.max(room / drawing.width, ZOOM.fitted), 1));
  });
  const zoom = chosen ?? fitted;
  const { task } = useChoices().given;
  useEffect(() => reveal(frame.current, "[aria-current], .current"), [task, fitted]);
  const { width, height } = drawing;
  return (
    <div class="stack">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <section ref={frame} class="graph" aria-label="Task graph" tabIndex={0}>
        <div class="canvas" style={{ width: `${width}px`, height: `${height}px`, zoom }}>
          <svg width={width} height={height} aria-hidden="true">
            {drawing.edges.map(({ id, path, isToChild }) => (
              <path key={id} d={path} class={isToChild ? "to-child" : undefined} />
            ))}
          </svg>
          {drawing.boxes.map(({ left, top, width, height, ...box }) => {
            const nodes = box.tasks.flatMap((id) => byId.get(id) ?? []);
            const place = {
              left: `${left}px`,
              top: `${top}px`,
              width: `${width}px`,
              height: `${height}px`,
            };
            return (
              <div key={box.id} class={nodes[0] ? "box" : "box unborn"} style={place}>
                {nodes[0] &&
                  (drawing.isGrouped ? (
                    <Group run={run} box={box} nodes={nodes} />
                  ) : (
                    <Node node={nodes[0]} />
                  ))}
              </div>
            );
          })}
        </div>
      </section>
      <div class="row">
        <span class="muted legend">{countsText(countsOf(shown))}</span>
        <button
          type="button"
          aria-label="Zoom out"
          onClick={() => setZoom(Math.max(zoom / ZOOM.step, ZOOM.least))}
        >
          −
        </button>
        <button
          type="button"
          aria-label="Zoom in"
          onClick={() => setZoom(Math.min(zoom * ZOOM.step, ZOOM.most))}
        >
          +
        </button>
      </div>
    </div>
  );
}

function Node({ node: { id, key, title, standing, kind } }: { node: ShownNode }) {
  const { given, href } = useChoices();
  return (
    <a
      class={`node tone-${toneOf(standing)}`}
      href={href({ task: id })}
      title={title}
      aria-current={given.task === id || undefined}
    >
      <span class="clipped">{title}</span>
      <span class="row nowrap spread">
        <span class="clipped muted">{kind === "work" ? key : kind}</span>
        <Badge state={standing} />
      </span>
    </a>
  );
}

/** A cell is for a pointer. The heading leads to the same tasks as a list. */
function Group({ run, box, nodes }: { run: string; box: Box; nodes: ShownNode[] }) {
  const { to } = useWorld();
  const { given, choose } = useChoices();
  const select = ({ target }: Event) => {
    const task = target instanceof HTMLElement && target.dataset.task;
    if (task) choose({ task });
  };
  const states = countsText(countsOf(nodes));
  return (
    <div class="group">
      <a class="clipped" href={to(`runs/${run}/list`, { ...given, group: box.id })}>
        {box.label} · {counted(nodes.length, "task")}
      </a>
      <span class="clipped muted" title={states}>
        {states}
      </span>
      <div
        class="cells"
        style={{ "--columns": columnsOf(box) }}
        aria-hidden="true"
        onClick={select}
      >
        {nodes.map(({ id, title, standing }) => (
          <i
            key={id}
            data-task={id}
            title={`${title}: ${words(standing)}`}
            class={`tone-${toneOf(standing)}${given.task === id ? " current" : ""}`}
          />
        ))}
      </div>
    </div>
  );
}
