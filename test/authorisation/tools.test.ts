import { beforeAll, describe, expect, test } from "vitest";
import { operationNames } from "../../src/protocol/catalogue.ts";
import { toolNames } from "../../src/protocol/tools/declarations.ts";
import { EVIDENCE, NAME, newScene, PATH } from "../catalogue/scene.ts";
import { fetchService, URL } from "../harness.ts";
import { WRONG_CALLERS } from "./callers.ts";
import { answerIn, GATEWAYS, toolOutcome } from "./gateways.ts";
import { sweep } from "./sweep.ts";
import { ALLOWED, ELSEWHERE, ENDED, NOT_HOLDER, NOT_PERMITTED } from "./verdicts.ts";

const tasks = [{ key: "one", title: "Example", role: "idle" }];

/** Each tool's arguments, in an order in which all succeed. */
const argumentsIn = async (scene) => ({
  claim_task: { task: await scene.newTask() },
  get_brief: {},
  read: { ref: `finding://${scene.finding.id}` },
  search: { query: "canary" },
  write_file: { path: PATH, content: "Example" },
  add_finding: { statement: "Example", evidence: EVIDENCE },
  judge_finding: { finding: scene.finding.id, verdict: "accept" },
  set_state: { key: NAME, value: "Example", expectedVersion: 1 },
  send_message: { room: scene.room.id, content: "Example" },
  read_inbox: { acknowledge: [scene.message.id] },
  ask: { question: "Example", role: "verifier" },
  delegate: { tasks },
  start_run: { tasks },
  steer_task: { task: await scene.newTask(), action: "cancel" },
  save_checkpoint: { summary: "Example" },
  submit_result: { summary: "Example" },
  give_up: { reason: "Example" },
  change_stage: { role: "worker" },
});

/** A call of each tool, by a token of ann's that may make it. */
async function toolCalls(scene) {
  const given = await argumentsIn(scene);
  expect(Object.keys(given).toSorted()).toEqual(toolNames.toSorted());
  const calls = [];
  for (const [label, args] of Object.entries(given)) {
    const { token } = label === "claim_task" ? scene.ann : await scene.newAttempt();
    calls.push({ name: "tools.call", label, token, input: { name: label, arguments: args } });
  }
  return calls;
}

/** MCP has no header for an attempt, and names no world. */
async function overMcp({ token, method = "tools/call", input }) {
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: input });
  const response = await fetchService(`${URL}/mcp`, { method: "POST", headers, body });
  if (!response.ok) return answerIn(response);
  const text = await response.text();
  const { result, error } = JSON.parse(/^data: (.*)$/m.exec(text)?.[1] ?? text);
  const reply = error
    ? { isError: true, text: `Refused (${error.data?.code ?? "not_found"})` }
    : { isError: result.isError, text: result.content?.[0].text };
  return { outcome: toolOutcome(reply), text };
}

/** An attempt's token is told that it claims nothing before its attempt is looked at. */
function toolVerdict(caller, { label }) {
  const verdict = caller.verdict("tools.call");
  return verdict === ENDED && label === "claim_task" ? "409 wrong_state" : verdict;
}

const mcp = {
  verdict(caller, _, call) {
    if (caller.attempt) return ALLOWED;
    const isMember = ["member", "attempt"].includes(caller.kind);
    return caller.livesElsewhere && isMember ? ELSEWHERE : toolVerdict(caller, call);
  },
  send: (_, calls) => Promise.all(calls.map(overMcp)),
};

const WAYS = {
  "tools.call": { ...GATEWAYS.HTTP, verdict: (caller, _, call) => toolVerdict(caller, call) },
  MCP: mcp,
};

const RESOURCES = [
  { method: "resources/list", input: {} },
  { method: "resources/read", input: { uri: `artifact://${PATH}` } },
];

describe.each(Object.entries(WAYS))("every tool by %s (G10)", (way, gateway) => {
  let scene = null;
  let calls = null;
  beforeAll(async () => {
    scene = await newScene();
    const { token } = scene.attempt;
    const reads = RESOURCES.map((one) => ({
      ...one,
      name: "tools.call",
      label: one.method,
      token,
    }));
    calls = [...(way === "MCP" ? reads : []), ...(await toolCalls(scene))];
  }, 300_000);

  test.each(WRONG_CALLERS)("refuses %s, shows nothing and changes nothing", async (_, make) => {
    expect(await sweep(scene, gateway, await make(scene), calls)).toEqual([]);
  });

  test("refuses a peer that names ann's attempt, and a role what it does not list", async () => {
    const naming = calls
      .filter(({ method }) => !method)
      .map(({ input, ...call }) => ({
        ...call,
        input: { ...input, arguments: { ...input.arguments, attempt: scene.attempt.id } },
      }));
    const peer = await scene.world.agent("peer", "lead");
    const always = (verdict) => ({ ...gateway, verdict: () => verdict });
    expect(await sweep(scene, always(NOT_HOLDER), { token: peer.token }, naming)).toEqual([]);

    const closed =
      "claim_task read search add_finding judge_finding set_state start_run steer_task";
    const unlisted = calls.filter(({ label }) => closed.split(" ").includes(label));
    const { token } = await scene.world.agent("idle", "idle");
    expect(await sweep(scene, always(NOT_PERMITTED), { token }, unlisted)).toEqual([]);
  });

  test("takes no operation by its own name", async () => {
    const named = operationNames.map((name) => ({
      name: "tools.call",
      label: name,
      input: { name },
    }));
    const verdict = () => (way === "MCP" ? "404 not_found" : "400 invalid_input");
    const caller = { token: scene.cat.token };
    expect(await sweep(scene, { ...gateway, verdict }, caller, named)).toEqual([]);
  });

  test("then takes the same arguments from the right caller", async () => {
    const faults = [];
    for (const call of calls) {
      const [{ outcome, text }] = await gateway.send(scene, [call]);
      if (outcome !== "200") faults.push(`${call.label}: ${text}`);
    }
    expect(faults).toEqual([]);
  });
});
