import { isRefusal, limits, type Task } from "../../client/index.ts";
import { clock, duration, spend } from "../format.ts";
import { Badge, Time, Verbatim } from "../parts/basics.tsx";
import { Fold, Loaded, Part } from "../parts/page.tsx";
import { firstOf, USAGE_MS, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";

export function Attempts({ task: { id, attempt: live } }: { task: Task }) {
  const { client } = useWorld();
  const load = () =>
    firstOf((paging) => client.tasks.attempts({ id, ...paging }), limits.pageItems);
  const attempts = useQuery(load, [id], { everyMs: live ? USAGE_MS : undefined }).data?.items ?? [];
  return (
    <Part title="Attempts">
      {attempts
        .toReversed()
        .map(({ id, number, agentName, outcome, startedAt, endedAt, usage, reason, progress }) => (
          <div key={id}>
            <div class="row spread">
              <strong>
                {number}. {agentName}
              </strong>
              <Badge state={outcome ?? "running"} />
            </div>
            <p class="muted">
              <Time at={startedAt} />
              {endedAt && ` · held ${duration(Date.parse(endedAt) - Date.parse(startedAt))}`}
              {Object.keys(usage).length > 0 && ` · ${spend(usage)}`}
            </p>
            <p class="prose">{reason ?? progress}</p>
            <Fold title="The brief that it was given">
              <Brief id={id} />
            </Fold>
            <Fold title="Its log">
              <Log id={id} isLive={endedAt === null} />
            </Fold>
          </div>
        ))}
    </Part>
  );
}

function Brief({ id }: { id: string }) {
  const { client } = useWorld();
  const brief = useQuery(() => client.brief.given({ id }), [id], { on: () => false });
  if (isRefusal(brief.error, "not_found")) return <p class="muted">It asked for no brief.</p>;
  if (isRefusal(brief.error, "wrong_caller"))
    return <p class="muted">Only a tenant key is shown another's brief.</p>;
  return <Loaded query={brief}>{({ text }) => <Verbatim value={text} />}</Loaded>;
}

function Log({ id, isLive }: { id: string; isLive: boolean }) {
  const { client } = useWorld();
  const load = () => firstOf((paging) => client.logs.list({ id, ...paging }), limits.pageItems);
  const log = useQuery(load, [id, isLive], {
    on: () => false,
    everyMs: isLive ? USAGE_MS : undefined,
  });
  const asText = (content: unknown) =>
    typeof content === "string" ? content : JSON.stringify(content);
  return (
    <Loaded query={log}>
      {({ items }) =>
        items.length === 0 ? (
          <p class="muted">It logged nothing.</p>
        ) : (
          <Verbatim
            value={items.map(({ at, content }) => `${clock(at)} ${asText(content)}`).join("\n")}
          />
        )
      }
    </Loaded>
  );
}
