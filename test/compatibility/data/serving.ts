import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import esbuild from "esbuild";
import { ROOT } from "../../e2e/programs.ts";
import { startServer, tempFolder } from "../../e2e/server.ts";

/** Today's `serve`, from a copy of the build whose Worker takes the time to be `at` and cannot call out. */
export async function serveAt(at, dataDir) {
  const copy = tempFolder();
  const filter = (path) => path !== join(ROOT, "dist/types");
  for (const name of ["bin", "dist", "package.json"])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true, filter });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));

  const aheadMs = at - Date.now();
  await esbuild.build({
    entryPoints: [join(import.meta.dirname, "worker.js")],
    outfile: join(copy, "dist/worker.js"),
    bundle: true,
    format: "esm",
    external: ["cloudflare:*", "node:*"],
    define: { CLOCK_AHEAD_MS: String(aheadMs) },
    logLevel: "error",
  });
  const server = await startServer({ dataDir, bin: join(copy, "bin/sharedworld.js") });
  return Object.assign(server, { now: () => Date.now() + aheadMs });
}

/** The requests that the Worker would have sent. */
export function outboundOf({ program }) {
  const lines = program.stderr().match(/(?<=^outbound ).*(?=\n)/gm) ?? [];
  return lines.map((line) => JSON.parse(line));
}
