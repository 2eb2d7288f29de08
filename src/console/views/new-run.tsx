import { useLocation } from "preact-iso/router";
import { parse } from "yaml";
import type { Input, PlanInput, StoredPlan } from "../../client/index.ts";
import { Field, Form, type Values } from "../parts/form.tsx";
import { Loaded, Page, Tabs } from "../parts/page.tsx";
import { firstOf, ofTypes, useChoices, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";

const SAMPLE = `title: My first run
tasks:
  - key: draft
    title: Write a draft
  - key: check
    title: Check the draft
    dependsOn: [draft]
`;

export function NewRun() {
  const { client, to } = useWorld();
  const { route } = useLocation();
  const { given, href } = useChoices();
  const plans = useQuery(() => firstOf(client.plans.list, 1000), [], { on: ofTypes("plan.") });
  const start = async (request: Input<"runs.create">) =>
    route(to(`runs/${(await client.runs.create(request)).id}`));
  return (
    <Page title="Start a run">
      <Loaded query={plans}>
        {({ items }) => {
          const stored = items.find(({ name }) => name === given.plan);
          const tabs = [undefined, ...items.map(({ name }) => name)];
          return (
            <>
              <Tabs
                label="Plans"
                tabs={tabs.map((plan) => [
                  plan ?? "Write a plan",
                  href({ plan }),
                  plan === stored?.name,
                ])}
              />
              <div class="card narrow">
                <Form
                  key={stored?.name}
                  submit={(values) =>
                    start(stored ? requestOf(stored, values) : planIn(values.plan ?? ""))
                  }
                >
                  {stored ? (
                    <Inputs plan={stored} />
                  ) : (
                    <Field
                      name="plan"
                      label="The plan, in YAML or JSON"
                      rows={14}
                      value={SAMPLE}
                      required
                    />
                  )}
                  <div class="row">
                    <button type="submit" class="primary">
                      Start
                    </button>
                  </div>
                </Form>
              </div>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

type Stored = Omit<StoredPlan, "plan">;

function Inputs({ plan }: { plan: Stored }) {
  const inputs = Object.entries(plan.inputs);
  if (inputs.length === 0) return <p>This plan takes no inputs.</p>;
  return (
    <>
      {inputs.map(([name, input]) => (
        <Field
          key={name}
          name={name}
          label={name}
          hint={[input.description, HINTS[input.type]].filter(Boolean).join(" ")}
          required={input.default === undefined}
          value={input.default === undefined ? undefined : textOf(input.default, input)}
          options={
            input.enum?.map(String) ?? (input.type === "boolean" ? ["false", "true"] : undefined)
          }
          rows={input.type === "json" ? 4 : undefined}
        />
      ))}
    </>
  );
}

const HINTS: Partial<Record<PlanInput["type"], string>> = {
  integer: "A whole number.",
  number: "A number.",
  json: "JSON.",
  file: "An artifact's path, such as shared/data.csv.",
};

const isText = ({ type }: PlanInput) => type === "string" || type === "file";
const textOf = (value: unknown, input: PlanInput) =>
  isText(input) && typeof value === "string" ? value : JSON.stringify(value);

/** A field that is left at its default is not sent, and the service judges the rest. */
function requestOf(plan: Stored, values: Values): Input<"runs.create"> {
  const inputs = Object.entries(plan.inputs).flatMap(([name, input]) => {
    const text = values[name];
    if (text === undefined || text === textOf(input.default, input)) return [];
    try {
      return [[name, isText(input) ? text : JSON.parse(text)]];
    } catch {
      throw new Error(`${name} must be: ${HINTS[input.type]}`);
    }
  });
  return { plan: plan.name, version: plan.version, inputs: Object.fromEntries(inputs) };
}

function planIn(text: string): Input<"runs.create"> {
  const plan = parse(text, { merge: true, logLevel: "error" });
  if (typeof plan === "object" && plan !== null && !Array.isArray(plan)) return plan;
  throw new Error("A plan is a map of fields, with its tasks under `tasks`.");
}
