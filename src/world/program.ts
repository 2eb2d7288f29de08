import logAndMembers from "../../migrations/world/0001-log-and-members.sql";
import artifacts from "../../migrations/world/0002-artifacts.sql";
import tasks from "../../migrations/world/0003-tasks.sql";
import governance from "../../migrations/world/0004-governance.sql";
import knowledge from "../../migrations/world/0005-knowledge.sql";
import search from "../../migrations/world/0006-search.sql";
import agents from "../../migrations/world/0007-agents.sql";
import merges from "../../migrations/world/0008-merges.sql";
import attaching from "../../migrations/world/0009-attaching.sql";
import rooms from "../../migrations/world/0010-rooms.sql";
import topology from "../../migrations/world/0011-topology.sql";
import partners from "../../migrations/world/0012-partners.sql";
import remotes from "../../migrations/world/0013-remotes.sql";
import briefs from "../../migrations/world/0014-briefs.sql";
import poolsAndTemplates from "../../migrations/world/0015-pools-and-templates.sql";
import usage from "../../migrations/world/0016-usage.sql";
import keeping from "../../migrations/world/0017-keeping.sql";
import type { Call, PartnerRuleName, WorldRuleName } from "../kernel/call.ts";
import type { Founding, Rang, WorldMessage } from "../kernel/messages.ts";
import { hasTables, migrate } from "../kernel/migrations.ts";
import type { Home, ImportMessage } from "../kernel/moving/stages.ts";
import { refuseIfDeleted, tombstoneOf } from "../kernel/moving/tombstones.ts";
import { sizedForMember } from "../kernel/pages.ts";
import { refuse, refuseUnpublished } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import type { Rehearsal } from "../kernel/templates.ts";
import { NO_TENANCY } from "../kernel/tenancy.ts";
import type { Program } from "../kernel/write-path.ts";
import { catalogue } from "../protocol/catalogue.ts";
import { isWrite } from "../protocol/operation.ts";
import { timedTasks } from "./attempts/clocks.ts";
import { type Agency, authorityOf, type Caller, newCascade, type World } from "./context.ts";
import { hearPush, isPushId } from "./exchanges/pushes.ts";
import { partnerRules } from "./exchanges/rules.ts";
import { checkMayAdd } from "./fullness.ts";
import { KEEP, keepUp } from "./keeping/timing.ts";
import { emit, LOG_TOPIC } from "./log/append.ts";
import { noteWork } from "./mail/loops.ts";
import { identify, permit } from "./members/callers.ts";
import { infoOf, storeFounding, storeTenancy } from "./members/charter.ts";
import { setAlarm, takeDueTimers } from "./members/objects.ts";
import {
  adopt,
  beginImport,
  isImporting,
  openImported,
  prepare,
  takeName,
} from "./moving/importing.ts";
import { publicationOf } from "./partners/admitting.ts";
import { identifyPartner, type PartnerCaller } from "./partners/rows.ts";
import { fireTrigger, openTrigger } from "./plans/triggers.ts";
import { claimForPool, type PoolCaller, poolCallerOf } from "./pools/claiming.ts";
import { react } from "./reactions.ts";
import { undone } from "./rehearsal.ts";
import { noteCall } from "./remotes/hearing.ts";
import { hearCancel, hearPushed } from "./remotes/reacting.ts";
import { isCallId } from "./remotes/rows.ts";
import { shutOutTenant } from "./rooms/membership.ts";
import { agentTimerRules, rules, timerRules } from "./rules.ts";
import { redacted } from "./sharing/redacting.ts";
import { fence } from "./tasks/attempts.ts";
import { adoptTenancy } from "./tenancy/adopting.ts";
import { follow } from "./tenancy/templates.ts";
import { hearNote, noteUse, reportUsage, USAGE_CAUSE } from "./usage/metering.ts";
import { pace, tenantRate } from "./usage/quotas.ts";
import { tellWatchers } from "./watching.ts";
import { hearDelivery } from "./webhooks/feeding.ts";

