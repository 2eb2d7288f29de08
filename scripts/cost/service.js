import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { parse } from "smol-toml";
import { workerOptions } from "../bindings.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
/** Messages between objects follow a reply, so the meter is read until it stays still this long. */
const QUIET_MS = 500;

/** Serves the built Worker within the meter, on loopback and on data that goes with it. */
export async function startMetered() {
  const options = workerOptions(parse(readFileSync(join(root, "wrangler.toml"), "utf8")));
  const classes = Object.values(options.durableObjects).map(
    ({ className }) => `export const ${className} = metered(built.${className});`,
  );
  const entry = `import * as built from "./dist/worker.js";
    import { metered } from "./scripts/cost/meter.js";
    export { default } from "./scripts/cost/meter.js";
    ${classes.join("\n")}`;
  const module = (path, more) => ({ type: "ESModule", path: join(root, path), ...more });
  const secrets = { TOKEN_SECRET: crypto.randomUUID(), OPERATOR_TOKEN: crypto.randomUUID() };
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      ...options,
      bindings: { ...secrets, ALLOW_LOOPBACK: "true" },
      modulesRoot: root,
      modules: [
        module("entry.js", { contents: entry }),
        module("scripts/cost/meter.js"),
        module("dist/worker.js"),
      ],
      host: "127.0.0.1",
      cf: false,
      telemetry: { enabled: false },
    }),
  );
  const { origin: url } = await miniflare.ready;
  return {
    url,
    operatorToken: secrets.OPERATOR_TOKEN,
    takeCounts: () => takeCounts(url),
    stop: () => miniflare.dispose(),
  };
}

async function takeCounts(url) {
  const total = {};
  for (;;) {
    await pause(QUIET_MS);
    const counts = Object.entries(await (await fetch(`${url}/meter`)).json());
    if (counts.length === 0) return total;
    for (const [unit, amount] of counts) total[unit] = (total[unit] ?? 0) + amount;
  }
}
