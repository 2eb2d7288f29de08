// The built Worker, with its clock moved by CLOCK_AHEAD_MS and no way out.
import * as built from "../../../dist/worker.js";

const realNow = Date.now;
Date.now = () => realNow() + CLOCK_AHEAD_MS;

globalThis.fetch = async (url, { headers, body }) => {
  const request = { url, headers: Object.fromEntries(new Headers(headers)), body };
  console.log(`outbound ${JSON.stringify(request)}`);
  if (url.endsWith("/gone")) return new Response(null, { status: 410 });
  // An agent's card, which a webhook and a mount take as well as anything.
  const endpoint = { url: new URL(url).origin, protocolBinding: "JSONRPC", protocolVersion: "1.0" };
  return Response.json({ name: "Outsider", supportedInterfaces: [endpoint] });
};

/** workerd rings alarms by the real clock. */
const withMovedAlarm = (Class) =>
  class extends Class {
    constructor(ctx, env) {
      const { storage } = ctx;
      const { getAlarm, setAlarm } = Object.getPrototypeOf(storage);
      storage.setAlarm = (at) => setAlarm.call(storage, Math.max(at - CLOCK_AHEAD_MS, 1));
      storage.getAlarm = async () => {
        const at = await getAlarm.call(storage);
        return at === null ? null : at + CLOCK_AHEAD_MS;
      };
      super(ctx, env);
    }
  };

export const Tenant = withMovedAlarm(built.Tenant);
export const Pool = withMovedAlarm(built.Pool);
export const World = withMovedAlarm(built.World);
export const Agent = withMovedAlarm(built.Agent);
export const Room = withMovedAlarm(built.Room);
export default built.default;
