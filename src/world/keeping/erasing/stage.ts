import type { Mask, Target } from "../../../kernel/masking.ts";
import type { Places } from "../../../protocol/records/keeping.ts";
import type { Surroundings } from "../surroundings.ts";
import type { Job } from "./jobs.ts";

export interface Erasing extends Surroundings {
  job: Job;
  target: Target;
  mask: Mask;
}

export interface Advance<Position> {
  found: Partial<Places>;
  /** Null once the stage is over. */
  next: Position | null;
}

/** One batch of one kind of place, from a position or else the start. It is safe to do twice. */
export type Stage<Position> = (
  erasing: Erasing,
  from: Position | null,
) => Promise<Advance<Position>>;
