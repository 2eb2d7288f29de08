import "./scripts/offline.js";
import { cloudflareTest } from "@cloudflare/vitest-pool-workers";
import { defineConfig } from "vitest/config";

const workerd = () =>
  cloudflareTest({
    wrangler: { configPath: "./wrangler.toml" },
    remoteBindings: false,
    miniflare: {
      r2Buckets: ["SPARE_BUCKET"],
      bindings: {
        TOKEN_SECRET: "a-token-secret-that-is-only-for-tests",
        OPERATOR_TOKEN: "an-operator-token-that-is-only-for-tests",
        // For a longer or another run of the property tests, and a larger world.
        ...Object.fromEntries(
          Object.entries(process.env).filter(([name]) => /^(PROPERTY|SCALE)_/.test(name)),
        ),
      },
    },
  });

/** These run with the long tests, so that `npm test` stays quick. */
export const SLOW = [
  "test/agent/{conversations,hosted,remote-tools}.test.ts",
  "test/{authorisation,catalogue}/*.test.ts",
  "test/malformed/*.test.ts",
  "test/moving/*.test.ts",
  "test/world/{convergence,integrity,remote-races,remotes,scale,traces,visibility}.test.ts",
];

export const inWorkerd = (files: { include: string[]; exclude?: string[] }) => ({
  plugins: [workerd()],
  test: {
    name: "workerd",
    ...files,
    // Importing the Worker takes seconds, so each runtime does it once for all its files.
    isolate: false,
    setupFiles: "test/setup.ts",
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000 } },
  },
});

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      inWorkerd({
        include: ["test/**/*.test.ts"],
        exclude: ["test/cli/**", "test/compatibility/**", "test/e2e/**", "test/long/**", ...SLOW],
      }),
      {
        test: {
          name: "node",
          include: ["test/e2e/**/*.test.ts"],
          globalSetup: "test/e2e/setup.ts",
          setupFiles: "test/e2e/teardown.ts",
          testTimeout: 90_000,
          hookTimeout: 90_000,
          expect: { poll: { timeout: 30_000 } },
        },
      },
    ],
  },
});
