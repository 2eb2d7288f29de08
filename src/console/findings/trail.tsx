import type { ComponentChildren } from "preact";
import type { Provenance } from "../../client/index.ts";
import { parseReference } from "../../protocol/references.ts";
import { Badge } from "../parts/basics.tsx";
import { Loaded, Page, Part } from "../parts/page.tsx";
import { Reference } from "../parts/reference.tsx";
import { useChoices, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";

const DEPTH = 4;

/** Each relation as it reads from a record, and as it reads towards one. */
const WORDS: Record<Provenance["links"][number]["relation"], [back: string, forward: string]> = {
  read: ["read", "read by"],
  glanced: ["saw in passing", "seen in passing by"],
  cites: ["cites", "cited by"],
  dependsOn: ["depends on", "needed by"],
  merges: ["merges", "merged by"],
  judgedBy: ["judged by", "judged"],
  madeIn: ["made in", "made"],
  replaces: ["replaces", "replaced by"],
};

export function TrailView() {
  const { ref = "" } = useChoices().given;
  return (
    <Page title="Provenance" about={<code>{ref}</code>}>
      <div class="narrow">
        <h2 class="unseen">The trail</h2>
        <Trail from={ref} />
      </div>
    </Page>
  );
}

/** A walk links whole versions. `cited` are the record's own references, which have their lines. */
export function Trail({ from: ref, cited = [] }: { from: string; cited?: string[] }) {
  const { client } = useWorld();
  const walk = (direction: "back" | "forward") =>
    client.records.provenance({ ref, direction, depth: DEPTH });
  const query = useQuery(() => Promise.all([walk("back"), walk("forward")]), [ref]);
  return (
    <Loaded query={query}>
      {([back, forward]) => (
        <div class="card stack">
          <Record walk={back} at={back.ref} />
          <Part title="Where it came from">
            {branches(withLines(back, cited), true) ?? <p class="muted">Nothing is recorded.</p>}
          </Part>
          <Part title="What used it">
            {branches(forward, false) ?? <p class="muted">Nothing yet.</p>}
          </Part>
          {(back.hasMore || forward.hasMore) && (
            <p class="muted">There is more. Follow the trail from one of these.</p>
          )}
        </div>
      )}
    </Loaded>
  );
}

function withLines(walk: Provenance, cited: string[]): Provenance {
  const links = walk.links.flatMap((link) => {
    const isOwn = link.from === walk.ref && link.relation === "cites";
    const exact = isOwn ? cited.filter((ref) => withoutLines(ref) === link.to) : [];
    return exact.length > 0 ? exact.map((to) => ({ ...link, to })) : link;
  });
  return { ...walk, links };
}

/** A record that is reached twice is unfolded only the first time. */
function branches(
  walk: Provenance,
  isBack: boolean,
  ref = walk.ref,
  seen = new Set<string>(),
): ComponentChildren {
  const at = withoutLines(ref);
  if (seen.has(at)) return null;
  seen.add(at);
  const steps = [
    ...walk.links
      .filter(({ from, to }) => withoutLines(isBack ? from : to) === at)
      .map(({ from, relation, to }) => ({
        word: WORDS[relation][isBack ? 0 : 1],
        next: isBack ? to : from,
      })),
    ...walk.outside
      .filter(({ from }) => isBack && from === at)
      .map(({ ref }) => ({ word: "cites, outside", next: ref })),
  ];
  if (steps.length === 0) return null;
  return (
    <ul class="tree">
      {steps.map(({ word, next }) => (
        <li key={word + next}>
          <Record walk={walk} at={next} word={word} />
          {branches(walk, isBack, next, seen)}
        </li>
      ))}
    </ul>
  );
}

const withoutLines = (ref: string) =>
  parseReference(ref).kind === "artifact" ? ref.replace(/#L[\dL-]+$/, "") : ref;

function Record({ walk, at, word }: { walk: Provenance; at: string; word?: string }) {
  const { to } = useWorld();
  const record = walk.records.find(({ ref }) => withoutLines(ref) === withoutLines(at));
  return (
    <div class="step">
      <span>
        {word && <span class="muted">{word} </span>}
        <Reference to={at}>{record?.type === "artifact" ? undefined : record?.label}</Reference>{" "}
        {record && <Badge state={record.status} />} {record?.stale && <Badge state="stale" />}{" "}
        {record && <span class="muted nowrap">by {record.by.name}</span>}
      </span>
      {record && word && (
        <a
          class="nowrap"
          href={to("trail", { ref: record.ref })}
          aria-label={`Follow the trail from ${record.label}`}
        >
          Follow
        </a>
      )}
    </div>
  );
}
