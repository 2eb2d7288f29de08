import { env } from "cloudflare:workers";
import { onTestFinished, vi } from "vitest";

/** The lines that the service logs during this test, each of which must be JSON. */
export function logLines(level) {
  const texts = [];
  const spies = ["error", "warn", "info"].map((name) =>
    vi.spyOn(console, name).mockImplementation((text) => void texts.push(text)),
  );
  env.LOG_LEVEL = level;
  onTestFinished(() => {
    delete env.LOG_LEVEL;
    for (const spy of spies) spy.mockRestore();
  });
  return (event) =>
    texts.map((text) => JSON.parse(text)).filter((line) => !event || line.event === event);
}
