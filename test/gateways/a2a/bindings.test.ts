import { TaskPushNotificationConfig } from "@a2a-js/sdk";
import { describe, expect, test } from "vitest";
import { BINDINGS, gist, messageOf, officialClient, published, stateIn } from "../../a2a.ts";
import { claim } from "../../harness.ts";

const wait = "10s";

describe.each(BINDINGS)("the official client, over %s %s", (binding, version) => {
  async function connected(skill) {
    const parties = await published(skill);
    return { ...parties, client: await officialClient(parties.partner, binding, version) };
  }

  test("completes a task, with text, a file and data going each way", async () => {
    const { worker, client } = await connected({ outputs: { data: true, files: ["out.bin"] } });
    const bytes = Uint8Array.from([0, 255, 128, 10]);
    const file = { raw: bytes.toBase64(), filename: "in.bin", mediaType: "image/png" };
    const parts = [{ text: "Look at this 世界" }, { data: { depth: [1, null] } }, file];
    const sent = client.send(messageOf(parts));

    const attempt = await claim(worker, { wait });
    const { text, data, files, folder } = attempt.task.input;
    expect([text, data]).toEqual(["Look at this 世界", { depth: [1, null] }]);
    expect(files).toMatchObject([{ name: "in.bin", mediaType: "image/png", size: 4 }]);
    const path = files[0].ref.replace(/^artifact:\/\/|@1$/g, "");
    expect(await (await attempt.client.artifacts.get({ path })).bytes()).toEqual(bytes);
    const { ref } = await attempt.put(`${folder}out.bin`, bytes.toReversed());
    await attempt.submit({ summary: "Looked.", output: { ok: true }, artifacts: [ref] });

    const task = await sent;
    expect(stateIn(task)).toBe("COMPLETED");
    expect(task.artifacts.map(({ parts: [part] }) => part)).toMatchObject([
      { raw: bytes.toReversed().toBase64(), filename: "out.bin" },
      { data: { ok: true } },
      { text: "Looked." },
    ]);
    expect(task.history[0].parts).toEqual(parts);
    expect(await client.get(task.id)).toEqual(task);
    expect([...client.seen]).toEqual([`${binding} ${version}`]);
  });

  test("streams a task from its snapshot to its end", async () => {
    const { worker, client } = await connected();
    const events = Array.fromAsync(client.stream(messageOf("Go.")));
    const attempt = await claim(worker, { wait });
    await attempt.heartbeat({ status: "Half way." });
    await attempt.submit();
    expect((await events).map(gist)).toEqual([
      "SUBMITTED",
      "WORKING",
      "WORKING: Half way.",
      "artifact summary",
      "COMPLETED",
    ]);
  });

  test("answers a question, while a subscription sees the rest", async () => {
    const { worker, client } = await connected();
    const sent = client.send(messageOf("Book a flight."));
    const first = await claim(worker, { wait });
    await first.client.attempts.ask({ id: first.id, question: "To where?" });
    const asked = await sent;
    expect(gist({ task: asked })).toBe("INPUT_REQUIRED: To where?");

    const subscription = client.subscribe(asked.id);
    expect(stateIn((await subscription.next()).value)).toBe("INPUT_REQUIRED");
    const answered = client.send(messageOf("Oslo.", { taskId: asked.id }));
    const second = await claim(worker, { wait });
    expect(second.task.requests).toMatchObject([{ answer: "Oslo.", by: "acme" }]);
    await second.submit();

    const done = await answered;
    expect(stateIn(done)).toBe("COMPLETED");
    expect(done.history.map(({ role, parts }) => [role, parts[0].text])).toEqual([
      ["ROLE_USER", "Book a flight."],
      ["ROLE_AGENT", "To where?"],
      ["ROLE_USER", "Oslo."],
    ]);
    const rest = await Array.fromAsync(subscription);
    expect(rest.map(gist)).toEqual(["WORKING", "artifact summary", "COMPLETED"]);
  });

  test("cancels a task, whose worker is told to stop, and cannot cancel it twice", async () => {
    const { worker, client } = await connected();
    const { id } = await client.send(messageOf("Go."), { returnImmediately: true });
    const attempt = await claim(worker);
    expect(stateIn(await client.cancel(id))).toBe("CANCELED");
    expect((await attempt.heartbeat()).stop).toMatchObject({ reason: "The partner cancelled it." });
    await expect(client.cancel(id)).rejects.toMatchObject({ name: "TaskNotCancelableError" });
    await expect(client.get("t_none")).rejects.toMatchObject({ name: "TaskNotFoundError" });
  });

  test("sets, reads, lists and deletes a push configuration, and reads the extended card", async () => {
    const { client } = await connected();
    const { id: taskId } = await client.send(messageOf("Go."), { returnImmediately: true });
    const authentication = { scheme: "Bearer", credentials: "sesame" };
    const fields = { taskId, id: "mine", url: "https://hooks.example.com/in", authentication };
    const config = TaskPushNotificationConfig.fromJSON(fields);
    const named = { tenant: "", taskId, id: "mine" };
    const list = () =>
      client.sdk.listTaskPushNotificationConfig({ tenant: "", taskId, pageSize: 0, pageToken: "" });

    expect(await client.sdk.createTaskPushNotificationConfig(config)).toEqual(config);
    expect(await client.sdk.getTaskPushNotificationConfig(named)).toEqual(config);
    expect((await list()).configs).toEqual([config]);
    for (const _ of [1, 2]) await client.sdk.deleteTaskPushNotificationConfig(named);
    expect((await list()).configs).toEqual([]);
    expect((await client.sdk.getAgentCard()).skills).toMatchObject([{ id: "help" }]);
  });
});
