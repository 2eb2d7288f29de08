import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { number, relative, words } from "../format.ts";

const TONES = {
  good: "completed accepted verified active live settled upheld current answered approved submitted decided",
  busy: "running awake working open",
  ready: "ready proposed draft",
  check: "verifying sealed",
  warn: "needs_you blocked partial stale disputed paused pending unresolved stopping high medium lease_expired",
  bad: "failed rejected refused revoked disabled stopped critical",
};

export function toneOf(state: string): string {
  return (
    Object.entries(TONES).find(([, states]) => states.split(" ").includes(state))?.[0] ?? "idle"
  );
}

/** A state always has its word, so that colour is never the only sign. */
export function Badge({ state }: { state: string }) {
  return <span class={`badge tone-${toneOf(state)}`}>{words(state)}</span>;
}

/** The time, drawn afresh this often. */
export function useNow(everyMs: number): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

export function Time({ at }: { at: string | null | undefined }) {
  const now = useNow(30_000);
  if (!at) return <>–</>;
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {relative(at, now)}
    </time>
  );
}

/** Labelled values. One with nothing to show is left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  const shown = Object.entries(of).filter(([, value]) => value || value === 0);
  if (shown.length === 0) return null;
  return (
    <dl class="facts">
      {shown.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Text or JSON as it is, in a box that a keyboard can scroll. */
export function Verbatim({ value }: { value: unknown }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <pre class="verbatim" tabIndex={0}>
      {typeof value === "string" ? value : JSON.stringify(value, null, 2)}
    </pre>
  );
}

export const verbatim = (value: unknown) =>
  value === null || value === undefined ? null : <Verbatim value={value} />;

export function bullets(items: ComponentChildren[] | undefined) {
  if (!items?.length) return null;
  return (
    <ul class="bullets">
      {items.map((item, index) => (
        <li key={index}>{item}</li>
      ))}
    </ul>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <p class="empty-title">{title}</p>
      {children}
    </div>
  );
}

const BY_PROGRESS = [
  "completed",
  "partial",
  "failed",
  "cancelled",
  "skipped",
  "blocked",
  "verifying",
  "running",
  "ready",
  "waiting",
];

type Counts = Partial<Record<string, number>>;

export const countsOf = (tasks: { state: string }[]): Counts =>
  Object.fromEntries(
    [...Map.groupBy(tasks, ({ state }) => state)].map(([state, all]) => [state, all.length]),
  );

export const countsText = (counts: Counts) =>
  BY_PROGRESS.flatMap((state) => (counts[state] ? `${number(counts[state])} ${state}` : [])).join(
    ", ",
  );

/** Shares of a whole, by state. */
export function Progress({ counts }: { counts: Counts }) {
  const shown = BY_PROGRESS.filter((state) => counts[state]);
  const label = countsText(counts);
  return (
    <span class="progress" role="img" aria-label={label || "No tasks"} title={label}>
      {shown.map((state) => (
        <span
          key={state}
          class={`tone-${toneOf(state)} is-${state}`}
          style={{ flexGrow: counts[state] }}
        />
      ))}
    </span>
  );
}

export function Stat({
  label,
  href,
  children,
}: {
  label: string;
  href?: string;
  children: ComponentChildren;
}) {
  const Tag = href ? "a" : "div";
  return (
    <Tag class="stat" href={href}>
      <span class="muted">{label}</span>
      <strong>{children}</strong>
    </Tag>
  );
}
