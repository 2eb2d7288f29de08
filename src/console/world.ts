import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Client } from "../client/index.ts";
import type { Live } from "./live.ts";
import type { To } from "./paths.ts";

/** The world that the page is in. */
export interface InWorld {
  name: string;
  client: Client;
  live: Live;
  to: To;
}

export const WorldContext = createContext<InWorld | undefined>(undefined);

export function useWorld(): InWorld {
  const world = useContext(WorldContext);
  if (!world) throw new Error("This view needs a world.");
  return world;
}