/** Runs a rule, then the reactions to what it emitted, and then tells whoever sleeps or subscribes. */
function within<Output>(step: Step, agency: Agency, rule: (world: World) => Output): Output {
  const cascade = newCascade();
  const world: World = {
    ...step,
    info: infoOf(step),
    agency,
    cascade,
    react: () => react(world),
    wake(topic, isSpent) {
      cascade.woken.add(topic);
      step.wake(topic, isSpent);
    },
  };
  const output = rule(world);
  if (cascade.woken.has(LOG_TOPIC)) keepUp(world);
  // A world that was only created is not woken again to be counted.
  if (cascade.woken.has(LOG_TOPIC) && agency.cause !== "call:worlds.create") noteUse(world);
  do world.react();
  while (tellWatchers(world));
  return output;
}

const byTenant = (actor: string, operation: string): Agency => ({
  actor,
  authority: "tenant",
  cause: `call:${operation}`,
});
const byItself = (cause: string): Agency => ({ actor: "world", authority: "world", cause });

export function asKeeper<Output>(step: Step, work: (world: World) => Output): Output {
  refuseIfDeleted(step.sql);
  return within(step, byItself(`timer:${KEEP}`), work);
}

/** A write's texts are redacted at the door. */
function inputFor(world: World, caller: Caller, { operation, input }: Call): object {
  const declared = catalogue[operation];
  if (isWrite(declared)) return redacted(world, input);
  return caller.kind === "member" ? sizedForMember(declared, input) : input;
}

function asPartner(step: Step, partner: PartnerCaller, { rule, input, trace }: Call): unknown {
  const agency = { actor: partner.id, authority: "partner", cause: `call:${rule}` };
  return within(step, agency, (world) => {
    if (!world.info.charter.skills?.length) refuseUnpublished();
    return partnerRules[rule as PartnerRuleName](
      { ...world, prompting: { trace } },
      partner,
      input as never,
    );
  });
}

function asPool(step: Step, pool: PoolCaller, { input }: Call): unknown {
  const agency = { actor: "world", authority: "world", cause: "call:pools.claim" };
  return within(step, agency, (world) => claimForPool(world, pool, input as never));
}

/** Neither is a member, and each has rules of its own. */
type Outsider = PartnerCaller | PoolCaller;
const isOutsider = (caller: Caller | Outsider) =>
  caller.kind === "partner" || caller.kind === "pool";

function hearerOf(cause: string) {
  if (cause === USAGE_CAUSE) return hearNote;
  if (isCallId(cause)) return hearCancel;
  return isPushId(cause) ? hearPush : hearDelivery;
}

export const worldProgram: Program<Caller | Outsider> = {
  migrations: [
    logAndMembers,
    artifacts,
    tasks,
    governance,
    knowledge,
    search,
    agents,
    merges,
    attaching,
    rooms,
    topology,
    partners,
    remotes,
    briefs,
    poolsAndTemplates,
    usage,
    keeping,
  ],
  timers: Object.fromEntries(
    Object.entries(timerRules).map(([kind, rule]) => [
      kind,
      (step: Step, subject: string) =>
        within(step, byItself(`timer:${kind}`), (world) => rule(world, subject)),
    ]),
  ),
  timedRows: timedTasks,
  hearDelivery: (step, delivery, outcome) =>
    within(step, byItself("timer:delivery"), (world) =>
      hearerOf(delivery.cause)(world, delivery, outcome),
    ),
  whenAbsent(_, { sql }) {
    refuseIfDeleted(sql);
    refuse(
      "not_found",
      "The tenant has no world of that name. List its worlds, or create this one.",
    );
  },
  identify(step, call) {
    const { credential } = call;
    // A key's number says nothing of its tenant, and a frame's calls arrive by no address of their own.
    if (credential.kind === "operator" || credential.tenant !== infoOf(step).tenant)
      throw new Error("A call from outside its tenant reached a world.");
    if (credential.kind === "pool") return poolCallerOf(credential);
    return credential.kind === "partner" ? identifyPartner(step, credential) : identify(step, call);
  },
  pace,
  tenantRate,
  fence: (step, caller, call) => (isOutsider(caller) ? caller : fence(step, caller, call)),
  permit: (caller, call) => isOutsider(caller) || permit(caller, call),
  rule(step, caller, call) {
    if (caller.kind === "partner") return asPartner(step, caller, call);
    if (caller.kind === "pool") return asPool(step, caller, call);
    const agency = {
      actor: caller.id,
      authority: authorityOf(caller),
      cause: `call:${call.operation}`,
    };
    return within(step, agency, (world) => {
      checkMayAdd(world, caller, call);
      noteWork(world, caller, call.rule);
      // The service parsed the input for this very rule.
      return rules[call.rule as WorldRuleName](
        { ...world, prompting: { trace: call.trace, task: caller.attempt?.task } },
        caller,
        inputFor(world, caller, call) as never,
      );
    });
  },
};

