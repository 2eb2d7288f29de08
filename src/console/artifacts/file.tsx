import { type Artifact, limits } from "../../client/index.ts";
import { bytes } from "../format.ts";
import { Action } from "../parts/action.tsx";
import { Badge, Empty, Time } from "../parts/basics.tsx";
import { Loaded, Tabs } from "../parts/page.tsx";
import { firstOf, ofTypes, useChoices, useQuery } from "../query.ts";
import { save } from "../save.ts";
import { useWorld } from "../world.ts";
import { Changes } from "./changes.tsx";
import { isMarkdown, Preview } from "./preview.tsx";

const VERSIONS_READ = 5 * limits.pageItems;

export function FileView({ path }: { path: string }) {
  const { client } = useWorld();
  const wanted = Number(useChoices().given.version);
  const load = () =>
    firstOf((paging) => client.artifacts.versions({ path, ...paging }), VERSIONS_READ);
  const versions = useQuery(load, [path], {
    on: ofTypes("artifact.", "task.stale", "task.reaffirmed"),
  });
  return (
    <section class="card stack">
      <h2>{path}</h2>
      <Loaded query={versions}>
        {({ items }) => {
          const latest = items.find(({ state }) => state === "current") ?? items.at(-1);
          const file = wanted ? items.find(({ version }) => version === wanted) : latest;
          return file ? (
            <Version file={file} all={items} />
          ) : (
            <Empty title="There is no such version." />
          );
        }}
      </Loaded>
    </section>
  );
}

function Version({ file, all }: { file: Artifact; all: Artifact[] }) {
  const { client, to } = useWorld();
  const { given, href, choose } = useChoices();
  const { path, version, task } = file;
  const others = all.filter((one) => one !== file);
  const against = others.find((one) => one.version === Number(given.against));
  const earlier = others.findLast((one) => one.version < version) ?? others[0];
  const isRendered = isMarkdown(file) && !given.lines && !given.source;
  const view = (changes: object) =>
    href({ against: undefined, source: undefined, lines: undefined, ...changes });
  const tabs: [string, string, boolean][] = [];
  if (isMarkdown(file)) tabs.push(["Preview", view({}), !against && isRendered]);
  tabs.push([
    isMarkdown(file) ? "Source" : "Preview",
    view({ source: 1 }),
    !against && !isRendered,
  ]);
  if (earlier) tabs.push(["Changes", view({ against: earlier.version }), !!against]);
  const download = async () =>
    save(
      path.split("/").at(-1) ?? path,
      await (await client.artifacts.get({ path, version })).blob(),
    );
  return (
    <>
      <div class="row spread">
        <div class="row">
          <VersionChoice
            label="Version"
            among={all}
            value={version}
            choose={(version) => choose({ version, lines: undefined })}
          />
          <Badge state={file.state} />
          {file.stale && <Badge state="stale" />}
          <span class="muted">
            {bytes(file.size)} · <Time at={file.createdAt} />
          </span>
        </div>
        <div class="row">
          {task && <a href={to(`tasks/${task}`)}>Its task</a>}
          <a href={to("trail", { ref: file.ref })}>Provenance</a>
          <Action label="Download" run={download} />
        </div>
      </div>
      {tabs.length > 1 && <Tabs label="Views of the file" tabs={tabs} />}
      {against ? (
        <>
          <div class="row">
            <VersionChoice
              label="Compared with version"
              among={others}
              value={against.version}
              choose={(against) => choose({ against })}
            />
          </div>
          <Changes from={against} to={file} />
        </>
      ) : (
        <Preview file={file} isRendered={isRendered} />
      )}
    </>
  );
}

function VersionChoice(props: {
  label: string;
  among: Artifact[];
  value: number;
  choose(version: string): void;
}) {
  return (
    <select
      aria-label={props.label}
      value={props.value}
      onChange={({ currentTarget }) => props.choose(currentTarget.value)}
    >
      {props.among.toReversed().map(({ version }) => (
        <option key={version} value={version}>
          {props.label} {version}
        </option>
      ))}
    </select>
  );
}
