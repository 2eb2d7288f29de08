import { beforeAll, describe, expect, test } from "vitest";
import { LEGACY_PARAMS, PARAMS } from "../../src/gateways/a2a/params.ts";
import { operationNames } from "../../src/protocol/catalogue.ts";
import { eventsIn, messageOf, newPartner } from "../a2a.ts";
import { CANARY, HOOK, newScene } from "../catalogue/scene.ts";
import { fetchService } from "../harness.ts";
import { OUTSIDE } from "../remotes.ts";
import { WRONG_CALLERS } from "./callers.ts";
import { sweep } from "./sweep.ts";

const PUSH = "push";
/** A file by URL, so that to fetch it for a wrong caller would show. */
const FILE = `${OUTSIDE}/file.json`;

/** Each method's parameters on the partner's task, with its verb and path. Cancelling comes last. */
function current(id) {
  const configuration = { returnImmediately: true };
  const sending = () => ({ message: messageOf([{ url: FILE }], { taskId: id }), configuration });
  const pushes = `tasks/${id}/pushNotificationConfigs`;
  const push = { taskId: id, id: PUSH };
  return {
    SendMessage: [sending(), "POST", "message:send"],
    SendStreamingMessage: [sending(), "POST", "message:stream"],
    GetTask: [{ id }, "GET", `tasks/${id}`],
    ListTasks: [{}, "GET", "tasks"],
    SubscribeToTask: [{ id }, "GET", `tasks/${id}:subscribe`],
    CreateTaskPushNotificationConfig: [{ ...push, url: HOOK }, "POST", pushes],
    GetTaskPushNotificationConfig: [push, "GET", `${pushes}/${PUSH}`],
    ListTaskPushNotificationConfigs: [{ taskId: id }, "GET", pushes],
    DeleteTaskPushNotificationConfig: [push, "DELETE", `${pushes}/${PUSH}`],
    GetExtendedAgentCard: [{}, "GET", "extendedAgentCard"],
    CancelTask: [{ id }, "POST", `tasks/${id}:cancel`],
  };
}

function legacy(id) {
  const parts = [{ kind: "file", file: { uri: FILE } }];
  const message = () => messageOf(parts, { taskId: id, role: "user", kind: "message" });
  const sending = () => ({ message: message(), configuration: { blocking: false } });
  const push = { id, pushNotificationConfigId: PUSH };
  return {
    "message/send": [sending()],
    "message/stream": [sending()],
    "tasks/get": [{ id }],
    "tasks/resubscribe": [{ id }],
    "tasks/pushNotificationConfig/set": [
      { taskId: id, pushNotificationConfig: { id: PUSH, url: HOOK } },
    ],
    "tasks/pushNotificationConfig/get": [push],
    "tasks/pushNotificationConfig/list": [{ id }],
    "tasks/pushNotificationConfig/delete": [push],
    "agent/getAuthenticatedExtendedCard": [{}],
    "tasks/cancel": [{ id }],
  };
}

const rpc = ({ name, input }) => [
  "POST",
  "",
  { jsonrpc: "2.0", id: 1, method: name, params: input },
];
const rest = ({ input, verb, path }) => [verb, path, verb === "POST" ? input : undefined];

const BINDINGS = [
  ["JSON-RPC", "1.0", rpc, current, PARAMS],
  ["HTTP+JSON", "1.0", rest, current, PARAMS],
  ["JSON-RPC", "0.3", rpc, legacy, LEGACY_PARAMS],
];

/** A stream's first event stands for it. */
async function answerIn(response) {
  const isStream = response.headers.get("content-type").includes("event-stream");
  const body = isStream ? (await eventsIn(response).next()).value : await response.json();
  const [{ reason = "taken" } = {}] = body.error?.data ?? body.error?.details ?? [];
  return {
    outcome: reason === "UNAUTHENTICATED" ? `${response.status} ${reason}` : reason,
    text: JSON.stringify(body),
  };
}

async function sendOne({ partner }, call) {
  const [method, path, body] = call.write(call);
  const hangUp = new AbortController();
  const headers = {
    ...(call.token && { authorization: `Bearer ${call.token}` }),
    ...{ "content-type": "application/json", "a2a-version": call.version },
  };
  const init = { method, headers, body: body && JSON.stringify(body), signal: hangUp.signal };
  return answerIn(await fetchService(partner.url + path, init)).finally(() => hangUp.abort());
}

const judging = (verdict) => ({
  verdict: (_, name) => verdict(name),
  send: (scene, calls) => Promise.all(calls.map((call) => sendOne(scene, call))),
});

/** Every method of a binding, on a task of its own that has a push. */
async function callsBy({ partner }, [binding, version, write, methodsOn, all]) {
  const { id } = await partner.send(`${CANARY}request`);
  await partner.call("CreateTaskPushNotificationConfig", { taskId: id, id: PUSH, url: HOOK });
  const methods = methodsOn(id);
  expect(Object.keys(methods).toSorted()).toEqual(Object.keys(all).toSorted());
  return Object.entries(methods).map(([name, [input, verb, path]]) => ({
    ...{ name, input, verb, path, version, write },
    label: `${name} by ${binding} ${version}`,
  }));
}

describe("every A2A method, by each binding (G10)", () => {
  let scene = null;
  const calls = [];
  beforeAll(async () => {
    scene = await newScene();
    for (const binding of BINDINGS) calls.push(...(await callsBy(scene, binding)));
  }, 300_000);

  const strangers = WRONG_CALLERS.filter(([who]) => who !== "an A2A partner");
  test.each(strangers)("refuses %s, shows nothing and changes nothing", async (_, make) => {
    const { token } = await make(scene);
    const gateway = judging(() => "401 UNAUTHENTICATED");
    expect(await sweep(scene, gateway, { token }, calls)).toEqual([]);
  });

  test("does not find the task for another partner, nor list it", async () => {
    const other = await newPartner(scene.world, "other");
    const verdict = (name) => (/^ListTasks$|Card$/.test(name) ? "taken" : "TASK_NOT_FOUND");
    expect(await sweep(scene, judging(verdict), other, calls)).toEqual([]);
    expect(await other.call("ListTasks", {})).not.toHaveProperty("tasks.0");
  });

  test("carries no operation of the catalogue", async () => {
    const named = BINDINGS.flatMap(([, version, write]) =>
      operationNames.map((name) => ({ name, input: {}, verb: "POST", path: name, version, write })),
    );
    const gateway = judging(() => "METHOD_NOT_FOUND");
    expect(await sweep(scene, gateway, scene.partner, named)).toEqual([]);
  });

  test("then takes the same parameters from the task's own partner", async () => {
    const faults = [];
    for (const call of calls) {
      const { outcome, text } = await sendOne(scene, { ...call, token: scene.partner.token });
      if (outcome !== "taken") faults.push(`${call.label}: ${text}`);
    }
    expect(faults).toEqual([]);
  });
});
