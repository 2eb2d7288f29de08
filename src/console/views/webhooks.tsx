import type { Webhook } from "../../client/index.ts";
import { number } from "../format.ts";
import { Action } from "../parts/action.tsx";
import { Badge, Empty, Facts, Time, Verbatim } from "../parts/basics.tsx";
import { Loaded, More, Page, useShown } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { firstOf, ofTypes, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";

/** A try at a delivery makes no event. */
const freshness = { on: ofTypes("webhook.", "alert."), everyMs: 5000 };
const FAILURES_SHOWN = 20;

export function Webhooks() {
  const { client } = useWorld();
  const shown = useShown(25);
  const webhooks = useQuery(() => firstOf(client.webhooks.list, shown), [shown], freshness);
  return (
    <Page title="Webhooks">
      <Loaded query={webhooks}>
        {({ items, hasMore }) => (
          <div class="stack">
            {items.length === 0 && (
              <Empty title="There are no webhooks.">
                <Verbatim value="npx sharedworld webhooks put NAME https://example.com/hook --events run.ended" />
              </Empty>
            )}
            {items.map((webhook) => (
              <WebhookCard key={webhook.id} webhook={webhook} />
            ))}
            <More hasMore={hasMore} shown={shown} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function WebhookCard({ webhook }: { webhook: Webhook }) {
  const { client, to } = useWorld();
  const { name, state, pending, failed } = webhook;
  const isBehind = pending + failed > 0;
  const load = async () =>
    isBehind ? (await client.webhooks.deliveries({ name, limit: FAILURES_SHOWN })).items : [];
  const deliveries = useQuery(load, [name, isBehind], freshness).data ?? [];
  return (
    <section class="card stack">
      <header class="row spread">
        <div class="row">
          <h2>{name}</h2>
          <Badge state={state} />
        </div>
        {(isBehind || state === "disabled") && (
          <Action label="Resend now" run={() => client.webhooks.resend({ name })} />
        )}
      </header>
      <Facts
        of={{
          // A receiver's path is often its password.
          Receiver: URL.parse(webhook.url)?.host,
          Sends: webhook.agent ? `The wakes of ${webhook.agent}` : webhook.events.join(", "),
          "Last success": webhook.deliveredAt ? <Time at={webhook.deliveredAt} /> : "Never",
          Undelivered:
            isBehind && `${number(pending)} still being tried, ${number(failed)} given up on`,
        }}
      />
      {deliveries.length > 0 && (
        <Table
          rows={deliveries}
          keyOf={({ id }) => id}
          empty=""
          columns={{
            Event: ({ type, seq }) => <a href={to("events", { seq })}>{type}</a>,
            State: ({ state }) => <Badge state={state} />,
            Error: ({ error }) => error ?? "–",
            Tries: ({ tries }) => tries,
            "Next try": ({ nextTryAt }) => <Time at={nextTryAt} />,
          }}
        />
      )}
    </section>
  );
}
