import { claims, polls } from "./crowds.ts";
import { cancel, join, runChain, skipChain, store } from "./plans.ts";
import { callSocket, eventSocket, roomSocket } from "./sockets.ts";
import { eventStream, partnerStream } from "./streams.ts";
import { webhooks } from "./webhooks.ts";

export const LOADS = [
  ...[store, cancel, join, runChain, skipChain, claims, polls],
  ...[eventSocket, callSocket, roomSocket, eventStream, partnerStream, webhooks],
];
