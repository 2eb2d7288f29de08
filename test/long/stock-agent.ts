import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import {
  AgentCard,
  Message,
  Task,
  TaskArtifactUpdateEvent,
  TaskStatusUpdateEvent,
} from "@a2a-js/sdk";
import { LegacyJsonRpcTransportHandler } from "@a2a-js/sdk/compat/v0_3/server";
import {
  AgentEvent,
  DefaultRequestHandler,
  InMemoryTaskStore,
  JsonRpcTransportHandler,
  ServerCallContext,
} from "@a2a-js/sdk/server";
import { onTestFinished, vi } from "vitest";

/** It asks how loud, and then gives the first message back in capitals. A task that says `wait` never ends. */
function shouter(tasks) {
  const tell = (bus, id, state, text) => {
    const message = text && {
      messageId: crypto.randomUUID(),
      role: "ROLE_AGENT",
      parts: [{ text }],
    };
    const status = { state: `TASK_STATE_${state}`, message, timestamp: new Date().toISOString() };
    const { contextId } = Object.assign(tasks.get(id), { state });
    bus.publish(
      AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId: id, contextId, status })),
    );
  };
  return {
    async execute({ taskId, contextId, task, userMessage }, bus) {
      const [{ text }] = Message.toJSON(userMessage).parts;
      if (!task) tasks.set(taskId, { text, contextId });
      const fresh = Task.fromJSON({
        id: taskId,
        contextId,
        status: { state: "TASK_STATE_SUBMITTED" },
      });
      bus.publish(AgentEvent.task(task ?? fresh));
      if (text === "wait") return new Promise(() => tell(bus, taskId, "WORKING"));
      if (!task) return tell(bus, taskId, "INPUT_REQUIRED", "How loud?");
      const shout = `${tasks.get(taskId).text.toUpperCase()}${text}`;
      const parts = [{ text: shout }, { raw: btoa(shout), filename: "shout.txt" }];
      const update = { taskId, contextId, artifact: { artifactId: "shout", parts } };
      bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(update)));
      tell(bus, taskId, "COMPLETED");
    },
    cancelTask: async (taskId, bus) => tell(bus, taskId, "CANCELED"),
  };
}

/** A server made of the SDK's own handler, store and push sender. `hold` may keep a reply back. */
export async function serveStockAgent(version, hold = () => {}) {
  // The SDK logs each push.
  for (const level of ["info", "error"]) vi.spyOn(console, level).mockImplementation(() => {});
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const about = {
    ...{ name: "Shouter", description: "Shouts.", version: "1", skills: [] },
    ...{ capabilities: { pushNotifications: true }, defaultInputModes: [], defaultOutputModes: [] },
  };
  const card = {
    ...about,
    supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: version }],
  };
  const shown = version === "1.0" ? card : { ...about, url, protocolVersion: "0.3.0" };
  const tasks = new Map();
  const handler = new DefaultRequestHandler(
    AgentCard.fromJSON(card),
    new InMemoryTaskStore(),
    shouter(tasks),
  );
  const transport = new (
    version === "1.0" ? JsonRpcTransportHandler : LegacyJsonRpcTransportHandler
  )(handler);
  server.on("request", async (request, response) => {
    const reply = (body) =>
      response.setHeader("content-type", "application/json").end(JSON.stringify(body));
    if (request.method === "GET") return reply(shown);
    if (request.headers.authorization !== "Bearer open-sesame")
      return response.writeHead(401).end();
    const call = await json(request);
    const answer = await transport.handle(
      call,
      new ServerCallContext({ requestedVersion: version }),
    );
    await hold(call);
    reply(answer);
  });
  return { url, states: () => [...tasks.values()].map(({ state }) => state) };
}
