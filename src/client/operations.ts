import {
  type Input,
  type OperationName,
  type Output,
  operationNames,
} from "../protocol/catalogue.ts";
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

export function callJson<Name extends JsonOperation>(
  connection: Connection,
  name: Name,
  input: Input<Name>,
  options?: CallOptions,
): Promise<Output<Name>> {
  const read = (response: Response) => response.json() as Promise<Output<Name>>;
  return send(connection, name, { input, read }, options);
}

export function operationsOf(connection: Connection): Operations {
  const groups: Record<string, Record<string, unknown>> = {};
  for (const name of operationNames as JsonOperation[]) {
    const [group = "", verb = ""] = name.split(".");
    groups[group] ??= {};
    groups[group][verb] = (input = {}, options?: CallOptions) =>
      callJson(connection, name, input, options);
  }
  return groups as Operations;
}
