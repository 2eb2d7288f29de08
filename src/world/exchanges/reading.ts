import type { TaskQuery } from "../../kernel/exchanges.ts";
import { pageOf } from "../../kernel/pages.ts";
import { refuse } from "../../kernel/refusal.ts";
import { NotYet } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import { isTerminal } from "../../protocol/a2a/wire.ts";
import { toMs, toTime } from "../../protocol/durations.ts";
import { defaults, limits } from "../../protocol/limits.ts";
import type { ExchangeSummary } from "../../protocol/records/partners.ts";
import type { Rule, World } from "../context.ts";
import { cancelChild } from "../delegation/spawning.ts";
import { partners } from "../partners/commands.ts";
import { type PartnerRule, partnerRow, partnerTopic } from "../partners/rows.ts";
import { taskRow } from "../tasks/rows.ts";
import { canSee } from "../visibility.ts";
import { contentsOf } from "./contents.ts";
import { pushesView } from "./pushes.ts";
import {
  artifactsOf,
  type ExchangeRow,
  exchangeTopic,
  findExchange,
  historyOf,
  ownExchange,
  snapshotOf,
  taskOf,
  updatesAfter,
} from "./rows.ts";

export const getOwnTask: PartnerRule<"a2a.get"> = (world, partner, { id, historyLength }) =>
  snapshotOf(world, ownExchange(world, partner, id).run, historyLength);

export const followOwnTask: PartnerRule<"a2a.follow"> = (world, partner, { id, seen }) => {
  const found = updatesAfter(world, ownExchange(world, partner, id), seen, limits.listItems);
  const page = { updates: found.map(({ update }) => update), seen: found.at(-1)?.number ?? seen };
  return found.length > 0 ? page : new NotYet(page, [exchangeTopic(id), partnerTopic(partner.id)]);
};

export const cancelOwnTask: PartnerRule<"a2a.cancel"> = (world, partner, { id }) => {
  if (isTerminal(ownExchange(world, partner, id).state))
    refuse("wrong_state", "The task has ended, so there is nothing to cancel.");
  const detail = "The partner cancelled it.";
  cancelChild(world, partner.id, taskRow(world, id), detail, toMs(defaults.grace), false);
  world.react();
  return snapshotOf(world, id);
};

type Filter = Pick<TaskQuery, "contextId" | "state" | "since">;

function matching(partner: string, { contextId, state, since = 0 }: Filter) {
  const index = contextId === undefined ? "exchanges_partner" : "exchanges_context";
  const context = contextId === undefined ? "?2 IS NULL" : "context = ?2";
  return {
    from: `FROM exchanges INDEXED BY ${index}
      WHERE partner = ?1 AND ${context} AND state = coalesce(?3, state) AND status_at >= ?4`,
    values: [partner, contextId ?? null, state ?? null, since],
  };
}

/** A partner's exchanges, the latest status first. */
function listing(world: World, partner: string, filter: Filter) {
  const { from, values } = matching(partner, filter);
  return {
    origin: `${Number.MAX_SAFE_INTEGER} `,
    rows(after: string, count: number) {
      const [at, run = ""] = after.split(" ");
      return world.sql.all<ExchangeRow>(
        `SELECT * ${from} AND (status_at, run) < (?5, ?6) ORDER BY status_at DESC, run DESC LIMIT ?7`,
        ...[...values, Number(at) || 0, run, count],
      );
    },
    position: (row: ExchangeRow) => `${row.status_at} ${row.run}`,
  };
}

export const listOwnTasks: PartnerRule<"a2a.list"> = (world, partner, query) => {
  const { items, cursor, hasMore } = pageOf("tasks", query, {
    ...listing(world, partner.id, query),
    view: (row) => taskOf(world, row, query.historyLength, query.hasArtifacts),
  });
  const { from, values } = matching(partner.id, query);
  const isFiltered = (query.contextId ?? query.state ?? query.since) !== undefined;
  const total = isFiltered
    ? world.sql.one<{ count: number }>(`SELECT count(*) AS count ${from}`, ...values).count
    : partner.tasks;
  return { tasks: items, total, cursor: hasMore ? cursor : "" };
};

export const listExchanges: Rule<"exchanges.list"> = (world, _, { partner, ...paging }) =>
  pageOf("exchanges", paging, {
    ...listing(world, partners.named(world, partner).id, {}),
    view: (row) => summaryOf(world, row),
  });

export const getExchange: Rule<"exchanges.get"> = (world, caller, { id }) => {
  const row = findExchange(world, id);
  if (!row || !canSee(world, caller, { scopes: [`run:${id}`] }))
    refuse("not_found", `${quote(id)} is not the id of a partner's run that you are working in.`);
  return {
    ...summaryOf(world, row),
    messages: historyOf(world, id).map((message) => ({
      from: message.role === "ROLE_USER" ? "partner" : "world",
      ...contentsOf(message),
    })),
    artifacts: artifactsOf(world, id).map(({ name, artifactId }) => name ?? artifactId),
    pushes: caller.kind === "tenant" ? pushesView(world, id) : [],
  };
};

function summaryOf(world: World, row: ExchangeRow): ExchangeSummary {
  const { run: id, skill, context: contextId, state } = row;
  const partner = partnerRow(world, row.partner).name;
  return { id, partner, skill, contextId, state, updatedAt: toTime(row.status_at) };
}
