import { useEffect, useRef, useState } from "preact/hooks";
import type { WorldEvent } from "../../client/index.ts";
import { clock, number } from "../format.ts";
import { useChoices } from "../query.ts";

/** A drag reaches the address only this often, since browsers ignore a flood of changes to it. */
const DRAG_MS = 120;

/** `count` of the events have happened at the moment shown. The last position follows the present. */
export function Slider({ events, count }: { events: WorldEvent[]; count: number }) {
  const { choose } = useChoices();
  const [dragged, setDragged] = useState<number>();
  const position = Math.min(dragged ?? count, events.length);
  const goTo = (next: number) => {
    choose({ at: next < events.length ? events[next - 1]?.seq : undefined });
    setDragged(undefined);
  };
  const settle = useRef(() => {});
  settle.current = () => goTo(position);
  const isDragged = dragged !== undefined;
  useEffect(() => {
    const timer = isDragged ? setTimeout(() => settle.current(), DRAG_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isDragged]);

  const event = events[position - 1];
  if (!event) return null;
  const what = [event.type, event.data.key, event.actorName && `by ${event.actorName}`]
    .filter(Boolean)
    .join(" ");
  return (
    <div class="slider">
      <input
        type="range"
        aria-label="Step through the run's events"
        aria-valuetext={`Event ${position} of ${events.length}: ${what}`}
        min={1}
        max={events.length}
        value={position}
        onInput={({ currentTarget: { valueAsNumber: next } }) =>
          setDragged(next < events.length ? next : Infinity)
        }
      />
      <button
        type="button"
        disabled={position === events.length}
        onClick={() => goTo(events.length)}
      >
        Latest
      </button>
      <span class="clipped muted">
        Event {number(position)} of {number(events.length)} · {clock(event.at)} · {what}
      </span>
    </div>
  );
}
