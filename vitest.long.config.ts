import { defineConfig } from "vitest/config";
import { inWorkerd, SLOW } from "./vitest.config.ts";

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      inWorkerd({ include: SLOW }),
      {
        test: {
          name: "node",
          include: [
            "test/cli/**/*.test.ts",
            "test/compatibility/*.test.ts",
            "test/long/**/*.test.ts",
          ],
          globalSetup: "test/e2e/setup.ts",
          setupFiles: "test/e2e/teardown.ts",
          testTimeout: 600_000,
          hookTimeout: 600_000,
          expect: { poll: { timeout: 30_000 } },
        },
      },
    ],
  },
});
