/** Stands in for the module `cloudflare:workers`. */
export class DurableObject {
  constructor(ctx, env) {
    Object.assign(this, { ctx, env });
  }
}
