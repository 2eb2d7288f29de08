import type { ComponentChildren } from "preact";
import { useContext, useId, useState } from "preact/hooks";
import { WorldContext } from "../world.ts";
import { Problem } from "./page.tsx";

/** A form's fields by name. One that is blank is absent. `button` is the value of the one pressed. */
export type Values = Partial<Record<string, string>>;

interface FieldProps {
  name: string;
  label: string;
  hint?: string | undefined;
  required?: boolean;
  value?: string | undefined;
  options?: readonly string[] | undefined;
  rows?: number | undefined;
  type?: "password" | undefined;
}

export function Field({ name, label, hint, required, value, options, rows, type }: FieldProps) {
  const id = useId();
  const shared = { id, name, required, "aria-describedby": hint && `${id}-hint` };
  const text = { ...shared, defaultValue: value, autocomplete: "off" };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options && (
        <select {...shared}>
          {options.map((option) => (
            <option key={option} value={option} selected={option === value || undefined}>
              {option || "–"}
            </option>
          ))}
        </select>
      )}
      {!options && rows && <textarea {...text} rows={rows} />}
      {!options && !rows && (type ? <input {...text} type="password" /> : <input {...text} />)}
      {hint && (
        <small id={`${id}-hint`} class="muted">
          {hint}
        </small>
      )}
    </div>
  );
}

/** Does something once at a time, keeps why it failed, and has the views read again. */
export function useDoing() {
  const world = useContext(WorldContext);
  const [state, setState] = useState<{ isBusy: boolean; error?: unknown }>({ isBusy: false });
  async function act(work: () => Promise<unknown>): Promise<boolean> {
    if (state.isBusy) return false;
    setState({ isBusy: true });
    const error = await work().then(
      () => undefined,
      (thrown) => thrown,
    );
    setState({ isBusy: false, error });
    world?.live.refresh();
    return error === undefined;
  }
  return { ...state, act };
}

/** What was typed stays if it is refused. */
export function Form(props: {
  submit(values: Values): Promise<unknown>;
  children: ComponentChildren;
}) {
  const { isBusy, error, act } = useDoing();
  async function onSubmit(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    const form = event.currentTarget;
    const entries = [...new FormData(form, event.submitter)].filter(([, text]) =>
      String(text).trim(),
    );
    const values = Object.fromEntries(entries.map(([name, text]) => [name, String(text)]));
    if (await act(async () => props.submit(values))) form.reset();
  }
  return (
    <form class="stack" aria-busy={isBusy} onSubmit={onSubmit}>
      {props.children}
      {error !== undefined && <Problem error={error} />}
    </form>
  );
}
