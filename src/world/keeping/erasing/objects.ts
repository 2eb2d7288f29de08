import type { ObjectStub } from "../../../kernel/bindings.ts";
import { agentAddress, roomAddress } from "../../../kernel/messages.ts";
import { outputOf } from "../../../kernel/refusal.ts";
import type { Place } from "../../../kernel/scrubbing.ts";
import type { Erasing, Stage } from "./stage.ts";

const OBJECTS_PER_BATCH = 20;

/** The last object that is done, and how far the next one is. */
interface Position {
  after: string;
  within: Place | null;
}

function inObjects(
  kind: "agents" | "rooms",
  idsAfter: string,
  addressOf: (world: string, id: string) => string,
): Stage<Position> {
  return async (erasing: Erasing, from) => {
    let { after, within } = from ?? { after: "", within: null };
    const objects = await erasing.store((world) =>
      world.sql
        .all<{ id: string }>(`${idsAfter} ORDER BY id LIMIT ?`, after, OBJECTS_PER_BATCH)
        .map(({ id }) => ({ id, address: addressOf(world.info.id, id) })),
    );
    let count = 0;
    for (const { id, address } of objects) {
      const stub: ObjectStub = erasing[kind].getByName(address);
      const { changed, next } = outputOf(await stub.scrub(erasing.target, within));
      count += changed;
      within = next;
      if (within) break;
      after = id;
    }
    const isOver = within === null && objects.length < OBJECTS_PER_BATCH;
    return { found: { [kind]: count }, next: isOver ? null : { after, within } };
  };
}

export const inAgents = inObjects(
  "agents",
  "SELECT id FROM members WHERE has_object AND id > ?",
  agentAddress,
);

/** Closed rooms too, since the word to erase one may not have arrived. */
export const inRooms = inObjects("rooms", "SELECT id FROM rooms WHERE id > ?", roomAddress);
