import { name } from "../values.ts";

/** Whom a task is for. With none of the three it is for anyone. */
export const addressFields = {
  role: name.optional().describe("Only members of this role may claim it."),
  skill: name.optional().describe("Only members with this skill may claim it."),
  assignee: name.optional().describe("Only this member, by name or id, may claim it."),
};

export interface Addressee {
  role?: string | undefined;
  skill?: string | undefined;
  assignee?: string | undefined;
}
