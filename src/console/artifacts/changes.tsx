import { structuredPatch } from "diff";
import type { Artifact } from "../../client/index.ts";
import { Empty } from "../parts/basics.tsx";
import { Loaded } from "../parts/page.tsx";
import { useQuery } from "../query.ts";
import { useWorld } from "../world.ts";
import { LINE_CHARS, TEXT_BYTES, textOf, unchanging } from "./preview.tsx";

/** The comparison holds the page for as long as it runs. */
const BOUNDS = { context: 3, maxEditLength: 4000, timeout: 2000 };
const KINDS: Partial<Record<string, string>> = { "+": "added", "-": "removed", "@": "muted" };

export function Changes({ from, to }: { from: Artifact; to: Artifact }) {
  const { client } = useWorld();
  /** The lines of a patch, or why there are none. */
  async function compare(): Promise<string[] | string> {
    if (from.sha256 === to.sha256) return "The two versions are the same.";
    if (Math.max(from.size, to.size) > TEXT_BYTES) return "They are too large to compare here.";
    const [before, after] = await Promise.all([textOf(client, from), textOf(client, to)]);
    if (before === null || after === null) return "They differ, and are not text.";
    const hunks = structuredPatch("", "", before, after, "", "", BOUNDS)?.hunks;
    return (
      hunks?.flatMap(({ newStart, lines }) => [`@ line ${newStart}`, ...lines]) ??
      "They differ too much to compare here."
    );
  }
  return (
    <Loaded query={useQuery(compare, [from.ref, to.ref], unchanging)}>
      {(patch) =>
        typeof patch === "string" ? (
          <Empty title={patch} />
        ) : (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
          <section class="lines patch" aria-label="Changes" tabIndex={0}>
            {patch.map((line, index) => (
              <div key={index} class={KINDS[line.charAt(0)]}>
                {line.slice(0, LINE_CHARS)}
              </div>
            ))}
          </section>
        )
      }
    </Loaded>
  );
}
