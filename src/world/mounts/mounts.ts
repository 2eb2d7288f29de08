import type { MountSource } from "../../kernel/call.ts";
import { refuse } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { toTime } from "../../protocol/durations.ts";
import { foldName } from "../../protocol/names.ts";
import { isWithin } from "../../protocol/paths.ts";
import type { Mount } from "../../protocol/records/connections.ts";
import type { Caller, Rule, World } from "../context.ts";
import { declaredIn } from "../declared.ts";
import { emit } from "../log/append.ts";
import { canSee, type Scope } from "../visibility.ts";

interface MountRow {
  folded_name: string;
  created_at: number;
  source: string;
}

const mounts = declaredIn<MountRow>("mounts");
const sourceOf = (row: MountRow): MountSource => JSON.parse(row.source);
const folderOf = (row: MountRow) => `mounts/${sourceOf(row).name}/`;

/** A role may know of a mount if it may read any of it. */
function isKnownTo(caller: Caller, row: MountRow): boolean {
  if (caller.confinedTo && !sourceOf(row).shareable) return false;
  const folder = folderOf(row);
  return (
    caller.kind === "tenant" ||
    isWithin(folder, caller.role.read) ||
    caller.role.read.some((prefix) => prefix.startsWith(folder))
  );
}

function mountView(caller: Caller, row: MountRow): Mount {
  const { name, type, credentials, shareable, ...place } = sourceOf(row);
  const shown = caller.kind === "tenant" ? place : {};
  return {
    name,
    path: folderOf(row),
    type,
    ...shown,
    hasCredentials: credentials !== null,
    shareable,
    createdAt: toTime(row.created_at),
  };
}

function announce(world: World, row: MountRow, type: "mount.declared" | "mount.deleted"): void {
  emit(world, type, sourceOf(row).name, { audience: { path: folderOf(row) } });
}

export const putMount: Rule<"mounts.put"> = (world, caller, source) => {
  if (!mounts.find(world, source.name)) mounts.checkRoom(world, "mountsPerWorld");
  const row = world.sql.one<MountRow>(
    "INSERT INTO mounts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET source = excluded.source RETURNING *",
    ...[foldName(source.name), world.now, JSON.stringify(source)],
  );
  announce(world, row, "mount.declared");
  return mountView(caller, row);
};

export const listMounts: Rule<"mounts.list"> = (world, caller, paging) =>
  mounts.page(world, paging, (row) =>
    isKnownTo(caller, row) ? mountView(caller, row) : undefined,
  );

export const deleteMount: Rule<"mounts.delete"> = (world, caller, { name }) => {
  const row = mounts.named(world, name);
  world.sql.run("DELETE FROM mounts WHERE folded_name = ?", row.folded_name);
  announce(world, row, "mount.deleted");
  return mountView(caller, row);
};

/** Gives the service the source behind a path that the caller may read. */
export const openMount: Rule<"mount.open"> = (world, caller, { path }) => {
  const [, name = "", ...below] = path.split("/");
  if (name === "")
    refuse("not_found", "Name a mount, as in mounts/NAME/. mounts.list gives their names.");
  const row = mounts.named(world, name, (one) => isKnownTo(caller, one));
  const scopes: Scope[] = [sourceOf(row).shareable ? "shareable" : "world"];
  if (canSee(world, caller, { scopes, path: `${folderOf(row)}${below.join("/")}` }))
    return sourceOf(row);
  refuse("not_found", `There is no ${quote(path)} that you may read.`);
};
