// Each part of the surface is { names, inputs, outputs }: lists that may only grow, and JSON Schemas.

/** An object's schema, from a list of { name, required, schema }. */
export function objectOf(fields) {
  return {
    type: "object",
    properties: Object.fromEntries(fields.map(({ name, schema }) => [name, schema])),
    required: fields.filter(({ required }) => required).map(({ name }) => name),
  };
}

/** Fields that many inputs share, as one field, so that they are written once. */
const grouped = (name, fields) => {
  return { name, required: fields.some(({ required }) => required), schema: objectOf(fields) };
};

export function openApiPart({ paths }) {
  const part = { names: {}, inputs: {}, outputs: {} };
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      const { operationId: id, description, requestBody, responses } = operation;
      const callers = /^Callers: (.*)\./.exec(description)?.[1].split(", ") ?? [];
      const names = [`${method.toUpperCase()} ${path}`, ...callers.map((kind) => `for ${kind}`)];
      names.push(...Object.keys(requestBody?.content ?? {}).map((type) => `takes ${type}`));
      for (const [status, { content = { nothing: {} } }] of Object.entries(responses)) {
        if (status !== "default")
          names.push(...Object.keys(content).map((type) => `${status} ${type}`));
        const { schema } = content["application/json"] ?? content["application/problem+json"] ?? {};
        if (schema) part.outputs[status === "default" ? "a refusal" : `${id} ${status}`] = schema;
      }
      part.names[id] = names;
      part.inputs[id] = requestOf(operation);
    }
  }
  return part;
}

function requestOf({ parameters = [], requestBody }) {
  const places = Object.entries(Object.groupBy(parameters, (one) => one.in));
  const schema = requestBody?.content["application/json"]?.schema;
  return objectOf([
    ...places.map(([place, fields]) => grouped(place, fields)),
    ...(schema ? [{ name: "body", required: requestBody.required, schema }] : []),
  ]);
}

/** A command's input is its arguments, by place, and its flags, by each of their spellings. */
export function commandsPart(program) {
  const inputs = {};
  const visit = (command, above) => {
    const isShared = (option) => option.helpGroupHeading === "Shared options:";
    const { true: shared = [], false: own = [] } = Object.groupBy(command.options, isShared);
    const input = objectOf([
      ...command.registeredArguments.map(argumentOf),
      ...own.flatMap(flagsOf),
      grouped("shared", shared.flatMap(flagsOf)),
    ]);
    for (const name of [command.name(), ...command.aliases()]) inputs[above + name] = input;
    for (const below of command.commands) visit(below, `${above}${command.name()} `);
  };
  visit(program, "");
  return { inputs };
}

function argumentOf({ required, variadic, argChoices }, index) {
  const one = { type: "string", enum: argChoices };
  const schema = variadic ? { anyOf: [one, { type: "array", items: one }] } : one;
  return { name: `argument ${index + 1}`, required, schema };
}

function flagsOf({ long, short, required, optional, mandatory, argChoices, defaultValue }) {
  const bare = required ? [] : [{ type: "boolean" }];
  const valued = required || optional ? [{ type: "string", enum: argChoices }] : [];
  const schema = { anyOf: [...bare, ...valued], default: defaultValue };
  return [long, short].filter(Boolean).map((name) => ({ name, required: mandatory, schema }));
}
