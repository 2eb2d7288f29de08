import type { Measures } from "../../client/index.ts";
import { duration, percent } from "../format.ts";
import { Empty, Stat } from "../parts/basics.tsx";
import { Loaded, Section } from "../parts/page.tsx";
import { RunFilter } from "../parts/run-filter.tsx";
import { ofTypes, useChoices, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";

const MOST_AGENTS = 12;

export function Coupling() {
  const { client } = useWorld();
  const { run: id } = useChoices().given;
  // Coverage is left out, since it can hold a world for seconds.
  const load = () =>
    id ? client.runs.measures({ id, samples: 0 }) : client.worlds.measures({ samples: 0 });
  const query = useQuery(load, [id], { on: ofTypes("run.ended") });
  return (
    <Section title="How much they share" actions={<RunFilter />}>
      <Loaded query={query}>
        {({ coupling, independence, latency, propagation, duplicates }) =>
          coupling.pairs.length === 0 ? (
            <Empty title="It takes two agents that have read or written something." />
          ) : (
            <>
              <div class="stats">
                <Stat label="Mean coupling">{percent(coupling.mean)}</Stat>
                <Stat label="Independence">{percent(independence)}</Stat>
                <Stat label="Until first used">
                  {latency.medianMs === null ? "–" : duration(latency.medianMs)}
                </Stat>
                <Stat label="Mistakes built on">{percent(propagation.share)}</Stat>
                <Stat label="Repeated findings">{percent(duplicates.findings.share)}</Stat>
              </div>
              <Matrix pairs={coupling.pairs} />
            </>
          )
        }
      </Loaded>
    </Section>
  );
}

/** The most coupled agents against each other. A cell is as dark as its pair's contexts overlap. */
function Matrix({ pairs }: Pick<Measures["coupling"], "pairs">) {
  const names = [...new Set(pairs.flatMap(({ agents }) => agents))]
    .slice(0, MOST_AGENTS)
    .toSorted();
  const cell = (one: string, other: string) => {
    const pair =
      one !== other && pairs.find(({ agents }) => agents.includes(one) && agents.includes(other));
    if (!pair) return <td key={other} />;
    return (
      <td
        key={other}
        class="heat"
        style={{ "--share": pair.coupling }}
        title={`${one} and ${other} share ${pair.shared} of ${pair.combined} items`}
      >
        {percent(pair.coupling)}
      </td>
    );
  };
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <section class="card matrix" aria-label="Coupling by pair" tabIndex={0}>
      <p class="muted">Of all that either of two agents has seen, the share that both have.</p>
      <table>
        <thead>
          <tr>
            <td />
            {names.map((name) => (
              <th key={name} scope="col" title={name}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {names.map((name) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              {names.map((other) => cell(name, other))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
