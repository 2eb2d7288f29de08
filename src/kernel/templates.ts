import type { Parsed } from "../protocol/catalogue.ts";
import type { Charter } from "../protocol/records/worlds.ts";

/** One version of a template, as a world is sent it. */
export interface Edition {
  name: string;
  version: number;
  charter: Charter;
  plans: Parsed<"templates.put">["plans"];
}

/** With no edition, the world is to follow none. */
export interface Following {
  type: "template";
  /** These may overtake each other, and a world heeds only a later one. */
  seq: number;
  edition: Edition | null;
  /** Whether the charter's fields that the world has set itself stay as they are. */
  keepsOwn: boolean;
  /** The id of the tenant key that stored it. */
  by: string;
}

/** Asks a world whether it would refuse a template. It changes nothing. */
export interface Rehearsal {
  type: "template.rehearse";
  edition: Edition;
  tenant: string;
}
