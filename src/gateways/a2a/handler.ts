import {
  AgentCard,
  type CancelTaskRequest,
  type DeleteTaskPushNotificationConfigRequest,
  type GetTaskPushNotificationConfigRequest,
  type GetTaskRequest,
  type ListTaskPushNotificationConfigsRequest,
  type ListTasksRequest,
  type SendMessageRequest,
  StreamResponse,
  type SubscribeToTaskRequest,
  Task,
  type TaskPushNotificationConfig,
} from "@a2a-js/sdk";
import type { A2ARequestHandler } from "@a2a-js/sdk/server";
import type { KeptTask, KeptUpdate, Snapshot } from "../../kernel/exchanges.ts";
import { PartWriter } from "../../kernel/parts.ts";
import { isRefusal } from "../../kernel/refusal.ts";
import { A2A_STATES, type A2aState, isTerminal } from "../../protocol/a2a/wire.ts";
import { toDuration } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { baseOf, type PartnerSession } from "../../service/a2a/partners.ts";
import { sendMessage } from "../../service/a2a/sending.ts";
import { ask } from "../../service/objects.ts";
import { arrivalOf, USUAL_PUSH } from "./arrivals.ts";
import { cardOf } from "./cards.ts";
import { refuseAs } from "./errors.ts";
import { configOf, targetOf } from "./pushes.ts";

const USUAL_PAGE = 50;

/** Whether it is the partner's turn, or nobody's. */
const isAtRest = (state: A2aState) => isTerminal(state) || state === "TASK_STATE_INPUT_REQUIRED";

/** The SDK's interface over a world's runs, for one request. It holds no task of its own. */
export class PartnerHandler implements A2ARequestHandler {
  readonly #session: PartnerSession;
  readonly #isLegacy: boolean;
  readonly #base: string;

  constructor(session: PartnerSession, isLegacy: boolean) {
    this.#session = session;
    this.#isLegacy = isLegacy;
    this.#base = baseOf(session.origin, session.credential);
  }

