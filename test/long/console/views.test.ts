import { beforeAll, expect, test } from "vitest";
import { DESKTOP, PHONE, picture, seriousViolations, settled, withConsole } from "./browser.ts";
import { buildScene, viewsOf } from "./scene.ts";

const { shared, enter, newWorld } = withConsole();
const plain = {};

beforeAll(async () => {
  const world = await newWorld("releases");
  Object.assign(plain, world, { views: viewsOf(await buildScene(world)) });
});

async function* visit(page, world, views) {
  const paths = Object.entries(views).map(([name, view]) => [name, `w/${world}/${view}`]);
  for (const [name, path] of [...paths, ["worlds", ""]]) {
    await page.goto(`${shared.server.url}/console/${path}`);
    await settled(page);
    yield name;
  }
}

test.each([
  ["desktop", { viewport: DESKTOP, colorScheme: "light" }],
  ["phone", { viewport: PHONE, colorScheme: "dark" }],
])(
  "on a %s, every view loads from its own address, fits, and has no serious fault of accessibility",
  async (size, options) => {
    const page = await enter(plain.admin, "", options);
    for await (const name of visit(page, "releases", plain.views)) {
      await picture(page, `${size}-${name}`);
      expect.soft(await page.getByRole("alert").allTextContents(), name).toEqual([]);
      expect
        .soft(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), name)
        .toBe(0);
      expect.soft(await seriousViolations(page), name).toEqual([]);
    }
  },
);

test("markup in titles, findings, questions and artifacts shows as text in every view", async () => {
  const markup = `<img class="planted" src=x onerror=alert(1)><script>alert(2)</script> [a](javascript:alert(3)) ![b](https://example.com/b.png)`;
  const world = await newWorld("marked");
  const views = viewsOf(await buildScene(world, ` ${markup}`));
  for (const path of ["shared/page.html", "shared/drawing.svg"]) {
    await world.admin.artifacts.put({ path, body: markup });
    views[path] = `artifacts?path=${path}`;
  }
  const unmarked = [
    "start",
    "changes",
    "image",
    "agents",
    "schedules",
    "events",
    "tokens",
    "webhooks",
  ];
  const page = await enter(world.admin);
  for await (const name of visit(page, "marked", views)) {
    if (!unmarked.includes(name))
      expect.soft(await page.locator("main").textContent(), name).toContain('<img class="planted"');
    expect
      .soft(await page.locator('.planted, body script, a[href^="javascript"]').count(), name)
      .toBe(0);
  }
});
