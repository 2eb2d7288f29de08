import { Command, Option } from "commander";
import { beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { startServer } from "../e2e/server.ts";
import { filesOf, readJson, releases } from "./releases.ts";
import { breaks } from "./surface/breaks.ts";
import { commandsPart, openApiPart } from "./surface/parts.ts";
import { surfaceOf, todaysSurface } from "./surface/surface.ts";

describe("today's surface", () => {
  let today: Awaited<ReturnType<typeof todaysSurface>>;
  beforeAll(async () => {
    const server = await startServer();
    today = await todaysSurface(server).finally(server.stop);
  });

  test.each(releases())("breaks nothing that was written for %s", (release) => {
    expect(breaks(readJson(filesOf(release).surface), today)).toEqual([]);
  });

  test.each([
    ["exported values", "createClient"],
    ["exported types", "Task"],
    ["type Job", "delegate"],
    ["client.events", "follow"],
    ["tasks.create", "POST /v1/worlds/{world}/tasks"],
    ["tasks.create", "201 application/json"],
    ["claims.create", "for member"],
    ["event types", "run.ended"],
    ["event run.ended", "stopReason"],
    ["refusal codes", "task_held 409"],
    ["exit codes", "refused 2"],
  ])("would be broken if %s lost %s", (list, name) => {
    const names = { ...today.names, [list]: today.names[list].filter((one) => one !== name) };
    expect(breaks(today, { ...today, names })).toEqual([`${list}: ${name} is gone.`]);
  });

  test.each([
    ["sharedworld serve", "--port?"],
    ["type WorkOptions", "takeOver?"],
    ["tool claim_task", "wait?"],
  ])("would be broken if %s lost %s", (place, field) => {
    const changed = structuredClone(today);
    delete changed.records[today.inputs[place][0].record][field];
    expect(breaks(today, changed)).toContain(`${place}.${field.slice(0, -1)} is gone.`);
  });
});

const { string: text, number, int, boolean } = z;

describe("a change to an operation", () => {
  /** The breaks when the field `x` of a request's body, or of its answer, goes from one schema to another. */
  function changing(side, ...schemas) {
    const [was, now] = schemas.map((x) => {
      const fields = { kept: text(), ...(x && { x }) };
      const object = side === "input" ? z.strictObject(fields) : z.object(fields);
      const content = { "application/json": { schema: z.toJSONSchema(object, { io: "input" }) } };
      const body =
        side === "input" ? { requestBody: { content } } : { responses: { 200: { content } } };
      return surfaceOf([
        openApiPart({ paths: { "/": { post: { operationId: "op", responses: {}, ...body } } } }),
      ]);
    });
    return breaks(was, now).map((one) => one.replace(/^op(\.body| 200)\./, ""));
  }
  const either = (...schemas) => z.union(schemas);
  const nested = (y) => z.array(z.strictObject({ y }));

  test.each([
    ["x is gone.", text().optional(), undefined],
    ["x is now required.", undefined, text()],
    ["x is now required.", text().optional(), text()],
    ["x has lost the value b.", z.enum(["a", "b"]), z.enum(["a"])],
    ["x now takes only a.", text(), z.enum(["a"])],
    ["x no longer takes string.", text(), number()],
    ["x no longer takes number.", number(), int()],
    ["x no longer takes null.", text().nullable(), text()],
    ["x no longer takes anything.", z.unknown().optional(), text().optional()],
    ["x no longer takes boolean.", either(boolean(), nested(text())), nested(text())],
    ["x now has the maxLength 5.", text().max(9), text().max(5)],
    ["x now has the minimum 0.", int(), int().min(0)],
    ['x now has the pattern "^a".', text(), text().regex(/^a/)],
    ["x now has the default 2.", int().default(1), int().default(2)],
    ["x.* no longer takes anything.", z.looseObject({}), z.strictObject({})],
    [
      "x as a key now has the maxLength 3.",
      z.record(text(), int()),
      z.record(text().max(3), int()),
    ],
    ["x[].y now has the maximum 1.", nested(int()), nested(int().max(1))],
  ])("breaks its input: %s", (found, was, now) => {
    expect(changing("input", was, now)).toEqual([found]);
  });

  test.each([
    ["a new optional field", undefined, text().optional()],
    ["a field that becomes optional", text(), text().default("a")],
    ["a new value", z.enum(["a"]), z.enum(["a", "b"])],
    ["a new form", text(), either(nested(text()), text())],
    ["a wider type", int(), number()],
    ["a higher limit", text().max(5), text().max(9)],
    ["other words", text().describe("Old."), text().describe("New.")],
  ])("keeps its input with %s", (_, was, now) => {
    expect(changing("input", was, now)).toEqual([]);
  });

  test.each([
    ["x is gone.", text(), undefined],
    ["x is gone.", text().optional(), undefined],
    ["x may now be left out.", text(), text().optional()],
    ["x may now be null.", text(), text().nullable()],
    ["x may now be number.", int(), number()],
    ["x may now be anything.", text().optional(), z.unknown().optional()],
    ["x is no longer given.", text().nullable(), z.null()],
    ["x is no longer a date-time.", z.iso.datetime(), text()],
    ["x has lost the value done.", z.enum(["done"]), z.enum(["completed"])],
    ["x.* may now be string.", z.record(text(), int()), z.record(text(), text())],
    ["x[].y may now be null.", nested(text()).nullable(), nested(text().nullable()).nullable()],
  ])("breaks its output: %s", (found, was, now) => {
    expect(changing("output", was, now)).toEqual([found]);
  });

  test.each([
    ["a new field", undefined, text()],
    ["a new value", z.enum(["a"]), z.enum(["a", "b"])],
    ["a field that is now always there", text().nullish(), text()],
  ])("keeps its output with %s", (_, was, now) => {
    expect(changing("output", was, now)).toEqual([]);
  });

  test("is not passed if its schema has a keyword that is not compared", () => {
    expect(() => changing("input", int(), int().multipleOf(2))).toThrow("multipleOf");
  });
});

describe("a change to the command line", () => {
  const go = () => new Command("go").argument("[file]").option("-c, --count <N>").option("--quiet");
  const surfaceWith = (...commands) =>
    surfaceOf([
      commandsPart(commands.reduce((all, one) => all.addCommand(one), new Command("sw"))),
    ]);
  const bare = () => new Command("go").argument("[file]");

  test.each([
    ["sw go is gone.", go().name("start")],
    ["sw go.-c is gone.", bare().option("--count <N>").option("--quiet")],
    [
      "sw go.--quiet no longer takes boolean.",
      bare().option("-c, --count <N>").option("--quiet <how>"),
    ],
    [
      "sw go.--mode is now required.",
      go().addOption(new Option("--mode <M>").makeOptionMandatory()),
    ],
    ["sw go.argument 2 is now required.", go().argument("<more>")],
  ])("breaks it: %s", (found, now) => {
    expect(breaks(surfaceWith(go()), surfaceWith(now))).toEqual([found]);
  });

  test("keeps it with a new command, flag or optional argument, or a new name that has the old as an alias", () => {
    const grown = go().name("start").alias("go").option("--loud").argument("[more]");
    expect(breaks(surfaceWith(go()), surfaceWith(grown, new Command("stop")))).toEqual([]);
  });
});
