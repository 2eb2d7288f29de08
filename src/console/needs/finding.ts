import { createContext } from "preact";
import { useContext } from "preact/hooks";
import {
  type Client,
  type Dispute,
  type Input,
  isRefusal,
  type Me,
  type Member,
  type OperationName,
  type Task,
} from "../../client/index.ts";
import { sameName } from "../../protocol/names.ts";
import { fieldOf } from "../format.ts";
import { firstOf, type Loading, ofTypes, type Some, useQuery } from "../query.ts";
import { useSession } from "../session.ts";
import { useWorld } from "../world.ts";

/** Of each sort. More come into view as these are dealt with. */
const MOST = 50;
const MEMBERS_READ = 1000;

export interface Needs {
  asked: Task[];
  disputes: Dispute[];
  blocked: Task[];
  members: Member[];
  /** Unset for a tenant key. */
  me: Me | undefined;
  count: number;
  hasMore: boolean;
}

export const NeedsContext = createContext<Loading<Needs>>({ data: undefined, error: undefined });

export function useNeeds(): Loading<Needs> {
  const { client } = useWorld();
  const { member } = useSession();
  return useQuery(async () => needsIn(client, member && (await client.me.get({}))), [], {
    on: ofTypes("task.", "run.", "dispute.", "agent.", "world."),
  });
}

/** Whether the signed-in role has an operation. The service still judges each call. */
export function useMay(): (operation: OperationName) => boolean {
  const { member } = useSession();
  const me = useContext(NeedsContext).data?.me;
  return (operation) => !member || !!me?.reach.operations.includes(operation);
}

export function isAddressedTo({ assignee, role, skill }: Task, member: Member): boolean {
  const has = (wanted: string | null, held: string[]) =>
    wanted === null || held.some((one) => sameName(one, wanted));
  return (
    member.state === "active" &&
    has(assignee, [member.name]) &&
    has(role, [member.role]) &&
    has(skill, member.skills)
  );
}

/** What is addressed to agents is theirs, and a question to a partner is addressed to no member at all. */
function isForPeople(task: Task, members: Member[]): boolean {
  if (task.state !== "ready" || task.stopping) return false;
  if (task.needs !== null) return task.needs === "person";
  if (!["question", "approval", "arbitration", "review"].includes(task.kind)) return false;
  const addressed = members.filter((member) => isAddressedTo(task, member));
  const people = addressed.filter(({ kind }) => kind === "person");
  if (task.kind === "review" || task.assignee !== null)
    return people.length > 0 && people.length === addressed.length;
  return people.length > 0 || addressed.length === 0 || (task.role ?? task.skill) === null;
}

/** A tenant key can answer for any person, and a member only for itself. */
export function isForYou(task: Task, { members, me }: Pick<Needs, "members" | "me">): boolean {
  const isMine = !me || (isAddressedTo(task, me) && (task.needs ?? me.kind) === me.kind);
  return isMine && isForPeople(task, members);
}

/** A role may not be let to read a list, and then there is nothing in it for its member. */
const orNone = <Item>(some: Promise<Some<Item>>) =>
  some.catch((error: unknown): Some<Item> => {
    if (isRefusal(error, "not_permitted")) return { items: [], hasMore: false };
    throw error;
  });

export async function needsIn(client: Client, me?: Me): Promise<Needs> {
  const members = (await orNone(firstOf(client.agents.list, MEMBERS_READ))).items;
  const tasks = (filter: Input<"tasks.list">, isWanted?: (task: Task) => boolean) =>
    orNone(firstOf((paging) => client.tasks.list({ ...filter, ...paging }), MOST, isWanted));
  const disputesIn = (state: Dispute["state"]) =>
    orNone(firstOf((paging) => client.disputes.list({ state, ...paging }), MOST, awaitsPerson));
  // A dispute is settled on its own card, which shows its sides.
  const isAsked = (task: Task) =>
    isForYou(task, { members, me }) && fieldOf(task.input, "sides") === undefined;
  const may = (operation: OperationName) => !me || me.reach.operations.includes(operation);
  const kinds = ["approval", "question", "arbitration", "review"] as const;
  const lists = await Promise.all([
    Promise.all(kinds.map((kind) => tasks({ state: "ready", kind }, isAsked))),
    may("tasks.unblock")
      ? Promise.all([tasks({ state: "blocked" }), tasks({ state: "blocked", kind: "group" })])
      : [],
    may("disputes.settle") ? Promise.all([disputesIn("open"), disputesIn("unresolved")]) : [],
  ]);
  const itemsOf = <Item>(some: Some<Item>[]) => some.flatMap(({ items }) => items);
  const [asked, blocked, disputes] = [itemsOf(lists[0]), itemsOf(lists[1]), itemsOf(lists[2])];
  return {
    ...{ asked, disputes, blocked, members, me },
    count: asked.length + disputes.length + blocked.length,
    hasMore: lists.flat().some(({ hasMore }) => hasMore),
  };
}

const awaitsPerson = ({ state, step }: Dispute) => state === "unresolved" || step === "person";
