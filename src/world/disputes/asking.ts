import { defaults, limits } from "../../protocol/limits.ts";
import { sameName } from "../../protocol/names.ts";
import type { Addressee } from "../../protocol/records/addresses.ts";
import type { DisputeStep } from "../../protocol/records/disputes.ts";
import { roomTerms } from "../../protocol/records/rooms.ts";
import { partnerRunOf } from "../confinement.ts";
import { asWorld, type World } from "../context.ts";
import { type FindingRow, makersOf } from "../findings/rows.ts";
import {
  everyone,
  type MemberRow,
  memberById,
  memberByName,
  memberView,
} from "../members/directory.ts";
import { screen } from "../scheduling/admission.ts";
import { ANYONE } from "../tasks/addressing.ts";
import { type Draft, isAddressed, PLAIN } from "../tasks/drafts.ts";
import { addErrand } from "../tasks/growing.ts";
import { roomDraft } from "../tasks/room-drafts.ts";
import { type Address, policyOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { storeRun } from "../tasks/runs.ts";
import { stopOver } from "../tasks/stopping.ts";
import { type DisputeRow, liveSidesOf } from "./rows.ts";

type Asked = Pick<Draft, "kind" | "title" | "address"> & Partial<Draft>;

const JUDGES = {
  check: { kind: "check", needs: "checker", verb: "Run a check that decides" },
  judge: { kind: "arbitration", needs: undefined, verb: "Judge" },
  person: { kind: "arbitration", needs: "person", verb: "Settle" },
} as const;

/** Makes the tasks of a step, and gives their ids. There are none if nobody could take them. */
export function ask(
  world: World,
  dispute: DisputeRow,
  step: Exclude<DisputeStep, "evidence">,
): string[] {
  const sides = liveSidesOf(world, dispute);
  if (step === "more") return sides.flatMap((side) => askForMore(world, dispute, side));
  if (step === "room") return askToMeet(world, dispute, sides);

  const findings = sides.flat();
  const parties = [...new Set(findings.flatMap((one) => makersOf(world, one)))];
  const { kind, needs, verb } = JUDGES[step];
  const named = world.info.charter.disputes?.[step] ?? {};
  const address = addressFor(
    world,
    step === "judge" && !isAddressed(named) ? { role: "verifier" } : named,
    needs,
    parties,
  );
  if (!address) return [];
  const task = addTask(world, dispute, parties, {
    kind,
    needs,
    address,
    title: `${verb} the dispute ${dispute.id}`,
    description: `Findings disagree; the dispute lists them. Answer with \`upholds\`, the id of the one that holds, or with the verdict reject if you cannot tell.`,
    input: { dispute: dispute.id, sides: sides.map((side) => side.map(({ id }) => id)) },
  });
  for (const { id } of findings)
    world.sql.run("UPDATE findings SET heard_by = ? WHERE id = ?", task, id);
  return [task];
}

/** A sub-agent claims only its own task, so whoever spawned it speaks for its finding. */
function speakerFor(world: World, finding: FindingRow): MemberRow | undefined {
  return makersOf(world, finding)
    .map((id) => memberById(world, id))
    .find((member) => member?.state === "active" && member.parent === null);
}

/** Every side must be there, and must agree, since the losers' findings are rejected. */
function askToMeet(world: World, dispute: DisputeRow, sides: FindingRow[][]): string[] {
  const bySide = sides.map((side) => side.flatMap((one) => speakerFor(world, one)?.id ?? []));
  const members = [...new Set(bySide.flat())];
  const canMeet = members.length > 1 && members.length <= limits.roomMembers;
  if (!canMeet || bySide.some((side) => side.length === 0)) return [];
  const terms = roomTerms.parse({
    ...world.info.charter.disputes?.room,
    members,
    turns: "round-robin",
  });
  const task = addTask(world, dispute, [], {
    ...roomDraft(terms),
    title: `Settle the dispute ${dispute.id}`,
    description: "Your findings disagree. Compare the evidence, and agree on which one holds.",
    input: { dispute: dispute.id, sides: sides.map((side) => side.map(({ id }) => id)) },
  });
  return [task];
}

/** A side that joined the dispute after its room opened had no say there. */
export function metAllSides(world: World, dispute: DisputeRow, room: TaskRow): boolean {
  const members = policyOf(room).room?.members ?? [];
  const wasThere = (one: FindingRow) => makersOf(world, one).some((id) => members.includes(id));
  return liveSidesOf(world, dispute).every((side) => side.some(wasThere));
}

function askForMore(world: World, dispute: DisputeRow, side: FindingRow[]): string[] {
  for (const finding of side) {
    const author = speakerFor(world, finding);
    if (!author) continue;
    const task = addTask(world, dispute, [], {
      kind: "question",
      address: { ...ANYONE, assignee: author.id },
      title: `Give more evidence for ${finding.id}`,
      description: `Your finding is disputed in ${dispute.id}. Answer with \`evidence\` that bears it out, or withdraw it.`,
      input: { dispute: dispute.id, finding: finding.id },
    });
    return [task];
  }
  return [];
}

/** The address, if some member who is no party answers to it. */
function addressFor(
  world: World,
  to: Addressee,
  needs: MemberRow["kind"] | undefined,
  parties: string[],
): Address | undefined {
  const { role = null, skill = null } = to;
  const assignee =
    to.assignee && (memberById(world, to.assignee) ?? memberByName(world, to.assignee));
  const candidates =
    to.assignee === undefined
      ? everyone(world, limits.membersPerWorld, needs)
      : [assignee || []].flat();
  const taker = candidates
    .map(memberView)
    .find(
      (one) =>
        one.state === "active" &&
        one.kind === (needs ?? one.kind) &&
        !parties.includes(one.id) &&
        sameName(one.role, role ?? one.role) &&
        (skill === null || one.skills.some((has) => sameName(has, skill))),
    );
  return taker && { role, skill, assignee: assignee ? taker.id : null };
}

/** Agents' rounds are part of the run, and of its budget. People take their time, so no run waits for them. */
function addTask(world: World, dispute: DisputeRow, parties: string[], asked: Asked): string {
  const draft: Draft = {
    ...PLAIN,
    ...asked,
    key: `${dispute.id}/${asked.kind}-${dispute.rounds + 1}`,
    deadline: world.info.charter.disputes?.expires ?? defaults.requestExpiry,
    errand: "dispute",
    dispute: { id: dispute.id, parties },
  };
  const root = dispute.run === null ? undefined : taskRow(world, dispute.run);
  const isOpen = root?.kind === "group" && root.state === "waiting" && !stopOver(world, root);
  if (!isOpen || asked.needs === "person") {
    // A run of its own is no way out of a partner's.
    const origin = root && partnerRunOf(world, root.id);
    return storeRun(asWorld(world), { tasks: 1, metadata: undefined }, { ...draft, origin }).id;
  }
  const id = addErrand(world, root, draft);
  screen(world, taskRow(world, id));
  return id;
}
