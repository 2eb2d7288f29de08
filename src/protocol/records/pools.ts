import { z } from "zod";
import { limits } from "../limits.ts";
import { name, time } from "../values.ts";

const names = z.array(name).max(limits.poolRoles);

export const poolFields = {
  roles: names.min(1).describe("The roles that it works in. The first takes work that names none."),
  skills: names.default([]).describe("The skills that its workers offer."),
  kind: z.enum(["agent", "checker"]).default("agent").describe("The kind of member that they are."),
};

export const pool = z
  .object({ id: z.string(), name: z.string(), ...poolFields, createdAt: time })
  .meta({ id: "Pool" });
export type Pool = z.infer<typeof pool>;
