import { AgentShell } from "../durable-objects/agent.ts";
import { RoomShell } from "../durable-objects/room.ts";
import { app } from "./gateways/http/app.ts";
import type { Bindings } from "./kernel/bindings.ts";
import { sayInRoom, serviceFor } from "./service/inside.ts";

export { Pool } from "../durable-objects/pool.ts";
export { Tenant } from "../durable-objects/tenant.ts";
export { World } from "../durable-objects/world.ts";

// No object imports the service, so those that call it are handed it here.

export class Agent extends AgentShell {
  constructor(ctx: DurableObjectState, env: Bindings) {
    super(ctx, env, (credential) => serviceFor(env, credential));
  }
}

export class Room extends RoomShell {
  constructor(ctx: DurableObjectState, env: Bindings) {
    super(ctx, env, ({ credential }, world, input, idempotencyKey) =>
      sayInRoom(env, { credential, world, idempotencyKey }, input),
    );
  }
}

export default app;
