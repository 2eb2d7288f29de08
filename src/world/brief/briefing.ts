import { refuse } from "../../kernel/refusal.ts";
import { NotYet } from "../../kernel/step.ts";
import { countTokens, cutToTokens, TOKENIZER } from "../../kernel/token-count.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { defaults } from "../../protocol/limits.ts";
import { type Brief, layer } from "../../protocol/records/briefs.ts";
import type { Task } from "../../protocol/records/tasks.ts";
import { claimOrTakeOver } from "../attempts/leases.ts";
import { confinedByWork, partnerRunOf } from "../confinement.ts";
import { asMember, type Caller, type Rule, type World } from "../context.ts";
import { callerMay } from "../members/roles.ts";
import { noteServing } from "../reads/servings.ts";
import { noteServed } from "../reads/uses.ts";
import { roleAt } from "../tasks/addressing.ts";
import { attemptRow, liveAttemptsOf } from "../tasks/attempt-rows.ts";
import { within } from "../tasks/attempts.ts";
import { namedTask, taskRow } from "../tasks/rows.ts";
import { taskView } from "../tasks/views.ts";
import { findingParts } from "./findings.ts";
import { fit, type Placed, textOf } from "./fitting.ts";
import { keep } from "./given.ts";
import type { Part } from "./items.ts";
import { knowledgeParts } from "./knowledge.ts";
import { isJudging, mailPart } from "./mail.ts";
import { partnerPart } from "./partner.ts";
import { standingParts } from "./standing.ts";
import { attemptPart, taskPart, upstreamParts } from "./work.ts";

/** Other tokenizers count a little differently. */
const MARGIN = 0.03;
/** The stable layers have a fixed share, or a long task would change them. */
const STABLE_SHARE = 0.5;
/** In a small brief the stable layers give way, to leave this much for the task. */
const TASK_TOKENS = 100;
/** No item is smaller, so no more of them than this allows need be loaded. */
const LEAST_ITEM_TOKENS = 30;
/** A smaller brief has no room to say in its text what it left out. */
const FOOTER_FROM_TOKENS = 300;
const REFS_NAMED = 5;

type Asked = Parsed<"brief.get">;

export const getBrief: Rule<"brief.get"> = (world, caller, input) =>
  briefFor(world, confinedByWork(world, atWork(world, caller, input.task)), input);

export const claimWithBrief: Rule<"claims.create"> = (world, caller, input) => {
  const claimed = claimOrTakeOver(world, caller, input);
  if (!input.brief || claimed instanceof NotYet || !("attempt" in claimed) || !claimed.attempt)
    return claimed;
  const holder = within(world, asMember(caller), attemptRow(world, claimed.attempt.id));
  const asked =
    input.brief === true ? { tokens: defaults.briefTokens, unverified: false } : input.brief;
  return { ...claimed, brief: briefFor(world, holder, asked) };
};

/** A member that holds the task that it names, or names none and holds one, asks from within that attempt. */
function atWork(world: World, caller: Caller, named: string | undefined): Caller {
  if (caller.kind === "tenant" || caller.attempt) return caller;
  const id = named === undefined ? null : namedTask(world, caller, named).attempt;
  const held =
    named === undefined ? liveAttemptsOf(world, caller.id, 2) : id ? [attemptRow(world, id)] : [];
  const [attempt] = held.filter(({ member, executor }) => [member, executor].includes(caller.id));
  return attempt && held.length === 1 ? within(world, caller, attempt) : caller;
}

/** A brief on a partner's task is for whoever does that, so it is confined whoever asks. */
function readerOf(world: World, asker: Caller, task: string | undefined): Caller {
  if (task === undefined || task === asker.attempt?.task) return asker;
  return { ...asker, confinedTo: partnerRunOf(world, task) };
}

