import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { startServer } from "../../e2e/server.ts";

export const DESKTOP = { width: 1360, height: 860 };
export const PHONE = { width: 390, height: 800 };

function chromiumPath() {
  try {
    return process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  } catch {
    throw new Error("These tests need chromium on the PATH, or its path in CHROMIUM.");
  }
}

/** One server and one browser for a file. Each page fails its test if it throws or calls another host. */
export function withConsole() {
  const shared = { server: undefined, browser: undefined };
  beforeAll(async () => {
    shared.server = await startServer();
    shared.browser = await chromium.launch({ executablePath: chromiumPath() });
  });
  afterAll(() => Promise.all([shared.browser?.close(), shared.server.stop()]));

  async function open(url, { viewport = DESKTOP, ...options } = {}) {
    const context = await shared.browser.newContext({ viewport, ...options });
    const page = await context.newPage();
    page.setDefaultTimeout(20_000);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(`A script ran: ${dialog.message()}`));
    page.on(
      "console",
      (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()),
    );
    page.on("request", (request) => {
      const isOwn = request
        .url()
        .replace(/^blob:/, "")
        .startsWith(shared.server.url);
      if (!isOwn || request.url().includes(shared.server.tenantKey))
        faults.push(`It asked for ${request.url()}`);
    });
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  /** A page that is signed in as the client's holder, at a view of its world. */
  async function enter(client, view = "", options = {}) {
    const link = new URL((await client.links.create({})).url);
    const page = await open(
      `${link.origin}${link.pathname}${view && `/${view}`}${link.hash}`,
      options,
    );
    await page.getByRole("status").getByText("Live").waitFor();
    return page;
  }

  async function newWorld(name, charter = {}) {
    await shared.server.client.worlds.create({ name, ...charter });
    const admin = shared.server.client.with({ world: name });
    const agent = async (name, role = "worker", more = {}) =>
      admin.with({ token: (await admin.agents.create({ name, role, ...more })).token });
    return { admin, agent };
  }
  return { shared, open, enter, newWorld };
}

export const press = (within, name) => within.getByRole("button", { name, exact: true }).click();

/** Waits until nothing on the page is still being read. */
export async function settled(page) {
  await page.locator("h1").waitFor();
  for (
    let quiet = 0;
    quiet < 3;
    quiet = (await page.locator(".loading").count()) > 0 ? 0 : quiet + 1
  )
    await page.waitForTimeout(80);
}

export async function seriousViolations(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() =>
    globalThis.axe.run({ resultTypes: ["violations"] }),
  );
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
}

/** Saves a picture if SCREENSHOTS names a folder. */
export async function picture(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}
