// workerd throws on `jurisdiction()`. This stands in with the one trait of Cloudflare's that the
// service relies on: within a jurisdiction, a name is another object.
import { env } from "cloudflare:workers";

const namespaces = Object.getPrototypeOf(env.WORLDS);

export const realJurisdiction = namespaces.jurisdiction;

namespaces.jurisdiction = function (jurisdiction) {
  return { getByName: (name) => this.getByName(`${jurisdiction}:${name}`) };
};
