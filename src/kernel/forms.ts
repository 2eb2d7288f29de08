import { z } from "zod";

type Schema = z.core.$ZodType;

/** A schema that says what lies within a list or an object. */
export type Form = z.ZodObject | z.ZodArray | z.ZodRecord;

/** The one form that a schema has for this list or object, under its wrappers and unions. */
export function formOf(schema: Schema, value: object): Form | undefined {
  const [form, other] = formsOf(schema, Array.isArray(value));
  return other || form instanceof z.ZodUnknown ? undefined : form;
}

function formsOf(schema: Schema, isList: boolean): (Form | z.ZodUnknown)[] {
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((one) => formsOf(one, isList));
  if (schema instanceof z.ZodPipe) return formsOf(schema.in, isList);
  if (schema instanceof z.ZodUnknown) return [schema];
  if (schema instanceof z.ZodArray) return isList ? [schema] : [];
  if (schema instanceof z.ZodObject || schema instanceof z.ZodRecord) return isList ? [] : [schema];
  const { def } = schema._zod;
  const inner = "innerType" in def ? def.innerType : undefined;
  return inner instanceof z.ZodType ? formsOf(inner, isList) : [];
}

/** The schema of what a form holds under a key, unless that is an unknown field. */
export function schemaAt(form: Form, key: string | number): Schema | undefined {
  if (form instanceof z.ZodArray) return form.element;
  if (form instanceof z.ZodRecord) return form.valueType;
  return Object.hasOwn(form.shape, key) ? form.shape[key] : undefined;
}

export function entriesOf(value: object): Iterable<[string | number, unknown]> {
  return Array.isArray(value) ? value.entries() : Object.entries(value);
}
