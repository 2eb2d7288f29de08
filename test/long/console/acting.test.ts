import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { outputOf } from "../../e2e/programs.ts";
import { sharedworld } from "../../e2e/server.ts";
import { ended, startExample } from "../examples/example.ts";
import { PHONE, picture, press, seriousViolations, settled, withConsole } from "./browser.ts";
import { buildScene, claim } from "./scene.ts";

const { shared, open, enter, newWorld } = withConsole();
const shows = (within, text) => within.getByText(text).first().waitFor();
const node = (page, title) => page.locator(".node", { hasText: title }).first();

async function confirm(page, within, name) {
  await press(within, name);
  await press(page.getByRole("dialog"), name);
  await page.getByRole("dialog").waitFor({ state: "hidden" });
}

test("the link that the server prints signs in once, and an empty world says how to start", async () => {
  const [link] = /http\S+#ticket=\S+/.exec(shared.server.program.stdout());
  const page = await open(link);
  await shows(page, "sharedworld tasks create");
  expect(page.url()).not.toContain("ticket");
  await picture(page, "desktop-empty");

  const late = await open(link);
  await shows(late, "The link has expired or was used.");
  await picture(late, "desktop-sign-in");
  expect(await seriousViolations(late)).toEqual([]);
  await late.getByLabel("Tenant key").fill(shared.server.tenantKey);
  await press(late, "Sign in");
  await shows(late, "sharedworld tasks create");
  await shows(
    await open((await outputOf(sharedworld(["console"], { env: shared.server.env }))).trim()),
    "Live",
  );
});

test("the pull-request example is watched live, approved, and seen to finish", async () => {
  const { url, tenantKey } = shared.server;
  const example = startExample("review", ["--approve", "--url", url], {
    SHAREDWORLD_TOKEN: tenantKey,
  });
  const [, link] = await example.waitFor(/approve, at (\S+)\n/);
  const page = await open(link);
  await page.getByRole("link", { name: /^Review of/ }).click();
  await shows(node(page, "Check each finding"), "verifying");
  await page.locator(".node", { hasText: "approval" }).click();
  await shows(page, "It needs you");
  await settled(page);
  await picture(page, "readme");
  await press(page, "Approve");
  await shows(node(page, "Check each finding"), "completed");
  await shows(page.locator(".page-head"), /^completed$/);
  expect((await ended(example)).code).toBe(0);

  await page.getByRole("slider").fill("7");
  await shows(node(page, "Check each finding"), "waiting");
  await page.getByRole("link", { name: "Report" }).click();
  await page.locator("article a:has(code)").first().click();
  await page.locator(".lines .marked").waitFor();
});

test("on a phone, a person answers, refuses, unblocks and settles all that needs them", async () => {
  const world = await newWorld("needy", { disputes: { steps: ["person"] } });
  const { run, findings } = await buildScene(world);
  const page = await enter(await world.agent("pat", "worker", { kind: "person" }), "needs", {
    viewport: PHONE,
  });
  const card = (text) => page.locator("article", { hasText: text });
  await card("archived pages").getByLabel("Your answer").fill("They do not.");
  await press(card("archived pages"), "Send the answer");
  await press(card("v2.4"), "Refuse");
  await shows(card("v2.4"), "Say why");
  await card("v2.4").getByLabel("Reason").fill("Not on a Friday.");
  await press(card("v2.4"), "Refuse");
  await press(card("Every breaking change"), "Approve");
  await confirm(page, card("The disk is full"), "Unblock");
  await confirm(page, page.locator(".side", { hasText: "faster" }), "Uphold this side");
  await shows(page, "Nothing needs you.");

  const task = (key) => world.admin.tasks.get({ id: run.tasks[key] });
  expect((await task("links")).requests).toMatchObject([{ answer: "They do not.", by: "pat" }]);
  expect((await task("tag")).requests).toMatchObject([
    { outcome: "refused", answer: "Not on a Friday." },
  ]);
  expect([(await task("draft")).state, (await task("bench")).state]).toEqual([
    "completed",
    "ready",
  ]);
  expect((await world.admin.findings.get({ id: findings[1].id })).status).toBe("rejected");
});

test("a run is started, paused, reassigned, cancelled and retried, and the world is stopped", async () => {
  const { admin, agent } = await newWorld("steered");
  await agent("ada");
  const page = await enter(admin, "start");
  const [head, panel] = [page.locator(".page-head"), page.getByRole("complementary")];
  await press(page, "Start");
  await press(head, "Pause");
  await press(head, "Resume");
  await node(page, "Write a draft").press("Enter");
  await press(panel, "Reassign");
  await page.getByLabel("Member").fill("nobody");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("alert"), "nobody");
  await page.getByLabel("Member").fill("ada");
  await page.keyboard.press("Enter");
  await shows(panel, "for ada");

  await press(head, "Cancel the run");
  expect(await seriousViolations(page)).toEqual([]);
  await page.keyboard.press("Escape");
  expect((await admin.runs.list()).items[0].state).toBe("running");
  await confirm(page, head, "Cancel the run");
  await confirm(page, head, "Retry the run");
  await page.getByRole("link", { name: "Runs", exact: true }).click();
  await confirm(page, page, "Stop the world");
  await shows(page, "The world is stopped");
  expect((await admin.runs.list()).items.map(({ state }) => state)).toEqual([
    "running",
    "cancelled",
  ]);
});

