import { expect, onTestFinished, test } from "vitest";
import { outputOf, ROOT, start } from "../e2e/programs.ts";
import { sharedworld, startServer } from "../e2e/server.ts";
import { serveStockAgent } from "./stock-agent.ts";

async function delegatingTo({ url }) {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const args = ["remotes", "put", "shouter", url, "--role", "loud", "--credential", "@-"];
  const put = sharedworld(args, { env: server.env, input: "open-sesame\n" });
  expect(await outputOf(put)).not.toContain("sesame");
  return server;
}

async function answer(client, id) {
  const question = async () => (await client.tasks.get({ id })).requests[0];
  await expect.poll(question, { timeout: 60_000 }).toMatchObject({ text: "How loud?" });
  const { token } = await client.agents.create({ name: "pat", role: "worker", kind: "person" });
  await client.with({ token }).tasks.answer({ id: (await question()).task, summary: "!!" });
  return client.runs.wait({ id });
}

test.each(["1.0", "0.3"])(
  "a world delegates to a server of the stock SDK, in %s",
  async (version) => {
    const agent = await serveStockAgent(version);
    const { client, env } = await delegatingTo(agent);
    const { id } = await client.tasks.create({ title: "hello", role: "loud" });
    const { state, result } = await answer(client, id);
    expect([state, result.summary]).toEqual(["completed", "HELLO!!"]);
    const file = await client.artifacts.get({ path: `shared/remote/${id}/shout.txt` });
    expect(await file.text()).toBe("HELLO!!");

    const waiting = await client.tasks.create({ title: "wait", role: "loud" });
    await expect
      .poll(async () => (await client.tasks.get({ id: waiting.id })).attempt?.progress)
      .toMatch(/working/);
    expect(await outputOf(sharedworld(["remotes", "list"], { env }))).toMatch(
      /shouter +loud +http\S+ +1/,
    );
    await client.tasks.cancel({ id: waiting.id });
    await expect.poll(agent.states).toEqual(["COMPLETED", "CANCELED"]);
    await outputOf(
      sharedworld(
        ["remotes", "put", "shouter", agent.url, "--role", "loud", "--credential", "null"],
        { env },
      ),
    );
    expect((await client.remotes.get({ name: "shouter" })).hasCredential).toBe(false);
  },
);

test("a server that is killed before its send is answered makes no second remote task", async () => {
  const isFirstSend = ({ method, params }) => method === "SendMessage" && !params.message.taskId;
  const agent = await serveStockAgent("1.0", (call) => isFirstSend(call) && new Promise(() => {}));
  const server = await delegatingTo(agent);
  const { id } = await server.client.tasks.create({ title: "hello", role: "loud" });
  await expect.poll(agent.states).toEqual(["INPUT_REQUIRED"]);
  await server.restart();
  expect((await answer(server.client, id)).state).toBe("completed");
  expect(agent.states()).toEqual(["COMPLETED"]);
});

test.each(["bureau", "shop"])(
  "two deployments exchange a file while the %s restarts",
  async (side) => {
    const example = start("npm", ["run", "example:exchange", "--", "--restart", side], {
      cwd: ROOT,
    });
    const output = await outputOf(example);
    expect(output).toMatch(
      new RegExp(
        `The ${side}'s server is SIGKILLed.*Verified: the totals.*Verified: the bureau had one`,
        "s",
      ),
    );
  },
);
