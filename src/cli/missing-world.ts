import { createClient, isRefusal, RefusedError } from "../client/index.ts";
import type { Target } from "./target.ts";

type Fetch = (address: string, init: RequestInit) => Promise<Response>;

/**
 * Makes the refusal of a missing world name the world, and say where that name came from. Its code
 * is that of any missing record, so on a 404 the world itself is asked for.
 */
export function namingMissingWorld(send: Fetch, target: Target): Fetch {
  const { url, token, world, worldSource } = target;
  return async (address, init) => {
    const response = await send(address, init);
    if (response.status !== 404 || !address.includes("/v1/worlds/")) return response;
    try {
      await createClient({ url, token, world, retryFor: "0s" }).worlds.get();
    } catch (error) {
      if (!isRefusal(error, "not_found")) return response;
      const detail = `${error.message} The world asked for is "${world}", ${worldSource}.`;
      throw new RefusedError({ ...error.problem, detail });
    }
    return response;
  };
}
