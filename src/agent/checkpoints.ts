import { pageOf } from "../kernel/pages.ts";
import { refuseField } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import { toTime } from "../protocol/durations.ts";
import { limits } from "../protocol/limits.ts";
import type { Checkpoint } from "../protocol/records/private.ts";
import { bytesIn, ROW_BYTES, type Rule, takeRoom } from "./context.ts";
import { memoryInBrief } from "./memory.ts";
import { lastStep, stepsAfter } from "./trajectory.ts";

type CheckpointRow = Omit<Checkpoint, "at" | "state"> & {
  at: number;
  state: string;
  world_seq: number;
};

const latest = (step: Step) =>
  step.sql.first<CheckpointRow>("SELECT * FROM checkpoints ORDER BY number DESC LIMIT 1");

function checkpointView({ world_seq: _, ...row }: CheckpointRow): Checkpoint {
  return { ...row, at: toTime(row.at), state: JSON.parse(row.state) };
}

export const createCheckpoint: Rule<"checkpoints.create"> = (
  step,
  caller,
  { summary, ...input },
) => {
  const [least, most] = [latest(step)?.through ?? 0, lastStep(step)];
  const { through = most, state = null } = input;
  if (through < least || through > most)
    refuseField(
      "unacceptable",
      "through",
      `must be from ${least}, where the last checkpoint stands, to ${most}, the last step`,
    );
  const json = JSON.stringify(state);
  takeRoom(step, bytesIn(summary + json) + ROW_BYTES);
  const { seq, role, stage, task, attempt } = caller;
  const row = step.sql.one<CheckpointRow>(
    "INSERT INTO checkpoints VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *",
    ...[through, seq, role, stage, task, attempt, step.now, summary, json],
  );
  return checkpointView(row);
};

export const listCheckpoints: Rule<"checkpoints.list"> = (step, { isConfined, task }, paging) =>
  pageOf("checkpoints", paging, {
    origin: Number.MAX_SAFE_INTEGER,
    rows: (before: number, count) =>
      step.sql.all<Pick<CheckpointRow, "number" | "task">>(
        "SELECT number, task FROM checkpoints WHERE number < ? ORDER BY number DESC LIMIT ?",
        before,
        count,
      ),
    position: ({ number }) => number,
    view: (row) =>
      isConfined && row.task !== task
        ? undefined
        : checkpointView(step.sql.one("SELECT * FROM checkpoints WHERE number = ?", row.number)),
  });

export const recall: Rule<"resume.recall"> = (step, _, { tokens }) => {
  const row = latest(step);
  return {
    checkpoint: row ? checkpointView(row) : null,
    trajectory: stepsAfter(step, row?.through ?? 0, { tokens, limit: limits.pageItems }),
    memory: memoryInBrief(step),
    seq: row?.world_seq ?? null,
  };
};
