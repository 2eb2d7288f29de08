import type { ComponentChildren } from "preact";
import type { StaleReason } from "../../client/index.ts";
import { isWebAddress, pathOfReference } from "../paths.ts";
import { useWorld } from "../world.ts";
import { bullets } from "./basics.tsx";

/** A link to what a reference names, if there is anywhere to go; else its text. */
export function Reference({ to: text, children }: { to: string; children?: ComponentChildren }) {
  const inside = pathOfReference(useWorld().to, text);
  const label = children ?? <code>{text.replace(/^artifact:\/\//, "")}</code>;
  if (inside) return <a href={inside}>{label}</a>;
  if (!isWebAddress(text)) return <>{label}</>;
  return (
    <a href={text} target="_blank" rel="noopener noreferrer">
      {label}
      {children && ` (${URL.parse(text)?.host})`}
    </a>
  );
}

export const references = (refs: (string | { ref: string; note?: string | undefined })[] = []) =>
  bullets(
    refs
      .map((one) => (typeof one === "string" ? { ref: one, note: undefined } : one))
      .map(({ ref, note }) => (
        <>
          <Reference to={ref} /> {note}
        </>
      )),
  );

export function Staleness({ of }: { of: { stale: boolean; staleBecause: StaleReason[] } }) {
  if (!of.stale) return null;
  const reasons = of.staleBecause.map(({ ref, change, by }) => (
    <>
      <Reference to={ref} /> {change === "stale" ? "is stale" : `was ${change} by ${by}`}.
    </>
  ));
  return (
    <div class="notice tone-warn">
      <strong>Stale.</strong> It rests on something that has since changed.
      {bullets(reasons)}
    </div>
  );
}
