import { checkCharter, worldView } from "../../kernel/charter.ts";
import type { Founding } from "../../kernel/messages.ts";
import type { RedactionPolicy } from "../../kernel/redaction.ts";
import { refuse, refuseField } from "../../kernel/refusal.ts";
import type { Step } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { Tenancy } from "../../kernel/tenancy.ts";
import { sameName } from "../../protocol/names.ts";
import type { Charter, World as WorldRecord } from "../../protocol/records/worlds.ts";
import type { Caller, Rule, World, WorldInfo } from "../context.ts";
import { emit, LOG_TOPIC } from "../log/append.ts";
import { isRole } from "./roles.ts";

type Stored = "stopped" | "template" | "tenancy" | "charter";
type WorldRow = Omit<WorldInfo, Stored> & Record<Stored, string>;

export const infoOf = (step: Step) => step.sql.kept("world", "info", () => readInfo(step));

function readInfo(step: Step): WorldInfo {
  const row = step.sql.one<WorldRow>(
    `SELECT id, tenant, name, epoch, version, created_at AS createdAt,
       coalesce(stopped, 'null') AS stopped, coalesce(template, 'null') AS template, tenancy, charter FROM world`,
  );
  return {
    ...row,
    stopped: JSON.parse(row.stopped),
    template: JSON.parse(row.template),
    tenancy: JSON.parse(row.tenancy),
    charter: JSON.parse(row.charter),
  };
}

export const newEpoch = (step: Step) => step.newId("e").slice(-6);

export function storeFounding(step: Step, founding: Founding): void {
  step.sql.run(
    `INSERT INTO world (only, id, tenant, name, epoch, version, created_at, tenancy, charter)
     VALUES (1, ?, ?, ?, ?, 1, ?, ?, ?)`,
    founding.id,
    founding.tenant,
    founding.name,
    newEpoch(step),
    founding.at,
    JSON.stringify(founding.tenancy),
    JSON.stringify(founding.charter),
  );
}

/** Says whether it was news. */
export function storeTenancy(step: Step, tenancy: Tenancy): boolean {
  if (tenancy.version <= infoOf(step).tenancy.version) return false;
  step.sql.run("UPDATE world SET tenancy = ?", JSON.stringify(tenancy));
  // The log's readers are judged afresh, which closes the streams of a revoked key.
  step.wake(LOG_TOPIC);
  return true;
}

/** A role's instructions reach only that role, and a pattern may spell out what it is to hide. */
export function worldFor(caller: Caller, info: WorldInfo): WorldRecord {
  const whole = worldView(info);
  if (caller.kind === "tenant") return whole;
  const roles = Object.entries(whole.roles).map(([name, role]) => {
    const { instructions, must, mustNot, ...shared } = role;
    return [name, sameName(name, caller.role.name) ? role : shared];
  });
  const sharing = whole.sharing && { ...whole.sharing, patterns: undefined };
  return { ...whole, roles: Object.fromEntries(roles), sharing };
}

export const getWorld: Rule<"worlds.get"> = (world, caller) => worldFor(caller, world.info);

export const updateWorld: Rule<"worlds.update"> = (world, _, { expectedVersion, ...changes }) => {
  const { info } = world;
  if (expectedVersion !== undefined && expectedVersion !== info.version) {
    const detail = `The charter is at version ${info.version}, not ${expectedVersion}. Read it again.`;
    refuse("version_conflict", detail, { currentVersion: info.version });
  }
  if (info.template) {
    const overrides = [...new Set([...info.template.overrides, ...Object.keys(changes)])];
    world.sql.run("UPDATE world SET template = ?", JSON.stringify({ ...info.template, overrides }));
  }
  replaceCharter(world, { ...info.charter, ...changes });
  return worldView(infoOf(world));
};

/** A pool's slot takes a role for each task, and so holds one only while it works. */
function rolesHeld({ sql }: World): string[] {
  const query = `SELECT role FROM members WHERE state != 'retired'
    AND (id NOT IN (SELECT member FROM pool_slots)
      OR id IN (SELECT executor FROM attempts INDEXED BY attempts_live WHERE ended_at IS NULL))
    GROUP BY folded_role`;
  return sql.all<{ role: string }>(query).map(({ role }) => role);
}

export function replaceCharter(world: World, charter: Charter): void {
  const { info } = world;
  checkCharter(charter);
  const dropped = rolesHeld(world).find((role) => !isRole(charter, role));
  if (dropped !== undefined) {
    const message = `leaves out ${quote(dropped)}, which members have; keep it, or move them first`;
    refuseField("wrong_state", "roles", message);
  }

  const version = info.version + 1;
  world.sql.run("UPDATE world SET charter = ?, version = ?", JSON.stringify(charter), version);
  emit(world, "world.updated", info.id, { data: { version } });
}

export function redactionOf({ sharing }: Charter): RedactionPolicy {
  return { secrets: sharing?.secrets ?? true, patterns: sharing?.patterns ?? [] };
}
