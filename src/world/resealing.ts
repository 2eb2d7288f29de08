import { hasTables } from "../kernel/migrations.ts";
import { refuse } from "../kernel/refusal.ts";
import { reseal, type SealedColumn } from "../kernel/resealing.ts";
import type { Step } from "../kernel/step.ts";
import type { Vault } from "../kernel/vault.ts";
import { infoOf } from "./members/charter.ts";

const SEALED: SealedColumn[] = [
  ["world", "tenancy"],
  ["webhooks", "secret"],
  ["triggers", "secret"],
  ["mounts", "source"],
  ["hostings", "keys"],
  ["remotes", "credential"],
  ["pushes", "target"],
  ["erasure_jobs", "secret"],
];

export function resealWorld(step: Step, vault: Vault, key: string): void {
  if (!hasTables(step.sql)) refuse("unavailable", "The world has not been founded yet.");
  reseal(step, vault, { key, tenant: infoOf(step).tenant }, SEALED);
}
