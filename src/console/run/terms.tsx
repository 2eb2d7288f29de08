import type { Contract, Result } from "../../client/index.ts";
import { Badge, bullets, Facts, verbatim } from "../parts/basics.tsx";
import { references } from "../parts/reference.tsx";

const GATES = ["check", "review", "approval", "commit"] as const;

export function ContractFacts({ contract }: { contract: Contract }) {
  const { artifacts, criteria, output, evidence } = contract;
  if (Object.keys(contract).length === 0) return <p class="muted">Any result is accepted.</p>;
  const atLeast = typeof evidence === "object" ? evidence.atLeast : undefined;
  return (
    <Facts
      of={{
        "Must write": references(artifacts?.map((path) => `artifact://${path}`)),
        Criteria: bullets(criteria),
        "Must cite": evidence && `${atLeast ?? 1} or more references`,
        "Must pass": GATES.flatMap((gate) =>
          contract[gate] ? gate.replace("commit", "merge") : [],
        ).join(", "),
        "Output schema": verbatim(output),
      }}
    />
  );
}

export function ResultFacts({ result }: { result: Result }) {
  const criteria = result.criteria?.map(
    ({ criterion, met }) => `${met === null ? "?" : met ? "Met" : "Not met"}: ${criterion}`,
  );
  return (
    <>
      <p class="prose">{result.summary}</p>
      <Facts
        of={{
          Verdict: result.verdict && (
            <Badge state={result.verdict === "approve" ? "approved" : "rejected"} />
          ),
          Criteria: bullets(criteria),
          Artifacts: references(result.artifacts),
          Commit: result.commit && <code>{result.commit.hash}</code>,
          Output: verbatim(result.output),
          Evidence: references(result.evidence),
          Risks: bullets(result.risks),
          "Held back by": bullets(result.blockedBy),
          Next: result.nextAction,
        }}
      />
    </>
  );
}
