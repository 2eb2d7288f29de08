import { refuseFields } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { rootOf } from "../../protocol/paths.ts";
import type { Contract, ProposedResult, Result } from "../../protocol/records/results.ts";
import { artifactRef, parseArtifact } from "../../protocol/references.ts";
import type { Fault } from "../../protocol/refusals.ts";
import { draftsBy } from "../artifacts/task-paths.ts";
import { draftOf, findVersion, readable, type Version } from "../artifacts/versions.ts";
import type { Caller, World } from "../context.ts";
import { upholdsFault } from "../disputes/policy.ts";
import { unconfirmedEffects } from "../effects/effects.ts";
import { asEvidence, pinned, type Resolved, resolveEvidence } from "../findings/evidence.ts";
import { noteUse } from "../reads/uses.ts";
import { childrenAllow } from "../tasks/children.ts";
import { outputFaults } from "../tasks/output-check.ts";
import { contractOf, type TaskRow } from "../tasks/rows.ts";
import type { Claim, Pin } from "../tasks/submissions.ts";
import { checkCommit } from "./commits.ts";
import { checkVerdict } from "./verdicts.ts";

type Attempt = { id: string; task: string };

/** Refuses a result with everything that it lacks. A partial one need only tell the truth. */
export function checkResult(
  world: World,
  caller: Caller,
  task: TaskRow,
  proposed: ProposedResult,
): Claim {
  const { attempt } = caller;
  if (!attempt) throw new Error("A result was submitted outside an attempt.");
  const contract = contractOf(world, task.id);
  const faults: Fault[] = [];
  const kept = (field: string, resolved: Resolved) => {
    if (!("fault" in resolved)) return [resolved];
    faults.push({ field, message: resolved.fault });
    return [];
  };

  const byPath = new Map<string, Version>();
  const named = proposed.artifacts.flatMap((text, index) =>
    kept(`artifacts[${index}]`, ownArtifact(world, caller, attempt, text)),
  );
  const required = (contract.artifacts ?? []).flatMap(
    (path) => draftOf(world, attempt, path) ?? [],
  );
  for (const version of [
    ...named.flatMap((one) => one.version ?? []),
    ...required,
    ...draftsBy(world, attempt),
  ]) {
    if (!byPath.has(version.path)) byPath.set(version.path, version);
  }
  const deliverables = [...byPath.values()];

  const citations = proposed.evidence.flatMap((item, index) =>
    kept(`evidence[${index}]`, resolveEvidence(world, caller, item)),
  );
  const evidence = citations.map(asEvidence);
  const cited = new Map<string, Version>();
  for (const { version, use } of citations) {
    if (use) noteUse(world, attempt, use);
    const isOtherDraft =
      version?.task === task.id &&
      !version.published &&
      byPath.get(version.path)?.version !== version.version;
    if (isOtherDraft) cited.set(`${version.path}@${version.version}`, version);
  }

  const {
    status,
    summary,
    output = null,
    risks,
    blockedBy,
    nextAction = null,
    verdict,
    upholds,
  } = proposed;
  const artifacts = deliverables.map(({ path, version }) => artifactRef({ path, version }));
  const { criteria, faults: verdictFaults } = checkVerdict(world, task, proposed, evidence);
  const { commit, faults: commitFaults } = checkCommit(world, task, proposed);
  const result = {
    status,
    summary,
    output,
    artifacts,
    evidence,
    commit,
    risks,
    blockedBy,
    nextAction,
    verdict,
    upholds,
    criteria,
  };
  const misplaced = upholdsFault(world, caller, task, proposed);
  if (misplaced) faults.push({ field: "upholds", message: misplaced });
  faults.push(...verdictFaults, ...commitFaults, ...looseEnds(world, task, status));
  if (status === "completed")
    faults.push(
      ...artifactFaults(contract, byPath),
      ...resultFaults(contract, proposed.output, evidence),
    );
  if (faults.length > 0) refuseFields("contract_unmet", faults);
  const pins = deliverables.map(pinOf);
  return { result, deliverables: pins, judged: pins, cited: [...cited.values()].map(pinOf) };
}

const pinOf = ({ path, version }: Version): Pin => ({ path, version });

function ownArtifact(world: World, caller: Caller, attempt: Attempt, text: string): Resolved {
  const reference = parseArtifact(text);
  if (reference.kind === "broken") return { fault: reference.fault };
  const { path, version } = reference;
  if (rootOf(path) === "scratch")
    return { fault: "names a scratch file, which only you can see; write it to shared/" };
  const own =
    version === undefined ? draftOf(world, attempt, path) : findVersion(world, path, version);
  if (own?.task === attempt.task) return pinned(reference, own);
  const fault = readable(world, caller, path, version)
    ? "which this task did not write; write it within this attempt, or cite it as evidence"
    : "which does not exist; write it within this attempt first";
  return { fault: `names ${quote(text)}, ${fault}` };
}

/** Nothing may be in flight below a result, and a completed one needs its required children. */
function* looseEnds(world: World, task: TaskRow, status: Result["status"]): Generator<Fault> {
  if (task.open_children > 0) {
    const message = `(${task.open_children}) have not ended; wait for them by delegating, or cancel them`;
    yield { field: "children", message };
  } else if (status === "completed") {
    const { state, detail } = childrenAllow(world, task);
    const fix = "Retry or replace them, submit a partial result, or fail";
    if (state === "failed")
      yield { field: "children", message: `that are required have failed. ${detail} ${fix}` };
  }
  for (const key of unconfirmedEffects(world, task)) {
    yield {
      field: "effects",
      message: `has ${quote(key)} begun and not confirmed; confirm it first`,
    };
  }
}

function* artifactFaults(contract: Contract, written: Map<string, Version>): Generator<Fault> {
  for (const path of contract.artifacts ?? []) {
    if (written.has(path)) continue;
    const message = `lacks ${quote(path)}, which the contract requires; write it within this attempt`;
    yield { field: "artifacts", message };
  }
}

/** What a contract finds lacking in a result's output and evidence. */
export function* resultFaults(
  contract: Contract,
  output: unknown,
  evidence: Result["evidence"],
): Generator<Fault> {
  if (contract.output && output === undefined) {
    yield { field: "output", message: "is required, and must fit the contract's schema" };
  } else if (contract.output) {
    yield* outputFaults(contract.output, output);
  }

  if (!contract.evidence) return;
  const { atLeast = 1, checked = false } = contract.evidence === true ? {} : contract.evidence;
  const counted = new Set(evidence.filter((one) => one.checked || !checked).map((one) => one.ref));
  if (counted.size >= atLeast) return;
  const kind = checked ? " that the world can check, such as artifact://shared/log.txt#L1-L5" : "";
  yield {
    field: "evidence",
    message: `has ${counted.size} of the ${atLeast} references that the contract requires${kind}`,
  };
}
