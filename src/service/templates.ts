import { worldAddress } from "../kernel/messages.ts";
import { outputOf } from "../kernel/refusal.ts";
import type { Edition } from "../kernel/templates.ts";
import { foldName } from "../protocol/names.ts";
import type { Handler } from "./input.ts";
import { ask, awaitDelivery, checkCaller } from "./objects.ts";
import { type Session, tenantOf } from "./session.ts";

/** No world can have this name. */
const REHEARSAL = "/rehearsal";

/** The tenant has heeded no `Attempt` header, so the world may not refuse one after the change is made. */
const readWorld = (session: Session, world: string) =>
  ask({ ...session, operation: "worlds.get", world, attempt: undefined }, "worlds.get", {});

const readEdition = (session: Session, name: string) =>
  ask({ ...session, operation: "templates.get" }, "templates.get", { name });

/** The tenant records the world and its outbox founds it. The answer waits for both. */
export const createWorld: Handler<"worlds.create"> = async (session, input, idempotency) => {
  const { name, template, ...charter } = input;
  // What the world sets itself may not suit the template's plans, and its founding does not look.
  if (template !== undefined && Object.keys(charter).length > 0) {
    const edition = await readEdition(session, template);
    await rehearse(session, { ...edition, charter: { ...edition.charter, ...charter } });
  }
  const world = await ask(session, "worlds.create", input, idempotency);
  const late =
    "The world is recorded, and is not open yet. It will open by itself; read it again shortly.";
  await awaitDelivery(session, world.id, late);
  return template === undefined ? world : readWorld(session, name);
};

async function rehearse(session: Session, edition: Edition, world = REHEARSAL): Promise<void> {
  const tenant = tenantOf(session);
  const stage = session.env.WORLDS.getByName(worldAddress(tenant, foldName(world)));
  outputOf(await stage.receive({ type: "template.rehearse", edition, tenant }));
}

export const putTemplate: Handler<"templates.put"> = async (session, input, idempotency) => {
  const { name, plans, ...charter } = input;
  await checkCaller(session);
  await rehearse(session, { name, version: 1, charter, plans });
  return ask(session, "templates.put", input, idempotency);
};

export const follow: Handler<"templates.follow"> = async (session, { name }, idempotency) => {
  const world = session.world ?? "";
  await rehearse(session, await readEdition(session, name), world);
  return told(session, await ask(session, "templates.follow", { name, world }, idempotency));
};

export const unfollow: Handler<"templates.unfollow"> = async (session, _, idempotency) =>
  told(
    session,
    await ask(session, "templates.unfollow", { world: session.world ?? "" }, idempotency),
  );

async function told(session: Session, { id }: { id: string }) {
  await awaitDelivery(session, id, "It is recorded, and the world will be told shortly.");
  return readWorld(session, session.world ?? "");
}
