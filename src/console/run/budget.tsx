import type { GraphNode, Run } from "../../client/index.ts";
import { number, spend } from "../format.ts";
import { Empty } from "../parts/basics.tsx";
import { Loaded, More, useShown } from "../parts/page.tsx";
import { useChoices } from "../query.ts";
import { useNodes } from "./nodes.ts";

const hasBudget = ({ budget }: Pick<Run, "budget">) => Object.keys(budget).length > 0;

export function BudgetTree({ run }: { run: Run }) {
  const nodes = useNodes(run.id, { isSpending: true });
  const shown = useShown(100);
  return (
    <Loaded query={nodes}>
      {(all) => {
        const funded = all.filter((node) => node.id !== run.id && hasBudget(node));
        if (funded.length === 0 && !hasBudget(run)) {
          return (
            <Empty title="This run has no budget.">
              <p>Its agents have reported: {spend(run.usage, "nothing")}.</p>
            </Empty>
          );
        }
        return (
          <>
            <ul class="card tree">
              <Account
                id={run.id}
                title="The run"
                budget={run.budget}
                below={byPayer(run.id, all, funded.slice(0, shown))}
              />
            </ul>
            <More hasMore={funded.length > shown} shown={shown} />
          </>
        );
      }}
    </Loaded>
  );
}

/** Each budget is carved from the nearest one above it. */
function byPayer(run: string, all: GraphNode[], funded: GraphNode[]): Map<string, GraphNode[]> {
  const byId = new Map(all.map((node) => [node.id, node]));
  return Map.groupBy(funded, ({ parent }) => {
    let above = byId.get(parent ?? "");
    while (above && !hasBudget(above)) above = byId.get(above.parent ?? "");
    return above?.id ?? run;
  });
}

function Account(
  props: Pick<GraphNode, "id" | "title" | "budget"> & { below: Map<string, GraphNode[]> },
) {
  const { id, title, budget, below } = props;
  const children = below.get(id);
  return (
    <li>
      <div class="account-line">
        <a class="clipped" href={useChoices().href({ task: id })}>
          {title}
        </a>
        <Meters budget={budget} />
      </div>
      {children && (
        <ul>
          {children.map(({ id, title, budget }) => (
            <Account key={id} id={id} title={title} budget={budget} below={below} />
          ))}
        </ul>
      )}
    </li>
  );
}

export function Meters({ budget }: Pick<Run, "budget">) {
  return (
    <div>
      {Object.entries(budget).map(([unit, { total, spent, carved, reserve }]) => (
        <div key={unit} class="meter">
          <span class="progress" aria-hidden="true">
            <span class={spent >= total ? "tone-bad" : "tone-busy"} style={{ flexGrow: spent }} />
            <span class="tone-ready" style={{ flexGrow: carved }} />
            <span class="is-waiting" style={{ flexGrow: Math.max(total - spent - carved, 0) }} />
          </span>
          <span>
            {number(spent)} of {number(total)} {unit}
            <span class="muted">
              {carved > 0 && ` · ${number(carved)} set aside`}
              {reserve > 0 && ` · ${number(reserve)} in reserve`}
            </span>
          </span>
        </div>
      ))}
    </div>
  );
}
