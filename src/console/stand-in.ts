import { type Client, isRefusal } from "../client/index.ts";
import { sameName } from "../protocol/names.ts";

// Only a member answers or speaks. So a tenant key does that as one of the world's people, or as a
// person that stands for the console.

export const STAND_IN = "console";

interface Place {
  role?: string | null;
  skill?: string | null;
}

/** A client that acts as a member. With `place`, one that does not exist is made, as a person. */
export async function personFor(admin: Client, name: string, place?: Place): Promise<Client> {
  const { token, kind } = await admin.agents
    .issueToken({ agent: name })
    .catch(async (error: unknown) => {
      if (!isRefusal(error, "not_found") || !place) throw error;
      const roles = Object.keys((await admin.worlds.get({})).roles);
      const role =
        place.role ?? roles.find((one) => sameName(one, "worker")) ?? roles[0] ?? "worker";
      return admin.agents.create({
        name,
        role,
        kind: "person",
        skills: place.skill ? [place.skill] : [],
      });
    });
  if (kind !== "person")
    throw new Error(`${name} is not a person, so the console does not act as it.`);
  return admin.with({ token });
}
