import { useContext, useLayoutEffect, useState } from "preact/hooks";
import type { Task } from "../../client/index.ts";
import { DisputeCard } from "../findings/dispute.tsx";
import { capital, fieldOf, words } from "../format.ts";
import { Badge, bullets, Empty, Facts, Time, verbatim } from "../parts/basics.tsx";
import { Loaded, Page, Section } from "../parts/page.tsx";
import { references } from "../parts/reference.tsx";
import { useQuery } from "../query.ts";
import { Steering } from "../run/steering.tsx";
import { useWorld } from "../world.ts";
import { Answer } from "./answering.tsx";
import { NeedsContext } from "./finding.ts";

const SETTLING_MS = 500;

/** True for a moment after the cards change, when a click may have been meant for another. */
function useIsShifting(ids: string): boolean {
  const [settled, setSettled] = useState(ids);
  useLayoutEffect(() => {
    const timer = setTimeout(() => setSettled(ids), SETTLING_MS);
    return () => clearTimeout(timer);
  }, [ids]);
  return settled !== ids;
}

export function Needs() {
  const needs = useContext(NeedsContext);
  const isShifting = useIsShifting(String(needs.data?.asked.map(({ id }) => id)));
  return (
    <Page title="Needs you">
      <Loaded query={needs}>
        {({ asked, disputes, blocked, count, hasMore }) => (
          <div class={isShifting ? "narrow shifting" : "narrow"}>
            {count === 0 && (
              <Empty title="Nothing needs you.">
                <p>Approvals, questions, disputes and blocked tasks come here as they arise.</p>
              </Empty>
            )}
            {asked.length > 0 && (
              <Section title="To answer">
                {asked.map((task) => (
                  <Asked key={task.id} task={task} />
                ))}
              </Section>
            )}
            {disputes.length > 0 && (
              <Section title="Disputes">
                {disputes.map((dispute) => (
                  <DisputeCard key={dispute.id} dispute={dispute} />
                ))}
              </Section>
            )}
            {blocked.length > 0 && (
              <Section title="Blocked">
                {blocked.map((task) => (
                  <Blocked key={task.id} task={task} />
                ))}
              </Section>
            )}
            {hasMore && <p class="muted">More are shown as these are dealt with.</p>}
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Where({ task, label }: { task: Task; label: string }) {
  const { client, to } = useWorld();
  const title = useQuery(() => client.runs.get({ id: task.run }), [task.run], { on: () => false })
    .data?.title;
  return (
    <p class="muted">
      {label} · <a href={to(`runs/${task.run}`, { task: task.id })}>{title ?? task.run}</a> ·{" "}
      <Time at={task.createdAt} />
    </p>
  );
}

function Asked({ task }: { task: Task }) {
  const isPermission = task.kind === "approval" && task.subject === null;
  const more = task.kind === "question" && task.description !== task.title && task.description;
  return (
    <article class="card stack">
      <header>
        <Where task={task} label={isPermission ? "Permission" : capital(task.kind)} />
        <h3>{task.title}</h3>
      </header>
      {more && <p class="prose">{more}</p>}
      <Grounds task={task} />
      <Answer task={task} />
    </article>
  );
}

/** What one must see to decide: an action's exact details, or the very versions that are judged. */
export function Grounds({ task }: { task: Task }) {
  const { client } = useWorld();
  const { subject, input, kind, parent, deadline } = task;
  const load = async () => (subject || !parent ? null : client.tasks.get({ id: parent }));
  const asker = useQuery(load, [parent], { on: () => false }).data;
  const expires = deadline && <Time at={deadline} />;
  if (!subject) {
    const isPermission = kind === "approval";
    return (
      <Facts
        of={{
          "Asked by": asker?.lastAttempt?.agentName,
          "Working on": asker?.title,
          Reason: isPermission && task.description,
          Details: isPermission && verbatim(fieldOf(input, "details")),
          Expires: expires,
        }}
      />
    );
  }
  return (
    <Facts
      of={{
        "The task": subject.description ?? subject.title,
        "At issue": kind === "arbitration" && task.description,
        Criteria: bullets(subject.contract.criteria),
        Summary: subject.summary,
        Artifacts: references(subject.artifacts),
        Commit: subject.commit && <code>{subject.commit.hash}</code>,
        Output: verbatim(subject.output),
        Evidence: references(subject.evidence),
        Round: subject.round > 1 && subject.round,
        Expires: expires,
      }}
    />
  );
}

function Blocked({ task }: { task: Task }) {
  return (
    <article class="card stack">
      <header>
        <Where task={task} label={capital(words(task.blocked?.reason ?? ""))} />
        <h3>
          {task.title} <Badge state="blocked" />
        </h3>
      </header>
      <p class="prose">{task.blocked?.detail}</p>
      <Facts
        of={{
          "Last tried by": task.lastAttempt?.agentName,
          "Fails by itself": <Time at={task.blocked?.until} />,
        }}
      />
      <div class="row">
        <Steering task={task} />
      </div>
    </article>
  );
}