  async getAgentCard() {
    return AgentCard.fromJSON(cardOf(await ask(this.#session, "a2a.card", {}), this.#base));
  }

  getAuthenticatedExtendedAgentCard() {
    return this.getAgentCard();
  }

  async sendMessage(request: SendMessageRequest) {
    const { returnImmediately, historyLength } = request.configuration ?? {};
    const first = await this.#send(request);
    if (returnImmediately || isAtRest(first.task.status.state)) return this.#task(first.task);
    const updates = this.#follow(first, isAtRest, limits.a2aWaitMs);
    while (!(await updates.next()).done);
    return this.getTask({ id: first.task.id, historyLength });
  }

  async *sendMessageStream(request: SendMessageRequest) {
    yield* this.#stream(await this.#send(request), isAtRest);
  }

  /** A subscription outlasts a question. In 0.3 that is a stream's final event, unless it was open already. */
  async *resubscribe({ id }: SubscribeToTaskRequest) {
    const first = await ask(this.#session, "a2a.get", { id });
    if (isTerminal(first.task.status.state))
      refuseAs("UNSUPPORTED_OPERATION", "The task has ended, so there is nothing to follow.");
    yield* this.#stream(first, isTerminal, this.#isLegacy ? isAtRest : isTerminal);
  }

  async getTask({ id, historyLength }: Omit<GetTaskRequest, "tenant">) {
    return this.#task((await ask(this.#session, "a2a.get", { id, historyLength })).task);
  }

  async listTasks(request: ListTasksRequest) {
    const { pageSize = USUAL_PAGE, statusTimestampAfter: after } = request;
    const { tasks, total, cursor } = await ask(this.#session, "a2a.list", {
      contextId: request.contextId || undefined,
      state: A2A_STATES[request.status - 1],
      since: after === undefined ? undefined : Date.parse(after),
      cursor: request.pageToken,
      limit: pageSize,
      historyLength: request.historyLength ?? 0,
      hasArtifacts: request.includeArtifacts === true,
    }).catch((error: unknown) => {
      if (!isRefusal(error, "invalid_cursor")) throw error;
      refuseAs("INVALID_PARAMS", "pageToken is not from this list. Leave it out to start again.");
    });
    const writer = this.#writer();
    const written = await Promise.all(tasks.map((task) => this.#task(task, writer)));
    return { tasks: written, nextPageToken: cursor, pageSize, totalSize: total };
  }

  async cancelTask({ id }: CancelTaskRequest) {
    const { task } = await ask(this.#session, "a2a.cancel", { id }).catch((error: unknown) => {
      if (!isRefusal(error, "wrong_state")) throw error;
      refuseAs("TASK_NOT_CANCELABLE", error.message);
    });
    return this.#task(task);
  }

  /** 0.3 sets a task's one configuration, where 1.0 creates another. */
  async createTaskPushNotificationConfig(config: TaskPushNotificationConfig) {
    const [session, isLegacy, id] = [this.#session, this.#isLegacy, config.taskId];
    // A task that is not the partner's is not found, whatever else is wrong.
    await ask(session, "a2a.pushes", { id });
    const usualName = isLegacy ? USUAL_PUSH : crypto.randomUUID();
    const push = await targetOf(session, config, { usualName, isLegacy });
    await ask(session, "a2a.putPush", { id, push });
    return configOf(session, id, push);
  }

  async getTaskPushNotificationConfig({ taskId, id }: GetTaskPushNotificationConfigRequest) {
    const targets = await ask(this.#session, "a2a.pushes", { id: taskId });
    const target = targets.find(({ name }) => id === "" || name === id);
    if (!target) refuseAs("TASK_NOT_FOUND", "The task has no such push configuration.");
    return configOf(this.#session, taskId, target);
  }

  async listTaskPushNotificationConfigs(request: ListTaskPushNotificationConfigsRequest) {
    const { taskId, pageSize, pageToken } = request;
    if (!/^\d{0,2}$/.test(pageToken))
      refuseAs("INVALID_PARAMS", "pageToken is not from this list.");
    const targets = await ask(this.#session, "a2a.pushes", { id: taskId });
    const end = Number(pageToken) + (pageSize || targets.length);
    const page = targets.slice(Number(pageToken), end);
    const configs = await Promise.all(page.map((one) => configOf(this.#session, taskId, one)));
    return { configs, nextPageToken: end < targets.length ? String(end) : "" };
  }

  async deleteTaskPushNotificationConfig({ taskId, id }: DeleteTaskPushNotificationConfigRequest) {
    await ask(this.#session, "a2a.deletePush", { id: taskId, name: id });
  }

  async #send(request: SendMessageRequest): Promise<Snapshot> {
    return sendMessage(this.#session, await arrivalOf(this.#session, request, this.#isLegacy));
  }

  #writer() {
    return new PartWriter(this.#session.env, this.#session.credential, this.#base);
  }

  async #task(task: KeptTask, writer = this.#writer()) {
    return Task.fromJSON(await writer.task(task));
  }

  async *#stream(first: Snapshot, isOverAtOnce: typeof isAtRest, isOver = isOverAtOnce) {
    yield StreamResponse.fromJSON({ task: await this.#writer().task(first.task) });
    if (isOverAtOnce(first.task.status.state)) return;
    for await (const update of this.#follow(first, isOver, limits.streamLifeMs))
      yield StreamResponse.fromJSON(await this.#writer().update(update));
  }

  /** Every update after a snapshot, as a loop of long polls, each of which checks the token again. */
  async *#follow({ task, seen }: Snapshot, isOver: typeof isAtRest, lifeMs: number) {
    const endsAt = Date.now() + lifeMs;
    for (let page = { seen, updates: [] as KeptUpdate[] }; Date.now() < endsAt; ) {
      const wait = toDuration(Math.min(endsAt - Date.now(), limits.waitMs));
      page = await ask(this.#session, "a2a.follow", { id: task.id, seen: page.seen, wait });
      for (const update of page.updates) {
        yield update;
        if ("statusUpdate" in update && isOver(update.statusUpdate.status.state)) return;
      }
    }
  }
}
