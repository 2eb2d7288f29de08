import type { Input } from "../../protocol/catalogue.ts";
import { limits } from "../../protocol/limits.ts";
import { sameName } from "../../protocol/names.ts";
import type { Member } from "../../protocol/records/members.ts";
import type { Client } from "../client.ts";
import { badInput, isRefusal } from "../errors.ts";
import type { CallOptions } from "../transport.ts";
import type { Claim } from "./attempt.ts";

export interface IdentityOptions {
  /** With a tenant key, the role of the agent that is made for this loop: `worker` unless set. */
  role?: string | undefined;
  skills?: string[] | undefined;
  /** With a tenant key, a lasting agent to work as. It is made if it does not exist. */
  agent?: string | undefined;
  /** With `check` among them, the member that is made is a checker. */
  kinds?: Input<"claims.create">["kinds"];
  /** First takes over the member's live attempts, as the replacement of a process that died. */
  takeOver?: boolean | undefined;
  /** Stops the loop. Handlers are aborted, and their tasks go back without using an attempt. */
  signal?: AbortSignal | undefined;
}

export interface Identity {
  client: Client;
  member: Member;
  /** Whether the agent was made for this loop alone. */
  isPassing: boolean;
  /** Retires such an agent. */
  leave(): Promise<void>;
}

export interface Held {
  claim: Claim;
  /** The client that reports on it. */
  agent: Client;
  /** Set if its submission may claim the slot's next task. */
  leadsOn?: boolean;
}

/** Asks for one task. */
export type Claimant = (
  request: Pick<Input<"claims.create">, "kinds" | "wait">,
  patience: CallOptions,
) => Promise<Held | undefined>;

const stay = async () => {};

/** The member whose token the client has, or undefined for a tenant key. */
export function memberOf(client: Client, options?: CallOptions): Promise<Member | undefined> {
  return client.me.get({}, options).catch((error: unknown) => {
    if (isRefusal(error, "wrong_caller")) return undefined;
    throw error;
  });
}

/** A member's token is used as it is. A tenant key cannot claim, so it enrols an agent. */
export async function identify(client: Client, options: IdentityOptions): Promise<Identity> {
  const { signal } = options;
  const me = await memberOf(client, { signal });
  if (me) return { client, member: expected(me, options), isPassing: false, leave: stay };

  const { role = "worker", skills = [], agent } = options;
  if (options.takeOver && agent === undefined) {
    throw badInput("takeOver", "needs agent, or a member's token, to say whose attempts to take");
  }
  const name = agent ?? passingName(role);
  const kind = options.kinds?.includes("check") ? "checker" : "agent";
  const { token, ...member } = await client.agents
    .create({ name, role, kind, skills }, { signal })
    .catch((error: unknown) => {
      if (agent === undefined || !isRefusal(error, "name_taken")) throw error;
      return client.agents.issueToken({ agent }, { signal });
    });
  const retire = async () => {
    // An agent that cannot be retired just now holds nothing, and does no harm.
    await client.agents.retire({ agent: member.id }, { retryFor: "1s" }).catch(stay);
  };
  return {
    client: client.with({ token }),
    member: expected(member, options),
    isPassing: agent === undefined,
    leave: agent === undefined ? retire : stay,
  };
}

function passingName(role: string): string {
  const suffix = `-${crypto.randomUUID().slice(0, 8)}`;
  return [...role].slice(0, (limits.nameChars - suffix.length) / 2).join("") + suffix;
}

function expected(member: Member, { role, skills = [], agent, kinds }: IdentityOptions): Member {
  const { name } = member;
  if (agent !== undefined && agent !== member.id && !sameName(agent, name)) {
    throw badInput("agent", `is ${agent}, and the token is ${name}'s`);
  }
  if (role !== undefined && !sameName(role, member.role)) {
    throw badInput("role", `is ${role}, and ${name} has the role ${member.role}`);
  }
  if (kinds?.length === 1 && kinds[0] === "check" && member.kind !== "checker") {
    throw badInput("kinds", `is check, and ${name} is not a member of the kind checker`);
  }
  const lacking = skills.find((skill) => !member.skills.some((has) => sameName(has, skill)));
  if (lacking !== undefined)
    throw badInput("skills", `has ${lacking}, and ${name} does not have that skill`);
  return member;
}