export function briefFor(world: World, asker: Caller, asked: Asked): Brief {
  const id = asked.task ?? asker.attempt?.task;
  const row = id === undefined ? undefined : namedTask(world, asker, id);
  const caller = readerOf(world, asker, id);
  if (row && row.id !== caller.attempt?.task && !callerMay(caller, "tasks.get"))
    refuse("not_permitted", "Your role may be briefed only on a task that it holds.");
  const task = row && taskView(world, caller, row.id);
  const role = caller.kind === "member" ? caller.role : row && roleAt(world, row);

  const stable = standingParts(world, caller, role);
  const changing = changingParts(world, caller, task, asked);
  const { placed, ...brief } = laidOut(stable, changing, asked.tokens);
  for (const { item } of placed) {
    if (item.glance) noteServed(world, caller, item.glance);
    if (item.isServing) noteServing(world, caller, item.ref, "read");
  }
  if (caller.attempt && caller.attempt.task === id) keep(world, caller.attempt.id, brief);
  return brief;
}

function changingParts(world: World, caller: Caller, task: Task | undefined, asked: Asked): Part[] {
  const most = Math.ceil(asked.tokens / LEAST_ITEM_TOKENS);
  const ofTask = task
    ? [
        taskPart(world, task, asked.tokens < TASK_TOKENS),
        ...upstreamParts(world, caller, task, most),
        attemptPart(task),
        partnerPart(world, caller, task, most),
        ...findingParts(world, caller, task, most),
      ].sort((a, b) => layer.options.indexOf(a.layer) - layer.options.indexOf(b.layer))
    : [];
  const getsMail = caller.kind === "member" && !(task && isJudging(taskRow(world, task.id)));
  const mail = getsMail ? [mailPart(world, caller, most)] : [];
  const shown = new Set(
    ofTask
      .flatMap((part) => part.items)
      .flatMap(({ ref, duplicates = [] }) => [ref, ...duplicates]),
  );
  const knowledge = knowledgeParts(world, caller, { ...asked, task, most }).map((part) => ({
    ...part,
    items: part.items.filter(({ ref }) => !shown.has(ref)),
  }));
  return [...ofTask, ...mail, ...knowledge];
}

/** Pieces count a little differently once they are joined, so the whole is counted, and fitted again if it is over. */
function laidOut(stable: Part[], changing: Part[], budget: number): Brief & { placed: Placed[] } {
  const usable = Math.floor(budget * (1 - MARGIN));
  const first = fit(stable, Math.min(Math.floor(usable * STABLE_SHARE), usable - TASK_TOKENS));
  const start = textOf(first);
  for (let room = usable - countTokens(start); ; ) {
    const rest = fit(changing, room);
    const placed = [...first, ...rest];
    const omitted = omittedFrom([...stable, ...changing], placed);
    const whole = `${start}${textOf(rest)}${budget < FOOTER_FROM_TOKENS ? "" : footerOf(omitted)}`;
    const over = countTokens(whole) - usable;
    if (over > 0 && room > 0) {
      room -= over;
      continue;
    }
    const text = over > 0 ? cutToTokens(whole, usable) : whole;
    const stableChars = Math.min(start.length, text.length);
    return {
      text,
      tokens: countTokens(text),
      tokenizer: TOKENIZER,
      stableChars,
      included: includedIn(placed),
      omitted,
      placed,
    };
  }
}

function includedIn(placed: Placed[]): Brief["included"] {
  const byRecord = Map.groupBy(placed, ({ layer, item }) => `${layer} ${item.ref}`);
  return [...byRecord.values()].flatMap((pieces) =>
    pieces.slice(0, 1).map(({ layer, item: { ref, status } }) => ({
      ...{ layer, ref, status },
      cut: pieces.some(({ isCut }) => isCut) || undefined,
    })),
  );
}

function omittedFrom(parts: Part[], placed: Placed[]): Brief["omitted"] {
  const shown = new Set(placed.map(({ item }) => item));
  return parts.flatMap(({ layer, operation, items, more = 0 }) => {
    const left = items.filter((item) => !shown.has(item));
    const refs = [...new Set(left.map(({ ref }) => ref))].slice(0, REFS_NAMED);
    return left.length + more > 0 ? { layer, count: left.length + more, refs, operation } : [];
  });
}

function footerOf(omitted: Brief["omitted"]): string {
  const named = omitted.map(({ layer, count, operation }) => `${count} of ${layer} (${operation})`);
  return named.length > 0 ? `Left out, with the call that gives them: ${named.join(", ")}.\n` : "";
}
