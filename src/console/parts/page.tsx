import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { isRefusal } from "../../client/index.ts";
import { messageOf } from "../format.ts";
import { type Loading, useChoices } from "../query.ts";

interface Headed {
  title: string;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

const MOST_SHOWN = 10_000;

let isFirstPage = true;

/** A view. Coming to one moves the focus to its heading, as loading a page would. */
export function Page({ title, actions, about, children }: Headed & { about?: ComponentChildren }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · sharedworld`;
  }, [title]);
  useEffect(() => {
    if (!isFirstPage) heading.current?.focus({ preventScroll: true });
    isFirstPage = false;
    scrollTo(0, 0);
  }, []);
  return (
    <>
      <header class="page-head">
        <div>
          <h1 ref={heading} tabIndex={-1}>
            {title}
          </h1>
          {about && <div class="row muted">{about}</div>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </>
  );
}

export function Section({ title, actions, children }: Headed) {
  return (
    <section class="section">
      <header class="row spread">
        <h2>{title}</h2>
        {actions}
      </header>
      {children}
    </section>
  );
}

/** A section within a card. */
export function Part({ title, children }: Headed) {
  return (
    <section class="part stack">
      <h3>{title}</h3>
      {children}
    </section>
  );
}

/** What it holds is not read until it is opened. */
export function Fold({ title, children }: Headed) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{title}</summary>
      {isOpen && children}
    </details>
  );
}

export function Problem({ error }: { error: unknown }) {
  return (
    <p class="notice tone-bad prose" role="alert">
      {messageOf(error)}
    </p>
  );
}

/** What was last read stays up through a failure. The banner reports an outage, and this any other. */
export function Loaded<Data>(props: {
  query: Loading<Data>;
  children: (data: Data) => ComponentChildren;
}) {
  const { data, error } = props.query;
  if (data !== undefined) {
    return (
      <>
        {isRefusal(error) && <Problem error={error} />}
        {props.children(data)}
      </>
    );
  }
  return error ? <Problem error={error} /> : <p class="muted loading">Loading…</p>;
}

export function Tabs(props: {
  label: string;
  tabs: [label: string, href: string, isCurrent: boolean][];
}) {
  return (
    <nav class="tabs" aria-label={props.label}>
      {props.tabs.map(([label, href, isCurrent]) => (
        <a key={label} href={href} aria-current={isCurrent ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}

/** A choice that is kept in the address, under `name`. Each option is a value, or a value and its label. */
export function Filter(props: {
  name: string;
  label: string;
  options: readonly (string | [value: string, label: string])[];
}) {
  const { name, label } = props;
  const { given, choose } = useChoices();
  const options = props.options.map((one) => (typeof one === "string" ? [one, one] : one));
  return (
    <select
      class="filter"
      aria-label={label}
      value={given[name] ?? ""}
      onChange={({ currentTarget }) => choose({ [name]: currentTarget.value, show: undefined })}
    >
      <option value="">{label}: any</option>
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

const TYPING_MS = 250;

/** Text that is kept in the address, under `name`, whenever typing pauses. */
export function Search({ name, label }: { name: string; label: string }) {
  const { given, href } = useChoices();
  const { route } = useLocation();
  const value = given[name] ?? "";
  const [text, setText] = useState(value);
  // The address overrules the field only when something else has changed it, such as going back.
  const sent = useRef(value);
  useEffect(() => {
    if (value !== sent.current) setText(value);
    sent.current = value;
  }, [value]);
  const next = text.trim() !== value && href({ [name]: text.trim(), show: undefined });
  useEffect(() => {
    if (!next) return;
    const timer = setTimeout(() => {
      sent.current = text.trim();
      route(next, true);
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [next, text, route]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={text}
      onInput={({ currentTarget }) => setText(currentTarget.value)}
    />
  );
}

/** How many items a list is to show, which `More` raises. */
export const useShown = (usual: number) =>
  Math.min(Math.abs(Math.floor(Number(useChoices().given.show))) || usual, MOST_SHOWN);

export function More({ hasMore, shown }: { hasMore: boolean; shown: number }) {
  const { choose } = useChoices();
  if (!hasMore) return null;
  return (
    <button type="button" class="more" onClick={() => choose({ show: shown * 2 })}>
      Show more
    </button>
  );
}
