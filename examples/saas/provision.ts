// All of this can be repeated, so a backend can do it each time that it starts.
import { type Client, everyItem } from "sharedworld";
import { all } from "../setup/team.ts";

const AT_ONCE = 8;

export const customer = (number: number) => `customer-${number}`;

export async function provision(client: Client, customers: number): Promise<void> {
  await client.pools.create({ name: "fleet", roles: ["writer", "editor"] });
  await client.templates.put({
    name: "customer",
    goal: "Describe the customer's products.",
    roles: { writer: {}, editor: { extends: "verifier" } },
    plans: {
      describe: {
        inputs: { order: "string", product: "string" },
        metadata: { order: `\${inputs.order}` },
        tasks: [
          {
            key: "write",
            title: `Describe \${inputs.product}`,
            role: "writer",
            contract: { review: { role: "editor" } },
          },
        ],
      },
    },
  });

  const known = new Set(
    (await all(everyItem(client.worlds.list, { limit: 1000 }))).map(({ name }) => name),
  );
  const missing = Array.from({ length: customers }, (_, index) => customer(index + 1))
    .filter((name) => !known.has(name))
    .values();
  const createSome = async () => {
    for (const name of missing) await client.worlds.create({ name, template: "customer" });
  };
  await Promise.all(Array.from({ length: AT_ONCE }, createSome));
}
