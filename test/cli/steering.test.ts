import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BIN, outputOf, start } from "../e2e/programs.ts";
import { type TestWorld, useWorlds } from "./world.ts";

const newWorld = useWorlds();

/** Stands for the command in a shell. */
const PRELUDE = `sharedworld() { "${process.execPath}" "${BIN}" "$@"; }\n`;

function work(world: TestWorld, script: string, ...flags: string[]) {
  const args = ["work", "--exit-when-idle", "0s", ...flags];
  return world.output([...args, "--", "sh", "-ec", PRELUDE + script]);
}

/** Runs a command line as it was printed. */
const paste = (line = "") => outputOf(start("sh", ["-ec", PRELUDE + line]));

async function commandsOf(world: TestWorld, id: string): Promise<string[]> {
  return JSON.parse(await world.output(["why", id, "--json"])).causes[0].commands;
}

test("a followed run names the command for its check, its review and its approval", async () => {
  const world = await newWorld();
  const input = `
budget: { tokens: 900 }
tasks:
  - key: a
    title: Write it
    contract: { artifacts: shared/a.md, check: yes, review: yes, approval: yes }
`;
  const run = world.start(["run", "-"], { input });
  await run.waitFor(/^Run /);
  const write = `printf draft > "$SHAREDWORLD_OUT/shared/a.md"; echo '{"summary":"s","usage":{"tokens":7}}'`;
  expect(await work(world, write)).toMatch(/^verifying a {2}It was submitted/);

  await run.waitFor(/waits for a checker.*\n.*--kind checker.*\n.*--verdict approve --as ci/);
  await work(world, `echo '{"summary":"green","verdict":"approve"}'`, "--kind", "check");

  await run.waitFor(/sharedworld work --role verifier --kind review .*-- COMMAND/);
  const review = `printf '{"summary":"read %s","verdict":"approve"}' "$(sharedworld artifacts get shared/a.md@1)"`;
  const reviewed = await work(world, review, "--role", "verifier", "--kind", "review");
  expect(reviewed).toContain("approve: read draft");

  const [, enrol, approve] = await run.waitFor(/waits for a person.*\n(.*)\n(.*)\n/);
  expect(await world.output(["status"])).toContain(approve);
  await paste(`${enrol}\n${approve}`);
  expect(await run.exited).toBe(0);
  expect(run.stdout()).toMatch(/^verifying a$.*^Used: tokens 7 of 900\.$/ms);
  expect(run.stderr().match(/waits for a person/g)).toHaveLength(1);
  expect(run.stderr()).not.toContain("--kind approval");
});

test("a program delegates, asks and merges, and its exits in between are no failures", async () => {
  const world = await newWorld();
  await world.client.agents.create({ name: "ada", role: "worker", kind: "person" });
  const run = await world.plan({ key: "top", title: "Top", maxAttempts: 1 });
  writeFileSync(join(world.folder, "parts.yaml"), "- { key: part, title: Part }");
  const script = `
    task=$(cat)
    case "$task" in
      *'"key":"top/part","kind":"work","run"'*) echo piece ;;
      *'"children":[]'*) sharedworld attempts delegate --tasks @parts.yaml; exit 1 ;;
      *'"requests":[]'*) sharedworld attempts ask --question "Which colour?" ;;
      *) printf %s "$task" ;;
    esac`;
  expect(await work(world, script)).toMatch(/^parked +top .*\ncompleted top.part .*\nparked +top /);

  const why = await world.output(["why", run.id]);
  expect(why).toContain(`Path: run ${run.id} > top > top/question-1`);
  await paste(/Do: +(.*--summary ANSWER --as ada.*)/.exec(why)?.[1]);
  await work(world, script);
  expect((await run.task("top")).result?.output).toMatchObject({
    children: [{ key: "top/part", result: { summary: "piece" } }],
    requests: [{ answer: "ANSWER", by: "ada" }],
  });
});

test("why gives the commands that lift a block, a stop and a pause", async () => {
  const world = await newWorld();
  const run = await world.plan({ key: "a", title: "A", backoff: "0s" });
  await work(world, "sharedworld effects begin --key post; exit 1");
  await world.client.tasks.pause({ id: run.id });
  await world.client.worlds.stop({ reason: "Lunch" });
  expect(await world.output(["status", run.id])).toMatch(
    /running \(paused\).*stopped since .*Lunch.*a +blocked +The effect.*--no-happened/s,
  );

  for (const expected of [/tasks unblock \S+ --happened/, /worlds resume/, /tasks resume/]) {
    const [command] = await commandsOf(world, run.id);
    expect(command).toMatch(expected);
    await paste(command);
  }
  expect(await work(world, "sharedworld attempts handoff --role other --remaining All")).toMatch(
    /^handed_off a /,
  );
  expect(await commandsOf(world, run.id)).toEqual([expect.stringContaining("work --role other")]);
});

test("a run that its series skips exits with 6", async () => {
  const world = await newWorld();
  await world.client.runs.create({ series: "1.10", tasks: [{ key: "a", title: "A" }] });
  const input = "{ series: 1.10, overlap: skip, tasks: [{ key: a, title: A }] }";
  expect(await world.start(["run", "-"], { input }).exited).toBe(6);
});
