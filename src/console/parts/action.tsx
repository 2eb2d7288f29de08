import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { OperationName } from "../../client/index.ts";
import { useMay } from "../needs/finding.ts";
import { Verbatim } from "./basics.tsx";
import { Form, useDoing, type Values } from "./form.tsx";
import { Problem } from "./page.tsx";

interface Props {
  label: string;
  /** A member whose role lacks this operation is not offered the action. */
  calls?: OperationName;
  /** With this, it asks first. The children are the dialog's fields. */
  ask?: string;
  children?: ComponentChildren;
  kind?: "primary" | "danger";
  run(values: Values): Promise<unknown>;
}

/** What an action gives back to have it shown once, such as a new token. */
export class Secret {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export function Action({ label, calls, ask, children, kind, run }: Props) {
  const [isOpen, setOpen] = useState(false);
  const [secret, setSecret] = useState<Secret>();
  const { isBusy, error, act } = useDoing();
  const may = useMay();
  if (calls && !may(calls)) return null;
  const close = () => {
    setOpen(false);
    setSecret(undefined);
  };
  const submit = async (values: Values) => {
    const outcome = await run(values);
    if (outcome instanceof Secret) setSecret(outcome);
    else close();
  };
  return (
    <>
      <button
        type="button"
        class={kind}
        aria-busy={isBusy}
        onClick={() => (ask ? setOpen(true) : act(() => run({})))}
      >
        {label}
      </button>
      {error !== undefined && <Problem error={error} />}
      {isOpen && !secret && (
        <Dialog title={ask ?? ""} onClose={close}>
          <Form submit={submit}>
            {children}
            <div class="row end">
              <button type="button" onClick={close}>
                Go back
              </button>
              <button type="submit" class={kind === "danger" ? "danger solid" : "primary"}>
                {label}
              </button>
            </div>
          </Form>
        </Dialog>
      )}
      {secret && (
        <Dialog title="Copy it now. It is not shown again." onClose={close}>
          <Verbatim value={secret.text} />
          <div class="row end">
            <Action label="Copy" run={() => navigator.clipboard.writeText(secret.text)} />
            <button type="button" class="primary" onClick={close}>
              Done
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}

function Dialog(props: { title: string; onClose(): void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={props.onClose}>
      <div class="stack">
        <h2 id={id}>{props.title}</h2>
        {props.children}
      </div>
    </dialog>
  );
}
