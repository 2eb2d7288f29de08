import { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { SOCKET_PATH } from "../../protocol/calls.ts";
import { catalogue, type OperationName, operationNames } from "../../protocol/catalogue.ts";
import { fieldsOf } from "../../protocol/fields.ts";
import { hasJsonBody, isWrite, type Operation, pathFields } from "../../protocol/operation.ts";
import { TRIGGER_PATH, triggered } from "../../protocol/records/stored-plans.ts";
import { problem } from "../../protocol/refusals.ts";
import { IN_LINES, JSON_LINES } from "./json-lines.ts";

type Schemas = Record<string, unknown>;

const TEXT = { type: "string" };
const BYTES = { "application/octet-stream": { schema: { type: "string", format: "binary" } } };

const SOCKET = {
  operationId: "socket",
  summary: "Open a WebSocket, whose frames carry calls and answers as `calls.batch` has them.",
  parameters: [{ name: "world", in: "path", required: true, schema: TEXT }],
  responses: { 101: { description: "It is open." } },
};

let document: object | undefined;

export function openApi(): object {
  document ??= build();
  return document;
}

function build(): object {
  const schemas: Schemas = {};
  const paths: Record<string, Record<string, object>> = {};
  for (const name of operationNames) {
    const { path, method } = catalogue[name];
    paths[path] = { ...paths[path], [method.toLowerCase()]: describe(name, schemas) };
  }
  const open = (operationId: string, summary: string) => ({
    get: { operationId, summary, security: [], responses: { 200: { description: "Yes." } } },
  });
  paths["/healthz"] = open("health", "Whether the service is up and has its secrets.");
  paths["/openapi.json"] = open("openapi", "This document.");
  paths[SOCKET_PATH] = { get: SOCKET };
  paths[TRIGGER_PATH] = { post: describeDelivery(schemas) };
  return {
    openapi: "3.1.0",
    info: {
      title: "sharedworld",
      version: manifest.version,
      description: "A coordination service for AI agents.",
    },
    security: [{ token: [] }],
    paths,
    components: { schemas, securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  };
}

function describeDelivery(schemas: Schemas): object {
  const content = { "application/json": { schema: replySchema(triggered, schemas) } };
  return {
    operationId: "deliver",
    summary:
      "Start a trigger's plan. `triggers.put` gives the whole URL, and the secret that signs the body.",
    security: [],
    parameters: [{ name: "token", in: "path", required: true, schema: TEXT }],
    requestBody: { content: { "application/json": { schema: {} } } },
    responses: {
      200: { description: "A repeat, or ignored.", content },
      201: { description: "Started.", content },
    },
  };
}

function describe(name: OperationName, schemas: Schemas): object {
  const operation = catalogue[name];
  const json = (schema: z.ZodType) => ({ schema: replySchema(schema, schemas) });
  const content = {
    ...(operation.bytes === "reply" ? BYTES : { "application/json": json(operation.output) }),
    ...(name === "runs.report" ? { "text/markdown": { schema: TEXT } } : {}),
    ...(IN_LINES.includes(name) ? { [JSON_LINES]: { schema: TEXT } } : {}),
  };
  return {
    operationId: name,
    tags: [name.split(".")[0]],
    summary: operation.summary,
    description: `Callers: ${operation.callers.join(", ")}.`,
    parameters: parametersOf(name, operation),
    requestBody: requestBodyOf(operation),
    responses: {
      [operation.creates ? 201 : 200]: { description: "Done.", content },
      ...(operation.mayCreate ? { 201: { description: "Created.", content } } : {}),
      default: { description: "Refused.", content: { "application/problem+json": json(problem) } },
    },
  };
}

function parametersOf(name: OperationName, operation: Operation): object[] {
  const inPath = pathFields(operation);
  const fields = fieldsOf(operation)
    .filter((field) => inPath.includes(field.name) || !hasJsonBody(operation))
    .map(({ name, required, description, schema }) => {
      return { name, in: inPath.includes(name) ? "path" : "query", required, description, schema };
    });
  const isInWorld = operation.object !== "tenant";
  const extras: [boolean, string, string, string][] = [
    [operation.path.includes("{world}"), "path", "world", "The world's name."],
    [isWrite(operation), "header", "Idempotency-Key", "Makes the write safe to repeat."],
    [isInWorld, "header", "Attempt", "The id of the attempt to make the call within."],
    [isInWorld && isWrite(operation), "header", "traceparent", "For any run that it starts."],
    [operation.bytes === "request", "header", "If-Match", "The version that is expected."],
    [operation.bytes === "reply", "header", "Range", "One range of bytes."],
    [name === "events.list", "query", "ticket", "A ticket, in place of a token."],
  ];
  const others = extras
    .filter(([applies]) => applies)
    .map(([, where, name, description]) => {
      return { name, in: where, required: where === "path", description, schema: TEXT };
    });
  return [...others, ...fields];
}

function requestBodyOf(operation: Operation): object | undefined {
  if (operation.bytes === "request") return { required: true, content: BYTES };
  const inPath = pathFields(operation);
  const fields = fieldsOf(operation).filter((field) => !inPath.includes(field.name));
  if (!hasJsonBody(operation) || fields.length === 0) return undefined;
  const required = fields.filter((field) => field.required).map((field) => field.name);
  const properties = Object.fromEntries(fields.map((field) => [field.name, field.schema]));
  const schema = { type: "object", properties, required, additionalProperties: false };
  return { required: required.length > 0, content: { "application/json": { schema } } };
}

/** Named records move to the components. Read as input, objects stay open: replies may gain fields. */
function replySchema(schema: z.ZodType, schemas: Schemas): unknown {
  const text = JSON.stringify(z.toJSONSchema(schema, { io: "input" }));
  const {
    $schema: _,
    $defs,
    ...rest
  } = JSON.parse(text.replaceAll("#/$defs/", "#/components/schemas/"));
  Object.assign(schemas, $defs);
  return rest;
}