test("a tenant key reads a brief, speaks in a room, fires a schedule and downloads a file", async () => {
  const world = await newWorld("busy");
  const { run, room, ada } = await buildScene(world);
  const page = await enter(world.admin, `runs/${run.id}?task=${run.tasks.commits}`);
  const go = (name) => page.getByRole("link", { name }).first().click();
  await page.getByText("The brief that it was given").click();
  await shows(page.locator("pre"), "Read the commits");

  await go("Rooms");
  await go("Name the release");
  await page.getByLabel("Say something").fill("Call it Heron.");
  await press(page, "Send");
  await shows(page.getByRole("log"), "Call it Heron.");
  await ada.rooms.say({ id: room.id, content: "Heron it is." });
  await shows(page.getByRole("log"), "Heron it is.");

  await go("Schedules");
  await press(page, "Run now");
  await node(page, "Write").waitFor();
  await go("Artifacts");
  await go("ci.log");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
  expect(readFileSync(await download.path(), "utf8")).toBe(
    await world.admin.artifacts.text("shared/logs/ci.log"),
  );
});

test("a run of 2,000 tasks is drawn in groups, stays live, and lets one task be found", async () => {
  const { admin, agent } = await newWorld("large");
  const tasks = Array.from({ length: 2000 }, (_, n) => ({
    ...{ key: `t${n}`, title: `Shard ${n}`, role: n % 2 ? "reader" : "writer" },
    dependsOn: n < 500 ? [] : [`t${n - 500}`],
  }));
  const run = await admin.runs.create({ title: "Migrate every shard", tasks });
  const page = await enter(admin, `runs/${run.id}`);
  await expect.poll(() => page.locator(".cells i").count()).toBe(2000);
  const ada = await agent("ada", "writer");
  await claim(ada, { task: run.tasks.t0 });
  await shows(page.locator(".group"), "1 running");
  await picture(page, "desktop-large");
  await page.locator(`[data-task=${run.tasks.t1500}]`).click();
  await shows(page.getByRole("complementary"), "It waits for t0");
  await page.getByRole("link", { name: /Step 4 · reader/ }).click();
  await page.getByLabel("Find a task").fill("shard 1999");
  await page.keyboard.press("Enter");
  await shows(page, /^1 task$/);
});

test("it says when the server is away, and catches up without a reload", async () => {
  const { admin } = await newWorld("restarted");
  const page = await enter(admin);
  await page.evaluate(() => Object.assign(window, { isSamePage: true }));
  await shared.server.kill();
  await shows(page.getByRole("status"), "Disconnected");
  await shared.server.restart();
  await admin.tasks.create({ title: "Made meanwhile" });
  await shows(page, "Made meanwhile");
  await shows(page.getByRole("status"), "Live");
  expect(await page.evaluate(() => window.isSamePage)).toBe(true);
});

test("a member is offered only what its role may do, and asked only what it may answer", async () => {
  const world = await newWorld("limited");
  const { run, ada } = await buildScene(world);
  const page = await enter(ada, "needs");
  await settled(page);
  expect(await page.getByRole("button", { name: /Approve|Unblock|Uphold/ }).count()).toBe(0);
  expect(await page.getByRole("link", { name: /Agents|Tokens|Webhooks/ }).count()).toBe(0);
  await page.goto(`${shared.server.url}/console/w/limited/runs/${run.id}`);
  await shows(page, "Cancel the run");
  expect(await page.getByRole("button", { name: "Pause" }).count()).toBe(0);
});

test("by keyboard, Tab starts at the top, a search keeps the focus, and Escape closes the menu", async () => {
  const { admin } = await newWorld("typed");
  const tasks = ["Read", "Write"].map((title) => ({ key: title, title }));
  const run = await admin.runs.create({ title: "Two steps", tasks });
  const page = await enter(admin, `runs/${run.id}/list`);
  await settled(page);
  await page.keyboard.press("Tab");
  expect(await page.locator(":focus").textContent()).toBe("Skip to the content");

  await page.getByLabel("Find a task").pressSequentially("wri");
  await shows(page, /^1 task$/);
  await page.keyboard.type("ng");
  await shows(page, /^0 tasks$/);
  expect(page.url()).toContain("find=wring");

  await page.getByRole("button", { name: "Tenant" }).press("Enter");
  await shows(page, "Sign out");
  await page.keyboard.press("Escape");
  await page.getByText("Sign out").waitFor({ state: "hidden" });

  await page.getByRole("link", { name: "Events" }).click();
  await page.getByLabel("Run", { exact: true }).selectOption(run.id);
  await page.waitForURL(/run=r_/);
});

