import { JURISDICTIONS, type Jurisdiction, jurisdictionOf } from "../protocol/jurisdictions.ts";
import type { Bindings, TenantStub } from "./bindings.ts";
import type { Call } from "./call.ts";
import { outputOf, refuse, refuseField } from "./refusal.ts";

// Nothing else in the service knows of jurisdictions. The bindings are wrapped as they enter the
// Worker or an object, and each address or key then finds its own place.

interface Namespace<Stub> {
  getByName(name: string): Stub;
  jurisdiction?(jurisdiction: Jurisdiction): Namespace<Stub>;
}

const wrapped = new WeakMap<Bindings, Bindings>();
const originals = new WeakMap<Bindings, Bindings>();

/** The same bindings, with every namespace and the bucket routing by jurisdiction. */
export function placed(env: Bindings): Bindings {
  const known = wrapped.get(env) ?? new Proxy(env, { get: routed });
  wrapped.set(env, known);
  originals.set(known, env);
  return known;
}

function routed(env: Bindings, name: string | symbol): unknown {
  const binding: unknown = Reflect.get(env, name);
  if (name === "ARTIFACTS") return bucketsOf(env);
  if (!isNamespace(binding)) return binding;
  const getByName = (address: string) =>
    name === "TENANTS"
      ? tenantNamed(env, address)
      : within(env, binding, jurisdictionOf(address)).getByName(address);
  return { getByName };
}

/** By its class, since a service binding seems to have every method. */
function isNamespace(binding: unknown): binding is Namespace<unknown> {
  return Object.prototype.toString.call(binding) === "[object DurableObjectNamespace]";
}

const bindingFor = (jurisdiction: Jurisdiction) =>
  `ARTIFACTS_${jurisdiction.toUpperCase() as Uppercase<Jurisdiction>}` as const;

/** A deployment offers the jurisdictions for which it has a bucket. */
const offeredBy = (env: Bindings) => JURISDICTIONS.filter((one) => env[bindingFor(one)]);

/** Data that belongs in a jurisdiction is never kept elsewhere for want of it. */
function refuseUnbound(jurisdiction: Jurisdiction): never {
  const detail = `This tenant's data is in the jurisdiction ${jurisdiction}, whose bucket is no longer bound. Bind it as ${bindingFor(jurisdiction)} in wrangler.toml.`;
  refuse("not_configured", detail);
}

function within<Stub>(env: Bindings, all: Namespace<Stub>, jurisdiction?: Jurisdiction) {
  if (!jurisdiction) return all;
  const isOffered = offeredBy(env).includes(jurisdiction);
  return (isOffered && all.jurisdiction?.(jurisdiction)) || refuseUnbound(jurisdiction);
}

/** An object whose every method is `invoke`. It is not a promise, so it has no `then`. */
function standIn<Shape>(invoke: (method: string, args: unknown[]) => unknown): Shape {
  const get = (_: object, method: string) =>
    method === "then" ? undefined : (...args: unknown[]) => invoke(method, args);
  return new Proxy({}, { get }) as Shape;
}

/** A bucket's methods take a key, a prefix, or a list of keys that are all one tenant's. */
function bucketsOf(env: Bindings): R2Bucket {
  return standIn((method, args) => {
    const [first] = args.flat();
    const place = jurisdictionOf(typeof first === "string" ? first : (Object(first).prefix ?? ""));
    const bucket = place ? (env[bindingFor(place)] ?? refuseUnbound(place)) : env.ARTIFACTS;
    return Object(bucket)[method](...args);
  });
}

const tenantIn = (env: Bindings, name: string, jurisdiction?: Jurisdiction) =>
  within(env, env.TENANTS, jurisdiction).getByName(name);

/** A tenant's name does not say where it is. Its key does, and without one it is looked for. */
function tenantNamed(env: Bindings, name: string): TenantStub {
  return standIn(async (method, args) => {
    const { credential, rule } = Object(args[0]) as Partial<Call>;
    const anywhere = tenantIn(env, name);
    if (rule === "tenants.create") return anywhere.create(name, args[0] as Call);
    const stub =
      credential && "tenant" in credential
        ? tenantIn(env, name, jurisdictionOf(credential.tenant))
        : ((await restrictedTenant(env, name)) ??
          (await deletedTenant(env, name, rule)) ??
          anywhere);
    return Object(stub)[method](...args);
  });
}

async function restrictedTenant(env: Bindings, name: string): Promise<TenantStub | undefined> {
  for (const jurisdiction of offeredBy(env)) {
    const stub = tenantIn(env, name, jurisdiction);
    if (outputOf(await stub.findId()) !== undefined) return stub;
  }
  return undefined;
}

/** Only its tombstone can say that a tenant's deletion is done. */
async function deletedTenant(env: Bindings, name: string, rule: Call["rule"] | undefined) {
  if (rule !== "tenants.delete" && rule !== "tenants.deletion") return undefined;
  if (outputOf(await tenantIn(env, name).findId()) !== undefined) return undefined;
  for (const jurisdiction of offeredBy(env)) {
    const stub = tenantIn(env, name, jurisdiction);
    if (await stub.isDeleted()) return stub;
  }
  return undefined;
}

/**
 * The object to be sent a `tenants.create`: the one that has the name already, wherever that is,
 * or else a new one where the call asks.
 */
export async function homeFor(
  bindings: Bindings,
  name: string,
  { input }: Call,
): Promise<TenantStub> {
  const env = originals.get(bindings) ?? bindings;
  const { jurisdiction } = input as { jurisdiction?: Jurisdiction };
  if (jurisdiction && !offeredBy(env).includes(jurisdiction)) {
    const message = `is not offered by this deployment, which has no ${jurisdiction} bucket bound as ${bindingFor(jurisdiction)}; bind one in wrangler.toml and deploy to Cloudflare, or leave it out`;
    refuseField("unacceptable", "jurisdiction", message, { offered: offeredBy(env) });
  }
  const anywhere = tenantIn(env, name);
  const isTaken = jurisdiction && outputOf(await anywhere.findId()) !== undefined;
  if (isTaken) return anywhere;
  return (await restrictedTenant(env, name)) ?? tenantIn(env, name, jurisdiction);
}
