import type { RemoteClient } from "../../kernel/remotes/client.ts";
import type { DueCall, Line } from "../../kernel/remotes/stages.ts";
import type { OperationName } from "../../protocol/catalogue.ts";
import type { Session } from "../session.ts";

/** The remote agent's own session as a member, so that its role holds it as it would any other. */
export type SessionFor = (operation: OperationName, attempt?: string) => Session;

/** What it takes to move one call on. */
export interface Errand {
  call: DueCall;
  line: Line;
  client: RemoteClient;
  skill: string | undefined;
  pushTo: string | undefined;
  sessionFor: SessionFor;
}
