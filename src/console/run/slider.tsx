import type { WorldEvent } from "../../client/index.ts";
import { clock, number } from "../format.ts";
import { useChoices } from "../query.ts";

/** `count` of the events have happened at the moment shown. The last position follows the present. */
export function Slider({ events, count }: { events: WorldEvent[]; count: number }) {
  const { choose } = useChoices();
  const event = events[count - 1];
  if (!event) return null;
  const isNow = count === events.length;
  const goTo = (next: number) =>
    choose({ at: next < events.length ? events[next - 1]?.seq : undefined });
  const what = [event.type, event.data.key, event.actorName && `by ${event.actorName}`]
    .filter(Boolean)
    .join(" ");
  return (
    <div class="slider">
      <input
        type="range"
        aria-label="Step through the run's events"
        aria-valuetext={`Event ${count} of ${events.length}: ${what}`}
        min={1}
        max={events.length}
        value={count}
        onInput={({ currentTarget }) => goTo(currentTarget.valueAsNumber)}
      />
      <button type="button" disabled={isNow} onClick={() => goTo(events.length)}>
        Latest
      </button>
      <span class="clipped muted">
        Event {number(count)} of {number(events.length)} · {clock(event.at)} · {what}
      </span>
    </div>
  );
}
