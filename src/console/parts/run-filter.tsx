import { ofTypes, useChoices, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";
import { Filter } from "./page.tsx";

const RUNS_OFFERED = 50;

/** Offers the latest runs, and an older one if the address names it. */
export function RunFilter() {
  const { client } = useWorld();
  const { run } = useChoices().given;
  const runs = useQuery(() => client.runs.list({ limit: RUNS_OFFERED }), [], {
    on: ofTypes("run.started"),
  });
  const options = new Map(
    runs.data?.items.map(({ id, title, createdAt }) => [
      id,
      `${title} · ${new Date(createdAt).toLocaleString()}`,
    ]),
  );
  if (run && !options.has(run)) options.set(run, run);
  return <Filter name="run" label="Run" options={[...options]} />;
}
