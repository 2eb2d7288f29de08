import type { Dispute } from "../../client/index.ts";
import { percent } from "../format.ts";
import { Action } from "../parts/action.tsx";
import { Badge, Empty, Time } from "../parts/basics.tsx";
import { Field } from "../parts/form.tsx";
import { Loaded, More, Page, useShown } from "../parts/page.tsx";
import { references } from "../parts/reference.tsx";
import { firstOf, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";
import { aboutFindings, FindingTabs } from "./findings.tsx";

const RANKS = {
  none: "No evidence",
  unchecked: "Outside evidence only",
  resolvable: "Evidence that resolves",
  verified: "Verified evidence",
  check: "Passed a check",
};

/** One dispute or, with no id, all of them. */
export function Disputes({ id }: { id: string }) {
  const { disputes } = useWorld().client;
  const shown = useShown(20);
  const load = async () =>
    id ? { items: [await disputes.get({ id })], hasMore: false } : firstOf(disputes.list, shown);
  const query = useQuery(load, [id, shown], aboutFindings);
  return (
    <Page title={id ? "Dispute" : "Disputes"}>
      <FindingTabs current="disputes" />
      <Loaded query={query}>
        {({ items, hasMore }) => (
          <div class="stack">
            <h2 class="unseen">Side by side</h2>
            {items.length === 0 && <Empty title="Nothing is disputed." />}
            {items.map((dispute) => (
              <DisputeCard key={dispute.id} dispute={dispute} />
            ))}
            <More hasMore={hasMore} shown={shown} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}

export function DisputeCard({ dispute }: { dispute: Dispute }) {
  const { id, subject, state, step, settledBy, reason } = dispute;
  return (
    <article class="card stack">
      <header>
        <p class="muted">
          Opened <Time at={dispute.createdAt} />
          {step && ` · at the step “${step}”`}
          {settledBy && ` · settled by ${settledBy}`}
        </p>
        <h3>
          {subject ?? "Opposing findings"} <Badge state={state} />
        </h3>
      </header>
      {reason && <p class="prose">{reason}</p>}
      <Sides {...dispute} settles={state === "settled" ? undefined : id} />
    </article>
  );
}

/** `settles` is the dispute that upholding a side would settle. */
export function Sides({
  sides,
  upheld,
  settles,
}: Pick<Dispute, "sides" | "upheld"> & { settles?: string | undefined }) {
  const { client, to } = useWorld();
  return (
    <div class="sides">
      {sides.map(({ answer, rank, findings }, index) => {
        const upholds = findings[0]?.id ?? "";
        const label = answer === null ? `Side ${index + 1}` : String(answer);
        return (
          <div key={upholds} class="side stack">
            <div class="row spread">
              <strong>{label}</strong>
              {findings.some(({ id }) => id === upheld) ? (
                <Badge state="upheld" />
              ) : (
                <span class="muted">{RANKS[rank]}</span>
              )}
            </div>
            {findings.map(({ id, statement, author, confidence, evidence }) => (
              <div key={id}>
                <a class="prose" href={to(`findings/${id}`)}>
                  {statement}
                </a>
                <p class="muted">
                  {author.name}
                  {confidence !== null && `, ${percent(confidence)} sure`}
                </p>
                {references(evidence)}
              </div>
            ))}
            {settles && (
              <div class="row foot">
                <Action
                  label="Uphold this side"
                  calls="disputes.settle"
                  ask={`Uphold “${label}”?`}
                  run={({ reason }) => client.disputes.settle({ id: settles, upholds, reason })}
                >
                  <p>The other sides are rejected, and all that rests on them becomes stale.</p>
                  <Field name="reason" label="Reason" />
                </Action>
              </div>
            )}
          </div>
        );
      })}
    </div>
  );
}
