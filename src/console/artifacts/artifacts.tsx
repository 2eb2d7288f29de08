import type { Artifact } from "../../client/index.ts";
import { bytes, counted } from "../format.ts";
import { Empty, Verbatim } from "../parts/basics.tsx";
import { Loaded, More, Page, Search, useShown } from "../parts/page.tsx";
import { firstOf, ofTypes, useChoices, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";
import { FileView } from "./file.tsx";

/** With no more files than this, every folder starts open. */
const FEW = 30;

export function Artifacts() {
  const { client } = useWorld();
  const { path, prefix } = useChoices().given;
  const shown = useShown(500);
  const load = () => firstOf((paging) => client.artifacts.list({ prefix, ...paging }), shown);
  const files = useQuery(load, [prefix, shown], { on: ofTypes("artifact.") });
  return (
    <Page title="Artifacts" actions={<Search name="prefix" label="Paths that start with" />}>
      <Loaded query={files}>
        {({ items, hasMore }) =>
          items.length === 0 && !path ? (
            <Empty title={prefix ? "No path starts with that." : "There are no artifacts yet."}>
              {!prefix && (
                <Verbatim value="npx sharedworld artifacts put shared/notes.md notes.md" />
              )}
            </Empty>
          ) : (
            <div class="files">
              <nav class="card" aria-label="Files">
                <Folder at="" files={items} isOpen={items.length <= FEW} />
                <More hasMore={hasMore} shown={shown} />
              </nav>
              {path ? (
                <FileView key={path} path={path} />
              ) : (
                <Empty title={`Choose one of ${counted(items.length, "file")}.`} />
              )}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Folder({ at, files, isOpen }: { at: string; files: Artifact[]; isOpen: boolean }) {
  const { to } = useWorld();
  const { path: chosen, prefix, show } = useChoices().given;
  const byFolder = Map.groupBy(
    files,
    ({ path }) => /^[^/]+\//.exec(path.slice(at.length))?.[0] ?? "",
  );
  return (
    <ul class="tree">
      {[...byFolder].map(
        ([name, inside]) =>
          name && (
            <li key={name}>
              <details open={isOpen || at === "" || chosen?.startsWith(at + name)}>
                <summary>{name}</summary>
                <Folder at={at + name} files={inside} isOpen={isOpen} />
              </details>
            </li>
          ),
      )}
      {byFolder.get("")?.map(({ path, size }) => (
        <li key={path}>
          <a
            class="file"
            href={to("artifacts", { path, prefix, show })}
            aria-current={path === chosen || undefined}
          >
            <span class="clipped">{path.slice(at.length)}</span>
            <span class="muted nowrap">{bytes(size)}</span>
          </a>
        </li>
      ))}
    </ul>
  );
}
