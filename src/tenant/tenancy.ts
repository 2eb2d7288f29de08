import type { Keyring } from "../kernel/credentials.ts";
import { worldAddress } from "../kernel/messages.ts";
import { post } from "../kernel/outbox.ts";
import type { Step } from "../kernel/step.ts";
import type { Tenancy } from "../kernel/tenancy.ts";
import { tenantOf } from "./context.ts";

export function keyringOf(step: Step): Keyring {
  const live = step.sql.all<{ number: number }>(
    "SELECT number FROM keys WHERE revoked_at IS NULL ORDER BY number",
  );
  const { issued } = step.sql.one<{ issued: number }>(
    "SELECT coalesce(max(number), 0) AS issued FROM keys",
  );
  return { issued, live: live.map((key) => key.number) };
}

export function tenancyOf(step: Step): Tenancy {
  return { version: tenantOf(step).tenancy_version, keyring: keyringOf(step) };
}

/** Sends every world the tenancy as it now stands. All have it once the rows with this cause are delivered. */
export function announce(step: Step, cause: string): void {
  step.sql.run("UPDATE tenant SET tenancy_version = tenancy_version + 1");
  const message = { type: "tenancy", tenancy: tenancyOf(step) } as const;
  const tenant = tenantOf(step).id;
  for (const world of step.sql.all<{ folded_name: string }>("SELECT folded_name FROM worlds"))
    post(step, worldAddress(tenant, world.folded_name), message, cause);
}
