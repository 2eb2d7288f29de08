// A2A 1.0 as it is written in JSON. The SDK's own objects have another form, and stay at the edges.

export const A2A_STATES = [
  "TASK_STATE_SUBMITTED",
  "TASK_STATE_WORKING",
  "TASK_STATE_COMPLETED",
  "TASK_STATE_FAILED",
  "TASK_STATE_CANCELED",
  "TASK_STATE_INPUT_REQUIRED",
  "TASK_STATE_REJECTED",
  "TASK_STATE_AUTH_REQUIRED",
] as const;
export type A2aState = (typeof A2A_STATES)[number];

const TERMINAL: A2aState[] = [
  "TASK_STATE_COMPLETED",
  "TASK_STATE_FAILED",
  "TASK_STATE_CANCELED",
  "TASK_STATE_REJECTED",
];

export const isTerminal = (state: A2aState) => TERMINAL.includes(state);

/** The keys that this service uses in a message's metadata. */
export const METADATA = {
  /** The id of the skill that the message asks for. */
  skill: "skillId",
  /** How many worlds have handed the work on so far. */
  hops: "sharedworld.hops",
  /** On the last status of a task that was done in part, with the list of what is lacking. */
  partial: "sharedworld.partial",
  gaps: "sharedworld.gaps",
} as const;

type Metadata = Record<string, unknown> | undefined;

export interface PartLabels {
  filename?: string | undefined;
  mediaType?: string | undefined;
  metadata?: Metadata;
}

/** `raw` is in base64. */
export type A2aPart = PartLabels &
  ({ text: string } | { raw: string } | { url: string } | { data: unknown });

export interface A2aMessage<Part = A2aPart> {
  messageId: string;
  contextId?: string | undefined;
  taskId?: string | undefined;
  role: "ROLE_USER" | "ROLE_AGENT";
  parts: Part[];
  metadata?: Metadata;
  extensions?: string[] | undefined;
  referenceTaskIds?: string[] | undefined;
}

export interface A2aArtifact<Part = A2aPart> {
  artifactId: string;
  name?: string | undefined;
  description?: string | undefined;
  parts: Part[];
  metadata?: Metadata;
}

export interface A2aStatus<Part = A2aPart> {
  state: A2aState;
  message?: A2aMessage<Part> | undefined;
  timestamp?: string | undefined;
}

export interface A2aTask<Part = A2aPart> {
  id: string;
  contextId: string;
  status: A2aStatus<Part>;
  artifacts?: A2aArtifact<Part>[] | undefined;
  history?: A2aMessage<Part>[] | undefined;
  metadata?: Metadata;
}

interface OfTask {
  taskId: string;
  contextId: string;
}

/** What a stream carries after its first event, and a push posts. */
export type A2aUpdate<Part = A2aPart> =
  | { statusUpdate: OfTask & { status: A2aStatus<Part> } }
  | {
      artifactUpdate: OfTask & { artifact: A2aArtifact<Part>; append: boolean; lastChunk: boolean };
    };
