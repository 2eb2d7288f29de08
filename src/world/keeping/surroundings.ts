import type { World } from "../context.ts";

/** What the keeper needs of the place where it runs. */
export interface Surroundings {
  bucket: R2Bucket;
  /** Runs some work in a commit of the world's. */
  store<Output>(work: (world: World) => Output): Promise<Output>;
}
