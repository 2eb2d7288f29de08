import { AgentShell } from "../durable-objects/agent.ts";
import { PoolShell } from "../durable-objects/pool.ts";
import { RoomShell } from "../durable-objects/room.ts";
import { TenantShell } from "../durable-objects/tenant.ts";
import { WorldShell } from "../durable-objects/world.ts";
import { app } from "./gateways/http/app.ts";
import { frameGateway } from "./gateways/socket/gateway.ts";
import type { Bindings } from "./kernel/bindings.ts";
import { placed } from "./kernel/placement.ts";
import { sayInRoom, serviceFor } from "./service/inside.ts";

// Bindings enter here and nowhere else, and are `placed` as they do, so that they route by jurisdiction.

export class Tenant extends TenantShell {
  constructor(ctx: DurableObjectState, env: Bindings) {
    super(ctx, placed(env));
  }
}

export class Pool extends PoolShell {
  constructor(ctx: DurableObjectState, env: Bindings) {
    super(ctx, placed(env));
  }
}

// No object imports the service, so those that call it are handed it here.

export class World extends WorldShell {
  constructor(ctx: DurableObjectState, env: Bindings) {
    super(ctx, placed(env), frameGateway(placed(env)));
  }
}

export class Agent extends AgentShell {
  constructor(ctx: DurableObjectState, env: Bindings) {
    super(ctx, placed(env), (credential) => serviceFor(placed(env), credential));
  }
}

export class Room extends RoomShell {
  constructor(ctx: DurableObjectState, env: Bindings) {
    super(ctx, placed(env), ({ credential }, world, input, idempotencyKey) =>
      sayInRoom(placed(env), { credential, world, idempotencyKey }, input),
    );
  }
}

export default {
  fetch: (request: Request, env: Bindings, ctx: ExecutionContext) =>
    app.fetch(request, placed(env), ctx),
};
