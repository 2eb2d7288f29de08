import type { RemoteTask } from "../../protocol/a2a/replies.ts";
import type { Output, Parsed } from "../../protocol/catalogue.ts";
import type { Reach, RemoteSettings } from "../../protocol/records/remotes.ts";
import type { Trace } from "../../protocol/traces.ts";
import type { StoredKey } from "../hosting.ts";
import type { RedactionPolicy } from "../redaction.ts";

// What the service and a world say to each other of the tasks that are out with a remote agent.

/** How to reach it. The credential is in the vault until a request is made. */
export interface Line {
  card: Reach;
  header: string | undefined;
  credential: string | undefined;
}

/** Two worlds know the end of a circle by these words, and neither tries again. */
export const IN_A_CIRCLE = "This work has been handed on too many times, perhaps in a circle.";

/** All that may leave of a task, after the sharing policy. */
export interface Parcel {
  /** What is asked comes first. */
  texts: string[];
  input: unknown;
  dependencies: { artifacts: string[] }[];
  hops: number;
  /** For the files that it refers to. */
  redaction: RedactionPolicy | null;
}

export interface DueCall {
  id: string;
  /** The id of its first message, and of the context that is proposed. */
  wireId: string;
  task: string;
  attempt: string;
  remoteTask: string | null;
  /** Whether an earlier turn may have sent it. */
  wasSent: boolean;
  /** The fingerprint of the question that was last relayed, with its answer until that has gone. */
  question: string | null;
  answer: { id: string; text: string; data: unknown } | null;
  /** The paths that its contract names. */
  paths: string[];
  /** Until the remote task is known. */
  parcel: Parcel | null;
  trace: Trace | undefined;
}

export interface Round {
  line: Line;
  settings: RemoteSettings;
  origin: string;
  due: DueCall[];
  /** How soon its leases are to be renewed again. */
  beatMs: number;
  next: number | null;
}

/**
 * `passing` is borne for as long as the remote's patience. After it or `denied` the next attempt
 * takes up the same remote task, and after `spoiled` it starts another. Nothing follows `circle`.
 */
export type Trouble = "passing" | "denied" | "spoiled" | "circle";

/** `id` is the attempt's. */
interface OnCall {
  id: string;
  call: string;
}

/**
 * How a remote task stands. It comes with no token and names no attempt, as either may have ended
 * while the task was being sent, and the remote task must not be lost with it.
 */
export interface Heard {
  type: "remote.heard";
  call: string;
  remoteTask: string;
  state: RemoteTask["status"]["state"];
  progress: string;
  hasAnswered: boolean;
  /** Set when the remote task is news. The remote agent may since have moved, or been deleted. */
  startedOn: Line | null;
}

export interface RemoteStages {
  "remotes.put": [
    Omit<Parsed<"remotes.put">, "credential"> & {
      key: StoredKey | null | undefined;
      card: Reach;
      origin: string;
    },
    Output<"remotes.put">,
  ];
  /**
   * Renews and claims, and gives up to `most` of the calls that are due and not `busy`.
   * Null if the caller is no remote agent.
   */
  "remote.open": [{ busy: string[]; most: number }, Round | null];
  "remote.ask": [OnCall & { question: string; print: string }, null];
  "remote.fail": [OnCall & { reason: string; trouble: Trouble; waitMs: number }, null];
}
