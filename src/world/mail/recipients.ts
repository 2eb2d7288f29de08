import { overLimit, refuseField } from "../../kernel/refusal.ts";
import { quote, suggest } from "../../kernel/suggestions.ts";
import { limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import { checkUnconfined } from "../confinement.ts";
import { type Caller, hasFinalSay, type World } from "../context.ts";
import {
  everyone,
  type MemberRow,
  memberById,
  memberByName,
  membersOf,
  namedMember,
  rolesInUse,
} from "../members/directory.ts";
import type { Scope } from "../visibility.ts";
import type { MessageRow } from "./messages.ts";
import { subscribersOf, topicsAfter } from "./topics.ts";

export interface Recipients {
  recipient: Scope;
  members: MemberRow[];
}

/** Whom a message goes to. Mail to several does not go to its own sender. */
export function recipientsOf(
  world: World,
  caller: Caller,
  to: string | undefined,
  answered?: MessageRow,
): Recipients {
  if (to === undefined) return senderOf(world, answered);
  const [, kind, name = ""] = /^(role|topic):(.*)$/s.exec(to) ?? [];
  if (to !== "*" && kind === undefined) return oneMember(world, to);
  if (kind !== "role")
    checkUnconfined(caller, "write to everyone or to a topic", "Write to a member or a role.");
  const { recipient, members } =
    to === "*" ? all(world, caller) : (kind === "role" ? ofRole : ofTopic)(world, name);
  if (members.length > limits.recipients) {
    const message = `reaches over ${limits.recipients} members; write it as shared state`;
    refuseField("limit_reached", "to", message, overLimit("recipients"));
  }
  return { recipient, members: members.filter((one) => one.id !== caller.id && !isStuck(one)) };
}

/** A revoked member cannot make room, so it is passed over and holds up nobody else's mail. */
const isStuck = ({ state, unread }: MemberRow) =>
  state === "revoked" && unread >= limits.unreadPerMember;

/** A tenant key has no inbox. It finds the reply from its own message's `question`. */
function senderOf(world: World, answered: MessageRow | undefined): Recipients {
  if (!answered || answered.sender === "world")
    refuseField(
      "invalid_input",
      "to",
      "is required, unless this is a reply to a member or the tenant",
    );
  const { sender } = answered;
  return memberById(world, sender)
    ? oneMember(world, sender)
    : { recipient: `member:${sender}`, members: [] };
}

function oneMember(world: World, to: string): Recipients {
  if (!memberByName(world, to) && membersOf(world, to, "", 1).length > 0)
    refuseField(
      "unacceptable",
      "to",
      `${quote(to)} is a role, and not a member; write ${quote(`role:${to}`)}`,
    );
  const member = namedMember(world, to, "to", "unacceptable");
  return { recipient: `member:${member.id}`, members: [member] };
}

function all(world: World, caller: Caller): Recipients {
  if (caller.kind === "member" && !caller.role.broadcast && !hasFinalSay(caller))
    refuseField(
      "not_permitted",
      "to",
      `is everyone, and the role ${quote(caller.role.name)} may not broadcast; write to a member, a role or a topic`,
    );
  return { recipient: "world", members: everyone(world, limits.recipients + 1) };
}

function ofRole(world: World, role: string): Recipients {
  const members = membersOf(world, role, "", limits.recipients + 1);
  if (members.length > 0) return { recipient: `role:${foldName(role)}`, members };
  const fix = suggest(
    role,
    rolesInUse(world, limits.rolesPerCharter),
    "list the agents for their roles",
  );
  refuseField("unacceptable", "to", `names the role ${quote(role)}, which no member has${fix}`);
}

function ofTopic(world: World, topic: string): Recipients {
  const members = subscribersOf(world, foldName(topic));
  if (members.length > 0) return { recipient: `topic:${foldName(topic)}`, members };
  const fix = suggest(topic, topicsAfter(world, "", limits.pageItems), "list the topics");
  refuseField(
    "unacceptable",
    "to",
    `names the topic ${quote(topic)}, which has no subscriber${fix}`,
  );
}
