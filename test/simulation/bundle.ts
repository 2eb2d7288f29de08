import { readFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import esbuild from "esbuild";

const root = fileURLToPath(new URL("../..", import.meta.url));

/** HTTP and models are most of the bundle, and no simulation reaches them. */
const UNREACHED = /gateways\/http\/app\.ts$|^ai$|^@ai-sdk\/|^workers-ai-provider/;

const leavingOut = {
  name: "leave-out",
  setup(build) {
    build.onResolve({ filter: UNREACHED }, ({ path }) => ({ path, namespace: "left-out" }));
    build.onLoad({ filter: /.*/, namespace: "left-out" }, () => ({
      contents: "module.exports = {}",
    }));
  },
};

/** The source file with one bug in it. The file itself is never changed. */
export function plantedSource({ name, file, from, to }) {
  const pieces = readFileSync(join(root, file), "utf8").split(from);
  if (pieces.length === 2) return pieces.join(to);
  throw new Error(`The bug "${name}" needs ${file} to have this text once: ${from}`);
}

function planting(currentPlant) {
  const load = ({ path }) => {
    const plant = currentPlant();
    if (plant && path === join(root, plant.file))
      return { contents: plantedSource(plant), loader: "ts" };
  };
  return {
    name: "plant",
    setup: (build) => build.onLoad({ filter: /\/src\/(kernel|world|agent|room)\/.*\.ts$/ }, load),
  };
}

/**
 * The product and the simulator as one module, since Node cannot import SQL or `cloudflare:workers`.
 * It gives a file for each of the bugs in turn, or one that has none.
 */
export async function* bundles(plants = [null]) {
  const folder = await mkdtemp(join(tmpdir(), "sharedworld-simulation-"));
  const file = join(folder, "simulation.mjs");
  let plant = null;
  const context = await esbuild.context({
    absWorkingDir: root,
    entryPoints: ["test/simulation/thread.ts"],
    outfile: file,
    bundle: true,
    format: "esm",
    target: "esnext",
    conditions: ["workerd", "worker", "browser"],
    external: ["node:*"],
    alias: { "cloudflare:workers": join(root, "test/simulation/runtime/cloudflare.ts") },
    loader: { ".sql": "text" },
    logLevel: "silent",
    plugins: [leavingOut, planting(() => plant)],
  });
  try {
    for (plant of plants) {
      await context.rebuild();
      yield { file, plant };
    }
  } finally {
    await context.dispose();
    await rm(folder, { recursive: true, force: true });
  }
}
