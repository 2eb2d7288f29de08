// JSON Schema, cut down to what a caller can rely on.
//
// A shape is a list of forms, any one of which a value may take; the form {} takes anything. An
// object's fields stand apart as a named record, so that each is written once, a field to a line.
// A field's name ends in "?" if it may be left out.

const KEPT = ["type", "format", "pattern", "default"];
export const UPPER_BOUNDS = [
  "maximum",
  "exclusiveMaximum",
  "maxLength",
  "maxItems",
  "maxProperties",
];
export const LOWER_BOUNDS = [
  "minimum",
  "exclusiveMinimum",
  "minLength",
  "minItems",
  "minProperties",
];

/** Any other keyword might narrow an input unseen, so it is refused until it is taught here. */
const UNDERSTOOD = new Set([
  ...[...KEPT, ...UPPER_BOUNDS, ...LOWER_BOUNDS, "description", "title", "deprecated", "$schema"],
  ...["$ref", "anyOf", "oneOf", "not", "enum", "const", "items", "prefixItems"],
  ...["properties", "required", "additionalProperties", "propertyNames"],
]);

export class Shapes {
  records = {};
  #components;
  #nameByContent = new Map();
  #referred = new Map();

  constructor(components = {}) {
    this.#components = components;
  }

  /** `place` names the records within, unless the same were met before. */
  of(schema, place) {
    if (schema === true) return [{}];
    if (schema === false || schema.not) return [];
    const unknown = Object.keys(schema).find((keyword) => !UNDERSTOOD.has(keyword));
    if (unknown) throw new Error(`${place} has the keyword ${unknown}, which is not compared.`);

    const shape = this.#formsOf(schema, place);
    if (!("default" in schema)) return shape;
    return shape.map((form) => ({ ...form, default: schema.default }));
  }

  #formsOf(schema, place) {
    if (schema.$ref) return this.#component(schema.$ref.split("/").at(-1));
    const types = Array.isArray(schema.type) && schema.type.map((type) => ({ ...schema, type }));
    const choices = schema.anyOf ?? schema.oneOf ?? types;
    return choices ? choices.flatMap((one) => this.of(one, place)) : [this.#form(schema, place)];
  }

  #component(name) {
    if (!this.#referred.has(name)) {
      // Stands for it within itself.
      this.#referred.set(name, [{ type: "object", record: name }]);
      this.#referred.set(name, this.of(this.#components[name], name));
    }
    return this.#referred.get(name);
  }

  #form(schema, place) {
    const { properties, additionalProperties: values, propertyNames: keys, prefixItems } = schema;
    const items = prefixItems ? { anyOf: prefixItems } : schema.items;
    const isBound = (keyword) => Math.abs(schema[keyword]) < Number.MAX_SAFE_INTEGER;
    const keywords = [...KEPT, ...[...UPPER_BOUNDS, ...LOWER_BOUNDS].filter(isBound)];
    const form = {
      ...Object.fromEntries(keywords.map((keyword) => [keyword, schema[keyword]])),
      // A format's pattern is zod's own way of spelling it.
      ...(schema.format && { pattern: undefined }),
      enum: "const" in schema ? [schema.const] : schema.enum,
      items: items === undefined ? undefined : this.of(items, `${place}[]`),
      keys: keys && this.of(keys, place),
      values: values === undefined ? undefined : this.of(values, `${place}.*`),
      record: properties && this.#record(schema, place),
    };
    return JSON.parse(JSON.stringify(form));
  }

  #record({ properties, required = [] }, place) {
    const fields = Object.entries(properties).map(([name, schema]) => [
      required.includes(name) ? name : `${name}?`,
      this.of(schema, `${place}.${name}`),
    ]);
    const content = JSON.stringify(fields);
    if (!this.#nameByContent.has(content)) {
      let name = place;
      while (name in this.records) name += "'";
      this.records[name] = Object.fromEntries(fields);
      this.#nameByContent.set(content, name);
    }
    return this.#nameByContent.get(content);
  }
}
