import type { Finding } from "../../client/index.ts";
import { capital, percent } from "../format.ts";
import { Action } from "../parts/action.tsx";
import { bullets, Facts, Time } from "../parts/basics.tsx";
import { Field } from "../parts/form.tsx";
import { Loaded, Page, Section } from "../parts/page.tsx";
import { Reference, references, Staleness } from "../parts/reference.tsx";
import { useQuery } from "../query.ts";
import { useWorld } from "../world.ts";
import { aboutFindings, Marks } from "./findings.tsx";
import { Trail } from "./trail.tsx";

const VERBS = { verify: "Verified", accept: "Accepted", reject: "Rejected" };

export function FindingView({ id }: { id: string }) {
  const { client } = useWorld();
  const query = useQuery(() => client.findings.get({ id }), [id], aboutFindings);
  const finding = query.data;
  return (
    <Page
      title={capital(finding?.kind ?? "finding")}
      about={finding && <Marks of={finding} />}
      actions={finding && <Judging finding={finding} />}
    >
      <Loaded query={query}>
        {(finding) => (
          <div class="narrow">
            <About finding={finding} />
            <Section title="Provenance">
              <Trail from={finding.ref} cited={finding.evidence.map(({ ref }) => ref)} />
            </Section>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function About({ finding }: { finding: Finding }) {
  const { to } = useWorld();
  const { author, task, dispute, supersededBy, subject, answer, confidence } = finding;
  const judgements = finding.judgements.map(({ verb, by, at, reason, evidence }) => (
    <>
      {VERBS[verb]} by {by.name} <Time at={at} />
      {reason && `: ${reason}`}
      {references(evidence)}
    </>
  ));
  return (
    <div class="card stack">
      <p class="prose statement">{finding.statement}</p>
      <Staleness of={finding} />
      <Facts
        of={{
          "Whole text": finding.fullText && <Reference to={finding.fullText} />,
          Subject: subject,
          Answer: answer !== null && String(answer),
          Evidence: references(finding.evidence) ?? "None",
          Confidence: confidence !== null && `${percent(confidence)}, by its author's word`,
          By: [author.name, ", ", <Time key="" at={finding.createdAt} />],
          "Made in": task && <Reference to={`task://${task}`}>Its task</Reference>,
          Source: finding.source,
          Expires: finding.validUntil && <Time at={finding.validUntil} />,
          Judgements: bullets(judgements),
          Dispute: dispute && <a href={to(`disputes/${dispute}`)}>See its sides</a>,
          "Superseded by": supersededBy && <Reference to={`finding://${supersededBy}`} />,
        }}
      />
    </div>
  );
}

function Judging({ finding: { id, status, stale } }: { finding: Finding }) {
  const { findings } = useWorld().client;
  if (status === "rejected" || status === "superseded") return null;
  return (
    <>
      {(status !== "accepted" || stale) && (
        <Action
          label="Accept"
          calls="findings.accept"
          ask="Accept this finding as a basis for work?"
          run={({ reason }) => findings.accept({ id, reason })}
        >
          <Field name="reason" label="Reason" />
        </Action>
      )}
      <Action
        label="Reject"
        calls="findings.reject"
        kind="danger"
        ask="Reject this finding?"
        run={({ reason }) => findings.reject({ id, reason })}
      >
        <p>All that rests on it becomes stale, and later runs of its series leave it out.</p>
        <Field name="reason" label="Reason" />
      </Action>
    </>
  );
}
