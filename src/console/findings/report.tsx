import { type Conclusion, type Report, reportMarkdown } from "../../client/index.ts";
import { percent, words } from "../format.ts";
import { Action } from "../parts/action.tsx";
import { Badge, bullets, Empty, Facts } from "../parts/basics.tsx";
import { Loaded, Section } from "../parts/page.tsx";
import { Reference, references } from "../parts/reference.tsx";
import { useQuery } from "../query.ts";
import { save } from "../save.ts";
import { useWorld } from "../world.ts";
import { Sides } from "./dispute.tsx";
import { Marks } from "./findings.tsx";

export function ReportView({ run }: { run: string }) {
  const { client } = useWorld();
  const report = useQuery(() => client.runs.report({ id: run }), [run], {
    on: (event) => event.run === run,
  });
  return <Loaded query={report}>{(one) => <Sections report={one} />}</Loaded>;
}

function Sections({ report }: { report: Report }) {
  const { conclusions, conflicts, gaps, dismissed, gone, omitted } = report;
  const saving = (
    <Action
      label="Download as Markdown"
      run={async () => save("report.md", new Blob([reportMarkdown(report)]))}
    />
  );
  const mentions = (list: Report["gone"]) =>
    list.map(({ id, statement }) => (
      <Reference key={id} to={`finding://${id}`}>
        {statement}
      </Reference>
    ));
  const lists = {
    Gaps: gaps.map(({ reason, ref, detail }) => [
      `${detail} `,
      <Reference key="" to={ref}>
        {reason === "task" ? "See the task" : `See it (${words(reason)})`}
      </Reference>,
    ]),
    Dismissed: mentions(dismissed),
    "No longer found": mentions(gone),
  };
  return (
    <div class="narrow">
      <Section title="Conclusions" actions={saving}>
        {conclusions.length === 0 && <Empty title="The run has concluded nothing." />}
        {conclusions.map((conclusion) => (
          <ConclusionCard key={conclusion.findings[0]?.id} conclusion={conclusion} />
        ))}
      </Section>
      {conflicts.length > 0 && (
        <Section title="Conflicts">
          {conflicts.map((conflict) => (
            <article key={conflict.sides[0]?.findings[0]?.id} class="card stack">
              <h3>
                {conflict.subject ?? "Opposing findings"} <Badge state={conflict.state} />
              </h3>
              <Sides
                {...conflict}
                settles={conflict.state === "settled" ? undefined : (conflict.dispute ?? undefined)}
              />
            </article>
          ))}
        </Section>
      )}
      {Object.entries(lists).map(
        ([title, items]) =>
          items.length > 0 && (
            <Section key={title} title={title}>
              <div class="card">{bullets(items)}</div>
            </Section>
          ),
      )}
      {omitted && <p class="muted">{omitted.detail}</p>}
    </div>
  );
}

function ConclusionCard({ conclusion }: { conclusion: Conclusion }) {
  const {
    statement,
    status,
    severity,
    confidence,
    authors,
    verifiedBy,
    evidence,
    findings,
    isNew,
  } = conclusion;
  const names = (actors: typeof authors) => actors.map(({ name }) => name).join(", ");
  return (
    <article class="card stack">
      <div class="row">
        <Marks of={{ status, severity }} />
        <span class="muted">
          {percent(confidence)} confidence · {isNew ? "new" : "found before"}
        </span>
      </div>
      <p class="prose">
        <Reference to={`finding://${findings[0]?.id}`}>{statement}</Reference>
      </p>
      <Facts
        of={{
          "Found by": names(authors),
          "Verified by": names(verifiedBy),
          Evidence: references(evidence),
        }}
      />
    </article>
  );
}
