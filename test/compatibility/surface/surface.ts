import { exitCodes } from "../../../src/cli/exits.ts";
import { createProgram } from "../../../src/cli/program.ts";
import { eventTypes } from "../../../src/protocol/records/events.ts";
import { refusals } from "../../../src/protocol/refusals.ts";
import { toolNames } from "../../../src/protocol/tools/declarations.ts";
import { definitionOf } from "../../../src/protocol/tools/definitions.ts";
import { exportsPart } from "./exports.ts";
import { commandsPart, openApiPart } from "./parts.ts";
import { Shapes } from "./shapes.ts";

/** All that outside programs are written against, given a running server. */
export async function todaysSurface({ url }) {
  const document = await (await fetch(`${url}/openapi.json`)).json();
  const parts = [openApiPart(document), commandsPart(createProgram()), exportsPart(), wordsPart()];
  return surfaceOf(parts, document.components.schemas);
}

export function surfaceOf(parts, components) {
  const shapes = new Shapes(components);
  const merged = (side) =>
    JSON.parse(JSON.stringify(Object.assign({}, ...parts.map((part) => part[side]))));
  const shaped = (side) =>
    Object.fromEntries(
      Object.entries(merged(side)).map(([place, schema]) => [place, shapes.of(schema, place)]),
    );
  const [outputs, inputs] = [shaped("outputs"), shaped("inputs")];
  return { names: merged("names"), inputs, outputs, records: shapes.records };
}

/** What OpenAPI leaves as plain text. */
function wordsPart() {
  const dataOf = (described) => described.split(";")[0].match(/(?<=`)\w+(?=`)/g) ?? [];
  const events = Object.entries(eventTypes).map(([type, data]) => [`event ${type}`, dataOf(data)]);
  const tools = toolNames.map((name) => [`tool ${name}`, definitionOf(name, false).inputSchema]);
  return {
    names: {
      "refusal codes": Object.entries(refusals).map(([code, [status]]) => `${code} ${status}`),
      "exit codes": Object.entries(exitCodes).map(([name, code]) => `${name} ${code}`),
      "event types": Object.keys(eventTypes),
      ...Object.fromEntries(events.filter(([, fields]) => fields.length > 0)),
    },
    inputs: Object.fromEntries(tools),
  };
}

/** JSON with a line for each list, input, output and field. */
export function surfaceText({ names, inputs, outputs, records }) {
  const lines = (object, show = JSON.stringify) => {
    const entries = Object.entries(object).map(
      ([key, one]) => `${JSON.stringify(key)}: ${show(one)}`,
    );
    return `{\n${entries.join(",\n").replace(/^/gm, "\t")}\n}`;
  };
  const show = (side) => lines(side, side === records ? (fields) => lines(fields) : undefined);
  return `${lines({ names, inputs, outputs, records }, show)}\n`;
}
