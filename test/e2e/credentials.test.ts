import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { findLocalCredentials, saveCredentials } from "../../src/cli/local/credentials.ts";
import { tempFolder } from "./server.ts";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

function save(dataDir: string, tenantKey: string): string {
  mkdirSync(dataDir, { recursive: true });
  saveCredentials(dataDir, { url: "http://127.0.0.1:8787", operatorToken: "operator", tenantKey });
  return dataDir;
}

test("a given folder comes first, then the nearest upwards, then the last one started", () => {
  vi.stubEnv("XDG_STATE_HOME", tempFolder());
  const project = tempFolder();
  vi.spyOn(process, "cwd").mockReturnValue(join(project, "deep", "below"));
  expect(findLocalCredentials()).toBeUndefined();

  const given = save(tempFolder(), "given");
  save(tempFolder(), "last");
  expect(findLocalCredentials()?.tenantKey).toBe("last");

  const nearest = save(join(project, ".sharedworld"), "nearest");
  save(tempFolder(), "later");
  expect(findLocalCredentials()?.file).toBe(join(nearest, "credentials.json"));
  expect(findLocalCredentials(given)?.tenantKey).toBe("given");

  writeFileSync(join(given, "credentials.json"), "{");
  expect(findLocalCredentials(given)).toBeUndefined();
});
