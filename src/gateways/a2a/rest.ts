import { refuse } from "../../kernel/refusal.ts";
import { decode } from "../http/requests.ts";
import { refuseAs } from "./errors.ts";
import type { Method } from "./params.ts";

const TASK = "/tasks/(?<id>[^/]+)";
const PUSHES = "/tasks/(?<taskId>[^/]+)/pushNotificationConfigs";

const reading = (method: Method) => ({ GET: method, HEAD: method });

/** The first that fits is taken, since an id may hold a colon. */
const ROUTES: [path: string, methods: Record<string, Method>][] = [
  ["/message:send", { POST: "SendMessage" }],
  ["/message:stream", { POST: "SendStreamingMessage" }],
  ["/tasks", reading("ListTasks")],
  [`${TASK}:cancel`, { POST: "CancelTask" }],
  [`${TASK}:subscribe`, { GET: "SubscribeToTask", POST: "SubscribeToTask" }],
  [TASK, reading("GetTask")],
  [
    PUSHES,
    { ...reading("ListTaskPushNotificationConfigs"), POST: "CreateTaskPushNotificationConfig" },
  ],
  [
    `${PUSHES}/(?<id>[^/]+)`,
    { ...reading("GetTaskPushNotificationConfig"), DELETE: "DeleteTaskPushNotificationConfig" },
  ],
  ["/extendedAgentCard", reading("GetExtendedAgentCard")],
];

/** The method that an HTTP+JSON request stands for, with the parameters in its path and query. A POST has its body for a query. */
export function routeOf(verb: string, path: string, query: URLSearchParams) {
  const plain = path.replace(/%3A(send|stream|cancel|subscribe)$/i, ":$1").replace(/\/$/, "");
  for (const [pattern, methods] of ROUTES) {
    const match = new RegExp(`^${pattern}$`).exec(plain);
    if (!match) continue;
    const allow = Object.keys(methods);
    const method = Object.hasOwn(methods, verb) ? methods[verb] : undefined;
    if (!method) refuse("method_not_allowed", `This route takes ${allow.join(" or ")}.`, { allow });
    const inPath = Object.entries(match.groups ?? {}).map(([key, text]) => [
      key,
      decode(key, text),
    ]);
    const inQuery = verb === "POST" ? [] : [...query].map(typed);
    return { method, params: Object.fromEntries([...inQuery, ...inPath]) };
  }
  refuseAs(
    "METHOD_NOT_FOUND",
    "A2A 1.0 has no such route. This agent's card lists its interfaces.",
  );
}

function typed([key, text]: [string, string]): [string, unknown] {
  const isFlag = /^include_?artifacts$/i.test(key) && /^(true|false)$/i.test(text);
  return [key, isFlag ? text.toLowerCase() === "true" : text || null];
}
