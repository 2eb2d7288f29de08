import type { Sender } from "../src/kernel/backlog.ts";
import type { Bindings } from "../src/kernel/bindings.ts";
import type { Call } from "../src/kernel/call.ts";
import {
  type Batch,
  type Callee,
  type FrameGateway,
  SOCKET_ENTRANCE,
} from "../src/kernel/frames.ts";
import type { WorldMessage } from "../src/kernel/messages.ts";
import { hasTables } from "../src/kernel/migrations.ts";
import { annexStub, forEachAnnex } from "../src/kernel/moving/annexes.ts";
import type { DeleteMessage, Home, StagedLine } from "../src/kernel/moving/stages.ts";
import { type Answer, outputOf } from "../src/kernel/refusal.ts";
import { secretsOf } from "../src/kernel/secrets.ts";
import type { Output } from "../src/protocol/catalogue.ts";
import { limits } from "../src/protocol/limits.ts";
import { Keeper } from "../src/world/keeping/keeper.ts";
import { KEEP } from "../src/world/keeping/timing.ts";
import { LOG_TOPIC } from "../src/world/log/append.ts";
import { infoOf } from "../src/world/members/charter.ts";
import { doomedAnnexes, forgetDoomed, ownerOf } from "../src/world/moving/annexes.ts";
import { stageWorld } from "../src/world/moving/importing.ts";
import { asKeeper, receive, settleImport, worldProgram } from "../src/world/program.ts";
import { resealWorld } from "../src/world/resealing.ts";
import { CallSockets } from "./call-sockets.ts";
import { sweep } from "./deleting.ts";
import { snapshotAll } from "./exporting.ts";
import { Movable } from "./movable.ts";
import { callIn, Sockets } from "./sockets.ts";

/** Annexes that one step of a deletion deletes. */
const DELETION_BATCH = 200;

export class WorldShell extends Movable {
  readonly #sockets: Sockets;
  readonly #callSockets: CallSockets;
  readonly #gateway: FrameGateway;
  readonly #itself: Callee = {
    call: (call, sender?: Sender) => this.#call(call, sender),
    abandon: async (waitId) => this.host.abandon(waitId),
  };
  protected readonly keeper: Keeper;

  constructor(ctx: DurableObjectState, env: Bindings, gateway: FrameGateway) {
    super(ctx, env, worldProgram);
    this.#gateway = gateway;
    this.#callSockets = new CallSockets(ctx, this.host, this.#itself, gateway);
    this.#sockets = new Sockets(ctx, this.host, {
      frame: "events",
      mostSockets: limits.socketsPerWorld,
      window: limits.unacknowledgedEvents,
    });
    this.host.whenWoken(LOG_TOPIC, () => this.#sockets.feedAll());
    this.keeper = new Keeper({
      bucket: env.ARTIFACTS,
      agents: env.AGENTS,
      rooms: env.ROOMS,
      vault: async () => (await secretsOf(env)).vault,
      store: async (work) => outputOf(await this.host.change((step) => asKeeper(step, work))),
    });
    this.host.whenWoken(KEEP, () => this.keeper.start());
  }

  /** The object is kept alive for as long as its alarm has not returned. */
  override async alarm(info?: AlarmInvocationInfo): Promise<void> {
    await super.alarm(info);
    await this.keeper.running;
  }

  receive(message: WorldMessage): Promise<Answer<unknown>> {
    return this.host.change((step) => receive(step, message));
  }

  async reseal(key: string): Promise<Answer<unknown>> {
    const { vault } = await secretsOf(this.env);
    return this.host.change((step) => resealWorld(step, vault, key));
  }

  origins(): Promise<Answer<string[] | undefined>> {
    return this.host.change((step) =>
      hasTables(step.sql) ? infoOf(step).tenancy.origins : undefined,
    );
  }

  override call(call: Call): Promise<Answer<unknown>> {
    return this.#call(call);
  }

  #call(call: Call, sender?: Sender): Promise<Answer<unknown>> {
    return call.rule === "exports.create" ? this.#export(call) : super.call(call, sender);
  }

  async #export(call: Call): Promise<Answer<unknown>> {
    const answer = (await super.call(call)) as Answer<Output<"exports.create">>;
    if (!answer.ok) return answer;
    const problem = await this.host.whilePaused((step) =>
      snapshotAll(this.env, step, answer.output.id, call.credential),
    );
    return problem ? { ok: false, problem } : answer;
  }

  stage(line: StagedLine) {
    return this.host.change((step) => stageWorld(step, worldProgram, line));
  }

  settle(home: Home, fileBytes: number) {
    return this.host.change((step) => settleImport(step, home, fileBytes));
  }

  /** Its own tables go last, since they list its annexes. */
  override async destroy(message: DeleteMessage): Promise<boolean> {
    const { env, sql } = this;
    const { id } = message;
    const isAnothers = () => (ownerOf(sql) ?? id) !== id;
    if (isAnothers()) return true;
    this.condemn(message);
    const annexes = doomedAnnexes(sql, DELETION_BATCH);
    await forEachAnnex(annexes, (annex) =>
      annexStub(env, id, annex).destroy({ type: "delete", kind: annex.kind, id }),
    );
    if (annexes.length > 0 && ownerOf(sql) === id) forgetDoomed(sql, annexes);
    if (annexes.length === DELETION_BATCH || !(await sweep(env, message.folder))) return false;
    // A new world of this name would take this tombstone away, and with it the last sweep.
    await env.AGENTS.getByName(`${id}/`).destroy(message);
    return isAnothers() || super.destroy(message);
  }

  async batch(batch: Batch): Promise<Answer<string>> {
    const admission = this.host.read(batch.call);
    return admission.ok ? this.#gateway.answerBatch(batch, this.#itself) : admission;
  }

  override async fetch(request: Request): Promise<Response> {
    const entrance = request.headers.get(SOCKET_ENTRANCE);
    if (entrance === null) return this.#sockets.open(callIn(request));
    return this.#callSockets.accept(JSON.parse(decodeURIComponent(entrance)));
  }

  override webSocketMessage(socket: WebSocket, frame: string | ArrayBuffer): void {
    (this.#callSockets.has(socket) ? this.#callSockets : this.#sockets).take(socket, frame);
  }

  override webSocketClose(socket: WebSocket): void {
    this.#callSockets.forget(socket);
    socket.close(1000);
  }

  override webSocketError(socket: WebSocket): void {
    this.#callSockets.forget(socket);
  }
}
