import {
  type Input,
  type OperationName,
  type Output,
  operationNames,
} from "../protocol/catalogue.ts";
import { sendOnLine } from "./socket/sending.ts";
import { type CallOptions, type Connection, send } from "./transport.ts";

/** Artifacts' bytes have methods of their own. */
export type JsonOperation = Exclude<OperationName, "artifacts.put" | "artifacts.get">;

type Method<Name extends OperationName> =
  Record<string, never> extends Input<Name>
    ? (input?: Input<Name>, options?: CallOptions) => Promise<Output<Name>>
    : (input: Input<Name>, options?: CallOptions) => Promise<Output<Name>>;

type GroupOf<Name> = Name extends `${infer Group}.${string}` ? Group : never;

/** `tasks.get` in the catalogue is `client.tasks.get(input, options)`. */
export type Operations = {
  [Group in GroupOf<JsonOperation>]: {
    [Name in JsonOperation as Name extends `${Group}.${infer Verb}` ? Verb : never]: Method<Name>;
  };
};

const read = (response: Response) => response.json();

export function callJson<Name extends JsonOperation>(
  connection: Connection,
  name: Name,
  input: Input<Name>,
  options?: CallOptions,
): Promise<Output<Name>> {
  const line = connection.lines.lineFor(connection, name);
  const output = line
    ? sendOnLine(line, connection, name, input, options)
    : send(connection, name, { input, read }, options);
  return output as Promise<Output<Name>>;
}

export type Group = keyof Operations;

const namesByGroup = new Map<Group, [verb: string, name: JsonOperation][]>();
for (const name of operationNames as JsonOperation[]) {
  const [group, verb] = name.split(".") as [Group, string];
  namesByGroup.set(group, [...(namesByGroup.get(group) ?? []), [verb, name]]);
}

export const groups = [...namesByGroup.keys()];

export function groupOf<Name extends Group>(connection: Connection, group: Name): Operations[Name] {
  const methods: Record<string, unknown> = {};
  for (const [verb, name] of namesByGroup.get(group) ?? [])
    methods[verb] = (input = {}, options?: CallOptions) =>
      callJson(connection, name, input, options);
  return methods as Operations[Name];
}

export function operationsOf(connection: Connection): Operations {
  return Object.fromEntries(
    groups.map((group) => [group, groupOf(connection, group)]),
  ) as Operations;
}