/** Takes in a message that comes with no token. Refusing one from an outbox has it sent again later. */
export function receive(step: Step, message: WorldMessage): unknown {
  const exists = hasTables(step.sql);
  if (message.type === "found") return takeName(step.sql, message.id) && found(step, message);
  if (message.type === "import.begin") return beginImport(step, message.id);
  if (message.type === "import.open")
    return isImporting(step.sql, message.id) && open(step, message);
  if (message.type === "template.rehearse") return rehearseTemplate(step, message);
  if (message.type === "usage.collect") return reportUsage(step, message);
  if (!exists && message.type === "card.open") refuseUnpublished();
  if (!exists && message.type === "rang" && tombstoneOf(step.sql)) return;
  // A tenancy may be for the next world of this name, and its tenant sends none to a deleted one.
  if (!exists && message.type !== "tenancy") refuseIfDeleted(step.sql);
  if (!exists) refuse("unavailable", "The world has not been founded yet.");
  switch (message.type) {
    case "tenancy": {
      const last = infoOf(step).tenancy;
      if (!storeTenancy(step, message.tenancy)) return false;
      return within(step, byItself("message:tenancy"), (world) => {
        shutOutTenant(world);
        adoptTenancy(world, last);
      });
    }
    case "template":
      return within(step, byTenant(message.by, "templates.put"), (world) => follow(world, message));
    case "card.open":
      return within(step, byItself("message:card"), publicationOf);
    case "remote.heard":
      return within(step, byItself("message:remote"), (world) => noteCall(world, message));
    case "remote.pushed":
      return within(step, byItself("message:push"), (world) => hearPushed(world, message.call));
    case "rang":
      return hearRing(step, message);
    case "trigger.open":
      return within(step, byItself(`trigger:${message.trigger}`), (world) =>
        openTrigger(world, message.trigger),
      );
    case "trigger.fire":
      return within(step, byItself(`trigger:${message.trigger}`), (world) =>
        fireTrigger({ ...world, prompting: { trace: message.trace } }, message),
      );
  }
}

function found(step: Step, founding: Founding): void {
  migrate(step.sql, worldProgram.migrations);
  storeFounding(step, founding);
  within(step, byTenant(founding.by, "worlds.create"), (world) => {
    adoptTenancy(world);
    emit(world, "world.created", founding.id, { data: { version: 1 } });
    if (founding.following) follow(world, founding.following, Object.keys(founding.charter));
  });
}

/** Only a world can check a plan, so for a template alone one that never exists is founded, and undone. */
function rehearseTemplate(step: Step, { edition, tenant }: Rehearsal): void {
  const following = {
    type: "template",
    seq: Number.MAX_SAFE_INTEGER,
    edition,
    keepsOwn: false,
    by: "",
  } as const;
  const founding = {
    id: "",
    tenant,
    name: edition.name,
    charter: {},
    tenancy: NO_TENANCY,
    by: "",
    at: step.now,
  };
  const stage = { ...step, wake() {} };
  undone(stage, () => {
    if (!hasTables(step.sql)) receive(stage, { type: "found", ...founding });
    receive(stage, following);
  });
}

/** Does some of what follows an archive's last line. */
export function settleImport(step: Step, home: Home, fileBytes: number) {
  adopt(step, worldProgram, home, fileBytes);
  return within(step, byItself("call:imports.finish"), prepare);
}

function open(step: Step, { tenancy, by }: ImportMessage & { type: "import.open" }): void {
  storeTenancy(step, tenancy);
  within(step, byTenant(by, "imports.finish"), (world) => {
    adoptTenancy(world);
    openImported(world);
  });
  migrate(step.sql, worldProgram.migrations);
}

/** The agent's clock may be a little ahead of the world's, and what it rang for is due all the same. */
function hearRing(step: Step, { member, at }: Rang): void {
  within({ ...step, now: Math.max(step.now, at) }, byItself("timer:agent"), (world) => {
    for (const { kind, subject } of takeDueTimers(world, member, at))
      agentTimerRules[kind](world, subject || member);
    setAlarm(world, member);
  });
}
