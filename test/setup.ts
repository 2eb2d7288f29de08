// Test files share their modules, so a hook in one of those would serve only the first file.
// This file alone runs again for each.
import "./pool.ts";
import "./jurisdictions.ts";
import { reset } from "cloudflare:test";
import { afterAll, afterEach, vi } from "vitest";
import { resetClock } from "./harness.ts";

// The objects run in the tests' isolate, so nothing goes out unless a test puts a mock over this.
globalThis.fetch = () => Promise.reject(new Error("Tests make no outbound requests."));

afterEach(resetClock);
afterAll(async () => {
  vi.restoreAllMocks();
  await reset();
});
