import type { FramedCall } from "../protocol/calls.ts";
import type { Sender } from "./backlog.ts";
import type { Call, PacedAnswer } from "./call.ts";
import type { Answer } from "./refusal.ts";
import type { NotYet } from "./step.ts";

// A world takes frames of calls itself. It is handed the gateway that answers them, as it may not
// import the service. These are the terms between the two.

/** Where frames were sent. */
export interface Venue {
  /** The tenant's id. */
  tenant: string;
  /** The world's name. */
  world: string;
  /** The service's public address. */
  origin: string;
}

/** A request to open a socket for calls, or to answer a batch. */
export interface Entrance {
  venue: Venue;
  /** The world admits whoever may make this call. */
  call: Call;
}

export const SOCKET_ENTRANCE = "sharedworld-entrance";

export interface Batch extends Entrance {
  /** The request's body, unparsed. */
  text: string;
  /** What the request's headers say, for the calls that do not. */
  defaults: Omit<FramedCall, "id" | "operation" | "input">;
}

/** An object as code that runs inside it reaches it. */
export interface Callee {
  call(call: Call): Promise<PacedAnswer>;
  abandon(waitId: string): Promise<void>;
}

export interface OwnWorld extends Callee {
  call(call: Call, sender?: Sender): Promise<PacedAnswer>;
  /** Answers a parked call with what it has so far, and says what it waited for. */
  handBack(waitId: string): NotYet<unknown> | undefined;
  /** Told that a call may be about to park. */
  expectWait(): void;
  /** Closes the socket if its opener's token no longer holds. */
  doubtOpener(): void;
  /** Told that the client has read as far as a mark. */
  acknowledge(mark: string): void;
}

/** The calls in flight on one socket. It holds nothing that must outlast an eviction. */
export interface Line {
  /** It refuses a frame that is not one by throwing. */
  take(frame: string | ArrayBuffer): void;
  /** Hands its parked calls back, and gives the topics that they waited on. */
  doze(): string[];
  stir(): void;
  /** Abandons its waiting calls, and the reads that have yet to be made. */
  end(): void;
}

export interface FrameGateway {
  lineFor(venue: Venue, world: OwnWorld, send: (frame: string) => void): Line;
  /** Gives the reply's body. */
  answerBatch(batch: Batch, world: Callee): Promise<Answer<string>>;
}
