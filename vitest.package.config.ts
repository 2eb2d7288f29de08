import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/e2e/package.check.ts"],
    globalSetup: "test/e2e/setup.ts",
    setupFiles: "test/e2e/teardown.ts",
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
