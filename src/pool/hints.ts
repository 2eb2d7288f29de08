import type { RuleInput, RuleOutput } from "../kernel/call.ts";
import { type Hint, REPEATED } from "../kernel/pools.ts";
import { NotYet, type Step } from "../kernel/step.ts";
import { limits } from "../protocol/limits.ts";

export const FENCE_TOPIC = "fence";
const topicOf = (kind: string) => `kind:${kind}`;

/** A claim that leaves work behind hints again, so a backlog soon has every worker, and one task does not. */
const WOKEN_BY_HINT = 2;

interface HintRow {
  turn: number;
  world: string;
  version: number;
}

const lastTurn = ({ sql }: Step) =>
  sql.one<{ turn: number }>("SELECT coalesce(max(turn), 0) AS turn FROM hints").turn;

export function takeHint(step: Step, { world, version, kinds }: Hint): void {
  const { sql } = step;
  if (sql.first("SELECT 1 FROM hints WHERE world = ? AND version > ?", world, version)) return;
  const list = JSON.stringify(kinds);
  const dropped = sql.all<{ kind: string }>(
    "DELETE FROM hints WHERE world = ? AND kind NOT IN (SELECT value FROM json_each(?)) RETURNING kind",
    world,
    list,
  );
  sql.run(
    `INSERT INTO hints (world, kind, version) SELECT ?, value, ? FROM json_each(?) WHERE true
     ON CONFLICT DO UPDATE SET version = excluded.version WHERE version != excluded.version`,
    ...[world, version, list],
  );
  const enough = lastTurn(step) + WOKEN_BY_HINT;
  // Hints that came together woke as few as one does, so a world that is done hands on to the next.
  for (const kind of [...kinds, ...dropped.map((row) => row.kind)])
    if (sql.first("SELECT 1 FROM hints WHERE kind = ? LIMIT 1", kind))
      step.wake(topicOf(kind), () => lastTurn(step) >= enough);
}

/** The world whose turn it is, of those that have one of the kinds. */
export function pick(
  step: Step,
  input: RuleInput<"pool.pick">,
): RuleOutput<"pool.pick"> | NotYet<null> {
  const { kinds, key } = input;
  const passed = new Map(input.passed);
  const repeated = key !== undefined && lastPick(step, key);
  if (repeated && !passed.has(repeated.world)) return { world: repeated.world, version: REPEATED };

  const query = "SELECT turn, world, version FROM hints WHERE kind = ? ORDER BY turn LIMIT ?";
  const [next] = kinds
    .flatMap((kind) => step.sql.all<HintRow>(query, kind, passed.size + 1))
    .filter(({ world, version }) => version > (passed.get(world) ?? -1))
    .sort((one, other) => one.turn - other.turn);
  if (!next) return new NotYet(null, [...kinds.map(topicOf), FENCE_TOPIC]);

  const { world, version } = next;
  for (const { turn } of step.sql.all<HintRow>("SELECT turn FROM hints WHERE world = ?", world))
    step.sql.run("UPDATE hints SET turn = ? WHERE turn = ?", lastTurn(step) + 1, turn);
  if (key !== undefined) notePick(step, key, world);
  return { world, version };
}

const lastPick = ({ sql }: Step, key: string) =>
  sql.first<{ world: string }>("SELECT world FROM picks WHERE key = ?", key);

/** Each clears away two old ones, so expiry needs no alarm. */
function notePick({ sql, now }: Step, key: string, world: string): void {
  const expired =
    "DELETE FROM picks WHERE seq IN (SELECT seq FROM picks ORDER BY seq LIMIT 2) AND at <= ?";
  sql.run(expired, now - limits.idempotencyMs);
  sql.run("INSERT OR REPLACE INTO picks (key, world, at) VALUES (?, ?, ?)", key, world, now);
}
