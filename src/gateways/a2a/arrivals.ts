import type { Part, SendMessageRequest } from "@a2a-js/sdk";
import { parseInput } from "../../kernel/input.ts";
import { METADATA } from "../../protocol/a2a/wire.ts";
import type { PartnerSession } from "../../service/a2a/partners.ts";
import type { Arrival, ArrivingPart } from "../../service/a2a/sending.ts";
import { refuseAs } from "./errors.ts";
import { routing } from "./params.ts";
import { targetOf } from "./pushes.ts";

/** The name of a configuration that comes with a message and has no id, so that a later one replaces it. */
export const USUAL_PUSH = "default";

/** The SDK writes what is absent as empty. */
const given = <Value extends { length: number }>(value: Value) =>
  value.length > 0 ? value : undefined;

export async function arrivalOf(
  session: PartnerSession,
  { message, configuration, metadata }: SendMessageRequest,
  isLegacy: boolean,
): Promise<Arrival> {
  if (!message) refuseAs("INVALID_PARAMS", "message is required.");
  const route = parseInput(routing, { ...metadata, ...message.metadata });
  const config = configuration?.taskPushNotificationConfig;
  return {
    message: {
      messageId: message.messageId,
      contextId: given(message.contextId),
      taskId: given(message.taskId),
      role: "ROLE_USER",
      parts: message.parts.map(partOf),
      metadata: message.metadata,
      extensions: given(message.extensions),
      referenceTaskIds: given(message.referenceTaskIds),
    },
    skill: route[METADATA.skill],
    hops: route[METADATA.hops],
    push: config && (await targetOf(session, config, { usualName: USUAL_PUSH, isLegacy })),
    historyLength: configuration?.historyLength,
  };
}

function partOf({ content, filename, mediaType, metadata }: Part): ArrivingPart {
  const labels = { filename: given(filename), mediaType: given(mediaType), metadata };
  if (content?.value === undefined || content.value === null)
    refuseAs("INVALID_PARAMS", "A part must hold something, and its data must not be null.");
  switch (content.$case) {
    case "text":
      return { ...labels, text: content.value };
    case "raw":
      return { ...labels, bytes: content.value };
    case "url":
      return { ...labels, url: content.value };
    case "data":
      return { ...labels, data: content.value };
  }
}