test("a rejection, a wait for a person, a pause and a failure each show without opening a task", async () => {
  const { admin, agent } = await newWorld("judged");
  const [ada, vera] = [await agent("ada"), await agent("vera", "verifier")];
  const tasks = [
    { key: "fix", title: "Fix", maxAttempts: 1, contract: { review: true } },
    { key: "ship", title: "Ship", contract: { approval: true } },
  ];
  const run = await admin.runs.create({ title: "Mend it", tasks });
  for (const task of Object.values(run.tasks))
    await ada.attempts.submit({ id: (await claim(ada, { task })).id, summary: "Done." });
  const { id } = await claim(vera, { kinds: ["review"] });
  await vera.attempts.submit({ id, verdict: "reject", summary: "It is untested." });
  const page = await enter(admin, `runs/${run.id}`);
  await shows(node(page, "Review: Fix"), "rejected");
  await shows(node(page, "Approve: Ship"), "needs you");

  await admin.tasks.pause({ id: run.id });
  await page.getByRole("link", { name: "all worlds" }).click();
  await shows(page.locator(".run-line", { hasText: "Mend it" }), "paused");
  await admin.tasks.resume({ id: run.id });
  await admin.tasks.cancel({ id: run.tasks.ship });
  const last = await claim(ada, { task: run.tasks.fix });
  await ada.attempts.fail({ id: last.id, reason: "The compiler crashed." });
  await page.getByRole("link", { name: "judged" }).click();
  await shows(page, "The compiler crashed.");
});

test("a long chain fits its frame, and a fan-in gives one reason for the many that it awaits", async () => {
  const { admin, agent } = await newWorld("shaped");
  await agent("ada");
  const keys = Array.from({ length: 100 }, (_, n) => `t${n}`);
  const start = (before) =>
    admin.runs.create({
      title: "Shards",
      tasks: keys.map((key, n) => ({ key, title: key, dependsOn: before(n) })),
    });
  const chain = await start((n) => keys.slice(0, n).slice(-1));
  const page = await enter(admin, `runs/${chain.id}`);
  await expect
    .poll(() => page.locator(".graph").evaluate((box) => box.scrollWidth - box.clientWidth))
    .toBe(0);
  const fan = await start((n) => (n === 99 ? keys.slice(0, 99) : []));
  await page.goto(`${shared.server.url}/console/w/shaped/tasks/${fan.tasks.t99}`);
  await shows(page.getByRole("complementary"), /It waits for \d+ more/);
  expect(await page.locator(".panel .notice").count()).toBe(1);
});

test("an image that is damaged says that it has no preview", async () => {
  const { admin } = await newWorld("damaged");
  await admin.artifacts.put({ path: "shared/chart.png", body: "Not found" });
  await shows(await enter(admin, "artifacts?path=shared/chart.png"), "has no preview");
});

test("a long drag of the slider changes the address seldom, and leaves it right", async () => {
  const { admin } = await newWorld("dragged");
  const tasks = Array.from({ length: 60 }, (_, n) => ({ key: `t${n}`, title: "Count" }));
  const run = await admin.runs.create({ title: "Count all", tasks });
  const page = await enter(admin, `runs/${run.id}/list`);
  const changes = await page.getByRole("slider").evaluate(async (slider) => {
    let changes = 0;
    globalThis.navigation.addEventListener("currententrychange", () => changes++);
    for (let position = 60; position > 10; position--) {
      slider.value = position;
      slider.dispatchEvent(new Event("input"));
      await Promise.resolve();
    }
    return changes;
  });
  expect(changes).toBeLessThan(5);
  await shows(page, /^10 tasks$/);
  await page.reload();
  await shows(page, "Event 11 of 61");
});

test("a link never changes who is signed in without asking", async () => {
  const { admin, agent } = await newWorld("switched");
  const page = await enter(admin);
  await page.goto((await (await agent("ada")).links.create({})).url);
  await press(page, "Stay as a tenant key");
  await page.getByRole("link", { name: "Tokens" }).waitFor();
});

test("a question for a person shows though sixty for agents come before it", async () => {
  const { admin, agent } = await newWorld("asking");
  const [ada] = [await agent("ada"), await agent("oracle", "oracle")];
  const tasks = Array.from({ length: 61 }, (_, key) => ({ key, title: "Ask" }));
  await admin.runs.create({ tasks });
  for (const { key } of tasks) {
    const asking = key < 60 ? { question: "Which?", role: "oracle" } : { question: "May I?" };
    await ada.attempts.ask({ id: (await claim(ada, { brief: false })).id, ...asking });
  }
  await shows(await enter(admin, "needs"), "May I?");
});
