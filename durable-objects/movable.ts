import type { Bindings } from "../src/kernel/bindings.ts";
import { hasTables, migrate } from "../src/kernel/migrations.ts";
import {
  dropSnapshot,
  readSnapshot,
  SNAPSHOT_TIMER,
  takeSnapshot,
  watchReplacements,
} from "../src/kernel/moving/snapshots.ts";
import type { AnnexMessage, Home, RowPlace, StagedLine } from "../src/kernel/moving/stages.ts";
import { beginStaging, settle, stage, stagingOf } from "../src/kernel/moving/staging.ts";
import { refuseIfDeleted, tombstoneOf } from "../src/kernel/moving/tombstones.ts";
import { type Answer, answerOf } from "../src/kernel/refusal.ts";
import type { Step } from "../src/kernel/step.ts";
import { setTimer } from "../src/kernel/timers.ts";
import type { Program } from "../src/kernel/write-path.ts";
import { limits } from "../src/protocol/limits.ts";
import { Shell } from "./shell.ts";

/** An object that travels in a world's archive. */
export abstract class Movable extends Shell {
  constructor(ctx: DurableObjectState, env: Bindings, program: Program) {
    super(ctx, env, program);
    watchReplacements(this.sql);
  }

  readSnapshot(id: string, after: RowPlace | undefined) {
    return answerOf("An export", () => readSnapshot(this.sql, id, after));
  }
}

type Adopt = (step: Step, home: Home, id: string) => void;

/** An agent's or a room's object. The first thing that reaches it makes it, unless it was deleted. */
export abstract class AnnexShell extends Movable {
  readonly #program: Program;
  readonly #adopt: Adopt;

  /** A message to a deleted object counts as delivered. */
  protected readonly take = (work: (step: Step) => unknown): Promise<Answer<unknown>> =>
    this.host.change((step) => {
      if (tombstoneOf(step.sql)) return;
      migrate(step.sql, this.#program.migrations);
      work(step);
    });

  constructor(ctx: DurableObjectState, env: Bindings, program: Program, adopt: Adopt) {
    super(ctx, env, program);
    this.#program = program;
    this.#adopt = adopt;
  }

  /** Its world ends the snapshot. The timer is for one that the world has lost sight of. */
  takeSnapshot(id: string) {
    return this.take((step) => {
      takeSnapshot(step, id);
      setTimer(step, SNAPSHOT_TIMER, id, step.now + limits.exportMs);
    });
  }

  hear(message: AnnexMessage) {
    return this.take((step) => message.type === "export.end" && dropSnapshot(step, message.id));
  }

  stage(line: StagedLine) {
    return this.host.change(({ sql }) => {
      refuseIfDeleted(sql);
      if (!hasTables(sql) && !stagingOf(sql)) beginStaging(sql, line.home.id);
      stage(sql, this.#program, line);
    });
  }

  settle(home: Home, id: string) {
    return this.host.change((step) => {
      refuseIfDeleted(step.sql);
      settle(step, this.#program, () => this.#adopt(step, home, id));
    });
  }
}
