import type {
  A2aMessage,
  A2aPart,
  A2aState,
  A2aTask,
  A2aUpdate,
  PartLabels,
} from "../protocol/a2a/wire.ts";
import type { Card, Skill } from "../protocol/records/skills.ts";
import type { Upload, Uploaded } from "./call.ts";

// What the service and a world say to each other of a partner's tasks.

/** A part whose bytes are in R2. `as` is the kind of part that it is when it is sent inline. */
export interface StoredPart extends PartLabels {
  stored: {
    as: "text" | "data" | "raw";
    upload: string;
    ref: string;
    sha256: string;
    size: number;
    /** Where the bytes that this part stands for begin. */
    offset?: number;
  };
}

export type KeptPart = A2aPart | StoredPart;
export type KeptTask = A2aTask<KeptPart>;
export type KeptUpdate = A2aUpdate<KeptPart>;

export interface UploadedPart extends PartLabels {
  uploaded: Uploaded & { as: StoredPart["stored"]["as"] };
}

export interface PushTarget {
  /** The partner's name for it. */
  name: string;
  url: string;
  /** Its token and authentication, in the vault. */
  secrets: string;
  isLegacy: boolean;
  /** The world's A2A address and the tenant's folded name, for links to files. */
  base: string;
  tenantName: string;
}

export interface PushSecrets {
  token?: string | undefined;
  authentication?: { scheme: string; credentials?: string | undefined } | undefined;
}

/** What can be judged of a message before its bytes are stored. */
export interface Heading {
  messageId: string;
  taskId: string | undefined;
  contextId: string | undefined;
  skill: string | undefined;
  hops: number;
  mediaTypes: string[];
}

/** A task as it stands after so many entries. */
export interface Snapshot {
  task: KeptTask;
  seen: number;
}

export interface Publication {
  card: Card & { name: string; version: string };
  skills: Skill[];
}

export interface TaskQuery {
  contextId?: string | undefined;
  state?: A2aState | undefined;
  since?: number | undefined;
  cursor?: string | undefined;
  limit: number;
  historyLength?: number | undefined;
  hasArtifacts: boolean;
}

interface OnTask {
  id: string;
}

interface Viewing {
  historyLength?: number | undefined;
}

/** The rules that a partner's token reaches, through the A2A gateway. Each is safe to repeat. */
export interface PartnerStages {
  "a2a.card": [object, Publication];
  /** Null if the message is known. There is an upload for each URL only if the skill fetches them. */
  "a2a.open": [Heading & { held: number; urls: number }, Upload[] | null];
  "a2a.send": [
    Heading &
      Viewing & {
        message: A2aMessage<A2aPart | UploadedPart>;
        push: PushTarget | undefined;
        /** `a2a.open` has counted it against the partner's rate. */
        isPaced: boolean;
      },
    Snapshot,
  ];
  "a2a.get": [OnTask & Viewing, Snapshot];
  "a2a.follow": [OnTask & { seen: number; wait: string }, { updates: KeptUpdate[]; seen: number }];
  "a2a.list": [TaskQuery, { tasks: KeptTask[]; total: number; cursor: string }];
  "a2a.cancel": [OnTask, Snapshot];
  "a2a.pushes": [OnTask, PushTarget[]];
  "a2a.putPush": [OnTask & { push: PushTarget }, null];
  "a2a.deletePush": [OnTask & { name: string }, null];
}
