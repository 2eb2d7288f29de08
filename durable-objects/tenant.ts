import type { Bindings } from "../src/kernel/bindings.ts";
import type { Call } from "../src/kernel/call.ts";
import type { TenantMessage } from "../src/kernel/messages.ts";
import { hasTables } from "../src/kernel/migrations.ts";
import type { DeleteMessage } from "../src/kernel/moving/stages.ts";
import { tombstoneOf } from "../src/kernel/moving/tombstones.ts";
import { homeFor } from "../src/kernel/placement.ts";
import { type Answer, problemFrom } from "../src/kernel/refusal.ts";
import { secretsOf } from "../src/kernel/secrets.ts";
import { originsOf } from "../src/tenant/origins.ts";
import { findId, receive, tenantProgram } from "../src/tenant/program.ts";
import { bury, sweep } from "./deleting.ts";
import { Shell } from "./shell.ts";

export class TenantShell extends Shell {
  #creating: Promise<unknown> = Promise.resolve();

  constructor(ctx: DurableObjectState, env: Bindings) {
    super(ctx, env, tenantProgram);
  }

  /**
   * Each jurisdiction has an object of this name. The one outside them all takes every creation
   * in turn, so at most one becomes a tenant. It stores nothing of a tenant that is elsewhere.
   */
  create(foldedName: string, call: Call): Promise<Answer<unknown>> {
    const created = this.#creating.then(() =>
      homeFor(this.env, foldedName, call).then(
        // A copy, since an RPC result that is passed on must be disposed of.
        async (home) => structuredClone(await home.call(call)),
        (error): Answer<unknown> => ({
          ok: false,
          problem: problemFrom(error, call.operation, { requestId: call.requestId }),
        }),
      ),
    );
    this.#creating = created.catch(() => {});
    return created;
  }

  findId(): Promise<Answer<string | undefined>> {
    return this.host.change(findId);
  }

  async receive(message: TenantMessage): Promise<Answer<unknown>> {
    const { vault } = await secretsOf(this.env);
    return this.host.change((step) => receive(step, message, vault));
  }

  origins(): Promise<Answer<string[] | undefined>> {
    return this.host.change((step) => (hasTables(step.sql) ? originsOf(step) : undefined));
  }

  isDeleted(): boolean {
    return tombstoneOf(this.sql) !== undefined;
  }

  /** Its own outbox sends this, so it must exist until the moment when nothing is left. */
  override async destroy(message: DeleteMessage): Promise<boolean> {
    if (!(await sweep(this.env, message.folder))) return false;
    const isSame =
      hasTables(this.sql) && this.sql.first("SELECT 1 FROM tenant WHERE id = ?", message.id);
    if (!isSame) return true;
    await bury(this.ctx, message, this.host);
    return true;
  }
}
