import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { parse } from "smol-toml";
import { workerOptions } from "../bindings.js";

const root = fileURLToPath(new URL("../..", import.meta.url));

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
  return { url, operatorToken: secrets.OPERATOR_TOKEN, stop: () => miniflare.dispose() };
}
