import { kebabCase } from "../../src/cli/flags.ts";
import { catalogue, type OperationName, operationNames } from "../../src/protocol/catalogue.ts";
import { type Operation, pathFields, W } from "../../src/protocol/operation.ts";
import { eventTypes } from "../../src/protocol/records/events.ts";
import { refusals } from "../../src/protocol/refusals.ts";
import { paging } from "../../src/protocol/values.ts";
import { code, link, table } from "./markdown.ts";
import { fieldBlocks, inputShapes, records, type Side, schemaOf, typeOf } from "./shapes.ts";

const INTRODUCTION = `${code("W")} stands for ${code(W)}. Callers are the [kinds of token](concepts.md#members-and-tokens) that an
operation takes; a member also needs it in its role, unless it says "any role". [API](api.md) has the conventions,
such as [paging](api.md#paging) by \`limit\` and \`cursor\`, and [Limits](limits.md) has the sizes.

After the operations come the [shapes in requests](#shapes-in-requests), the [records](#records), the
[event types](#event-types) and the [refusal codes](#refusal-codes).`;

export function operationsPage(): string[] {
  const groups = Map.groupBy(operationNames, (name) => name.split(".")[0] ?? "");
  return [
    "# Operations",
    INTRODUCTION,
    table(
      ["Group", "Operations"],
      [...groups].map(([group, names]) => [group, names.map(link).join(", ")]),
    ),
    "## Calls",
    ...operationNames.flatMap(operationBlocks),
    "## Shapes in requests",
    ...shapeBlocks(inputShapes, "input"),
    "## Records",
    ...shapeBlocks(records, "output"),
    "## Event types",
    table(
      ["Type", "Its `data` holds"],
      Object.entries(eventTypes).map(([type, data]) => [code(type), data]),
    ),
    "## Refusal codes",
    table(
      ["Status", "Code", "Meaning"],
      Object.entries(refusals).map(([name, [status, title]]) => [`${status}`, code(name), title]),
    ),
  ];
}

function operationBlocks(name: OperationName): string[] {
  const operation = catalogue[name];
  const route = `${operation.method} ${operation.path.replace(W, "W")}`;
  const command = [
    ...name.split(".").map(kebabCase),
    ...pathFields(operation).map((field) => field.toUpperCase()),
  ];
  const facts = [
    `${code(route)} · ${code(`client.${name}()`)} · ${code(`sharedworld ${command.join(" ")}`)}`,
    `Callers: ${operation.callers.join(", ")}${operation.everyRole ? "; any role" : ""}`,
    ...(operation.bytes === "request" ? ["Body: the bytes"] : []),
    `Answer: ${operation.creates ? 201 : 200}, ${answerOf(operation)}`,
  ];
  return [
    `### ${name}`,
    operation.summary,
    facts.map((fact) => `- ${fact}`).join("\n"),
    ...fieldBlocks(inputOf(operation), "input"),
  ];
}

function answerOf({ bytes, output }: Operation): string {
  return bytes === "reply" ? "the bytes" : typeOf(schemaOf(output, "output"));
}

/** Every list takes the paging fields, so they are not shown for each. */
function inputOf({ input }: Operation) {
  const schema = schemaOf(input, "input");
  const common: unknown[] = Object.values(paging);
  const own = Object.entries(schema.properties ?? {}).filter(
    ([name]) => !common.includes(input.shape[name]),
  );
  return { ...schema, properties: Object.fromEntries(own) };
}

function shapeBlocks(shapes: typeof records, side: Side): string[] {
  return Object.entries(shapes).flatMap(([name, shape]) => [
    `### ${name}`,
    ...(shape.description ? [shape.description] : []),
    ...fieldBlocks(shape, side),
  ]);
}
