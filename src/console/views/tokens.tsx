import { spend } from "../format.ts";
import { Action, Secret } from "../parts/action.tsx";
import { Badge, Time } from "../parts/basics.tsx";
import { Field } from "../parts/form.tsx";
import { Loaded, More, Page, Section, useShown } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { firstOf, ofTypes, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";

export function Tokens() {
  return (
    <Page title="Tokens" about="A token is shown once, when it is made.">
      <Members />
      <Partners />
      <Keys />
    </Page>
  );
}

interface Holder {
  name: string;
  state: string;
  rotate(): Promise<{ token: string }>;
  revoke(): Promise<unknown>;
}

function Ending({ name, state, rotate, revoke }: Holder) {
  return (
    <>
      <Action
        label="Rotate"
        ask={`Rotate the token of ${name}?`}
        run={async () => new Secret((await rotate()).token)}
      >
        <p>Every token that it has stops working, and you get a new one.</p>
      </Action>
      {state !== "revoked" && (
        <Action label="Revoke" kind="danger" ask={`Revoke the tokens of ${name}?`} run={revoke}>
          <p>It can do nothing until its token is rotated.</p>
        </Action>
      )}
    </>
  );
}

function Members() {
  const { client } = useWorld();
  const { agents } = client;
  const shown = useShown(50);
  const members = useQuery(() => firstOf(agents.list, shown), [shown], {
    on: ofTypes("agent.", "token."),
  });
  const add = async ({ name = "", role, kind }: Partial<Record<string, string>>) => {
    const kinds = ["agent", "person", "checker"] as const;
    return new Secret(
      (await agents.create({ name, role, kind: kinds.find((one) => one === kind) })).token,
    );
  };
  const linkFor = async (agent: string) => {
    const { token } = await agents.issueToken({ agent });
    return new Secret((await client.with({ token }).links.create({})).url);
  };
  const adding = (
    <Action label="Add a member" ask="Add a member" run={add}>
      <Field name="name" label="Name" required />
      <Field name="role" label="Role" value="worker" required />
      <Field name="kind" label="Kind" options={["agent", "person", "checker"]} />
    </Action>
  );
  return (
    <Section title="Members" actions={adding}>
      <Loaded query={members}>
        {({ items, hasMore }) => (
          <>
            <Table
              rows={items}
              keyOf={({ id }) => id}
              empty="The world has no members."
              columns={{
                Name: ({ name }) => <strong>{name}</strong>,
                Role: ({ role, kind }) => (kind === "agent" ? role : `${role} (${kind})`),
                State: ({ state }) => <Badge state={state} />,
                Actions: ({ id: agent, name, state, kind }) => (
                  <>
                    {kind === "person" && state === "active" && (
                      <Action
                        label="Sign-in link"
                        ask={`Make a link that signs in as ${name}?`}
                        run={() => linkFor(agent)}
                      >
                        <p>It works once, within an hour, for whoever opens it.</p>
                      </Action>
                    )}
                    <Ending
                      name={name}
                      state={state}
                      rotate={() => agents.rotate({ agent })}
                      revoke={() => agents.revoke({ agent })}
                    />
                  </>
                ),
              }}
            />
            <More hasMore={hasMore} shown={shown} />
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Partners() {
  const { partners } = useWorld().client;
  const { data } = useQuery(() => firstOf(partners.list, 1000), [], {
    on: ofTypes("partner.", "exchange."),
  });
  if (!data?.items.length) return null;
  return (
    <Section title="Partners">
      <Table
        rows={data.items}
        keyOf={({ id }) => id}
        empty=""
        columns={{
          Name: ({ name }) => <strong>{name}</strong>,
          Skills: ({ skills }) => skills.join(", "),
          Spent: ({ budget }) =>
            spend(
              Object.fromEntries(Object.entries(budget).map(([unit, { spent }]) => [unit, spent])),
            ),
          State: ({ state }) => <Badge state={state} />,
          Actions: ({ name, state }) => (
            <Ending
              name={name}
              state={state}
              rotate={() => partners.rotate({ name })}
              revoke={() => partners.revoke({ name })}
            />
          ),
        }}
      />
    </Section>
  );
}

function Keys() {
  const { keys } = useWorld().client;
  const all = useQuery(() => firstOf(keys.list, 1000), [], { on: () => false, everyMs: 5000 });
  const adding = (
    <Action
      label="Create a key"
      ask="Create a tenant key"
      run={async ({ label }) => new Secret((await keys.create({ label })).key)}
    >
      <p>It administers every world of the tenant.</p>
      <Field name="label" label="What it is for" />
    </Action>
  );
  return (
    <Section title="Tenant keys" actions={adding}>
      <Loaded query={all}>
        {({ items }) => (
          <Table
            rows={items}
            keyOf={({ id }) => id}
            empty=""
            columns={{
              Key: ({ id, label }) => (
                <>
                  <code>{id}</code> {label}
                </>
              ),
              Created: ({ createdAt }) => <Time at={createdAt} />,
              State: ({ state }) => <Badge state={state} />,
              Actions: ({ id, state }) =>
                state === "live" && (
                  <Action
                    label="Revoke"
                    kind="danger"
                    ask={`Revoke the key ${id}?`}
                    run={() => keys.revoke({ id })}
                  >
                    <p>
                      This cannot be undone. If it is the key that you signed in with, you are
                      signed out.
                    </p>
                  </Action>
                ),
            }}
          />
        )}
      </Loaded>
    </Section>
  );
}
