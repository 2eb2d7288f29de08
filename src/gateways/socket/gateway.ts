import type { Bindings } from "../../kernel/bindings.ts";
import type { FrameGateway } from "../../kernel/frames.ts";
import { answerBatch } from "./batch.ts";
import { SocketLine } from "./line.ts";

/** Runs inside a world's object. */
export function frameGateway(env: Bindings): FrameGateway {
  return {
    lineFor: (venue, world, send) => new SocketLine(env, venue, world, send),
    answerBatch: (batch, world) => answerBatch(env, batch, world),
  };
}
