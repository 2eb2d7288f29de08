import type { Bindings } from "../../kernel/bindings.ts";
import type { Vault } from "../../kernel/vault.ts";
import type { World } from "../context.ts";

/** What the keeper needs of the place where it runs. */
export interface Surroundings {
  bucket: R2Bucket;
  agents: Bindings["AGENTS"];
  rooms: Bindings["ROOMS"];
  vault(): Promise<Vault>;
  /** Runs some work in a commit of the world's. */
  store<Output>(work: (world: World) => Output): Promise<Output>;
}
