import { pageOf } from "../../kernel/pages.ts";
import { overLimit, refuse, refuseField } from "../../kernel/refusal.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { limits } from "../../protocol/limits.ts";
import { findingRef } from "../../protocol/references.ts";
import { checkUnconfined } from "../confinement.ts";
import { type Caller, hasFinalSay, type Rule, type World } from "../context.ts";
import { refuseStatus } from "../findings/amending.ts";
import { hadAHandIn } from "../findings/judging.ts";
import { propose } from "../findings/proposing.ts";
import { type FindingRow, isLive, namedFinding } from "../findings/rows.ts";
import { stopWatching } from "../reads/uses.ts";
import { checkUnseated, isSealed } from "../seals.ts";
import { visibleRun } from "../tasks/run-rows.ts";
import { canSee, isOwnRun } from "../visibility.ts";
import { oppose } from "./opening.ts";
import {
  arenaOf,
  audienceOfDispute,
  type DisputeRow,
  disputeRow,
  disputeView,
  liveSidesOf,
  namedDispute,
} from "./rows.ts";
import { settle } from "./settling.ts";

export const createDispute: Rule<"disputes.create"> = (world, caller, input) => {
  checkUnseated(world, caller, "open a dispute");
  const finding = disputable(world, caller, namedFinding(world, caller, input.finding, "finding"));
  stopWatching(world, caller.attempt?.id, findingRef(finding.id));
  const rival = disputable(world, caller, rivalFor(world, caller, finding, input));
  if (rival.id === finding.id || arenaOf(rival) !== arenaOf(finding))
    refuseField("unacceptable", "against", `must be another finding of the scope ${finding.scope}`);
  if (rival.disputed && finding.disputed)
    refuseStatus(finding, `See ${[...new Set([finding.dispute, rival.dispute])].join(" and ")}.`);

  const { id, sides } = oppose(world, [[finding], [rival]]);
  if (![finding, rival].every((one) => sides.includes(one.id))) {
    const detail = `The dispute ${id} has ${limits.findingsPerDispute} findings. Wait until it is settled.`;
    refuse("limit_reached", detail, overLimit("findingsPerDispute"));
  }
  world.react();
  return disputeView(world, caller, disputeRow(world, id));
};

function disputable(world: World, caller: Caller, finding: FindingRow): FindingRow {
  if (!isOwnRun(world, caller, [finding.scope]))
    checkUnconfined(caller, "dispute a finding from outside it");
  if (!isLive(finding)) refuseStatus(finding, `There is nothing to dispute in ${finding.id}.`);
  if (isSealed(world, finding))
    refuse("wrong_state", `The finding ${finding.id} is sealed. Dispute it once it is unsealed.`);
  return finding;
}

function rivalFor(
  world: World,
  caller: Caller,
  finding: FindingRow,
  input: Parsed<"disputes.create">,
) {
  const { reason, against, evidence, confidence } = input;
  if (against !== undefined && reason === undefined && evidence.length === 0)
    return namedFinding(world, caller, against, "against");
  if (against !== undefined)
    refuseField(
      "unacceptable",
      "against",
      "has its own statement and evidence; leave out reason and evidence",
    );
  if (reason === undefined) refuseField("invalid_input", "reason", "is required, or else against");
  return propose(world, caller, {
    ...{ statement: reason, kind: "claim", evidence, confidence, supersedes: [], restsOn: [] },
    scope: arenaOf(finding),
    run: caller.attempt ? undefined : (finding.run ?? undefined),
  });
}

export const settleDispute: Rule<"disputes.settle"> = (world, caller, { id, upholds, reason }) => {
  const dispute = namedDispute(world, caller, id);
  checkUnseated(world, caller, "settle a dispute");
  if (!hasFinalSay(caller))
    refuse(
      "not_permitted",
      "Only a person or a tenant key settles a dispute. An agent judges one through its task.",
    );
  if (dispute.state === "settled")
    refuse("wrong_state", "The dispute is settled. Open another to contest that.", {
      state: dispute.state,
    });
  const findings = liveSidesOf(world, dispute).flat();
  if (caller.kind === "member" && findings.some((one) => hadAHandIn(world, caller, one)))
    refuse(
      "not_independent",
      "You had a hand in one of the sides. Another person, or a tenant key, must settle it.",
    );
  const upheld =
    findings.find((one) => one.id === upholds) ??
    refuseField(
      "unacceptable",
      "upholds",
      `must be one of ${findings.map((one) => one.id).join(", ")}`,
    );
  settle(world, dispute, {
    upheld,
    how: caller.kind === "tenant" ? "tenant" : "person",
    by: caller.id,
    reason,
  });
  return disputeView(world, caller, disputeRow(world, id));
};

export const getDispute: Rule<"disputes.get"> = (world, caller, { id }) =>
  disputeView(world, caller, namedDispute(world, caller, id));

function disputesAfter(world: World, state: string | undefined, after: number, count: number) {
  if (state === undefined) {
    const query = "SELECT * FROM disputes WHERE seq > ? ORDER BY seq LIMIT ?";
    return world.sql.all<DisputeRow>(query, after, count);
  }
  const query = "SELECT * FROM disputes WHERE state = ? AND seq > ? ORDER BY seq LIMIT ?";
  return world.sql.all<DisputeRow>(query, state, after, count);
}

export const listDisputes: Rule<"disputes.list"> = (world, caller, { state, run, ...paging }) => {
  if (run !== undefined) visibleRun(world, caller, run);
  return pageOf("disputes", paging, {
    origin: 0,
    rows: (after: number, count) => disputesAfter(world, state, after, count),
    position: (row) => row.seq,
    view(row) {
      const isWanted = row.run === (run ?? row.run);
      return isWanted && canSee(world, caller, audienceOfDispute(world, row))
        ? disputeView(world, caller, row)
        : undefined;
    },
  });
};
