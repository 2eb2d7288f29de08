import { isLasting, Refusal, refuseField } from "../../kernel/refusal.ts";
import { putArtifact } from "../artifacts.ts";
import type { Outcome, ToolContext, ToolRule } from "./context.ts";
import { speak } from "./rooms.ts";
import { BODY_TOKENS, compact, pageText, refusalText } from "./wording.ts";

export const writeFile: ToolRule<"write_file"> = async ({ sessionFor }, { path, content }) => {
  const blob = new Blob([content]);
  const body = { stream: blob.stream(), length: blob.size };
  const { ref, lines, redactions } = await putArtifact(sessionFor("artifacts.put"), { path }, body);
  return { text: `Wrote ${compact({ ref, lines, redactions: redactions || null })}` };
};

export const addFinding: ToolRule<"add_finding"> = async ({ call }, input) => {
  const { disputes: opposed, ...fields } = input;
  const { id, ref, status, scope, dispute } = await call("findings.create", fields);
  const added = `Added ${compact({ ref, status, scope, dispute })}`;
  if (opposed === undefined) return { text: added };
  try {
    const { state } = await call("disputes.create", { finding: opposed, against: id });
    return { text: `${added}\nThe dispute is ${state}.` };
  } catch (error) {
    if (!(error instanceof Refusal && isLasting(error.problem))) throw error;
    return { text: `${added}\nNo dispute was opened. ${refusalText(error.problem)}` };
  }
};

export const judgeFinding: ToolRule<"judge_finding"> = async ({ call }, input) => {
  const { finding: id, verdict, reason, evidence } = input;
  const { ref, status } = await (verdict === "accept"
    ? call("findings.accept", { id, reason })
    : call(`findings.${verdict}`, { id, reason, evidence }));
  return { text: `${ref} is ${status}.` };
};

export const setState: ToolRule<"set_state"> = async ({ call }, input) => ({
  text: `Wrote ${(await call("state.set", input)).ref}`,
});

export const sendMessage: ToolRule<"send_message"> = async (context, input) => {
  const { room, toPartner, propose, agree, ...mail } = input;
  if (toPartner) return postStatus(context, mail.content);
  if (room !== undefined) return speak(context, room, input);
  if ((propose ?? agree) !== undefined)
    refuseField("invalid_input", "room", "is required with propose or agree");
  const { ref, sealed } = await context.call("messages.send", mail);
  return { text: `Sent ${ref}${sealed ? ", which is held until the blind work ends" : ""}.` };
};

async function postStatus({ call, attempt }: ToolContext, content: unknown): Promise<Outcome> {
  if (!attempt) refuseField("wrong_state", "toPartner", "needs a task; claim one first");
  const status = typeof content === "string" ? content : JSON.stringify(content);
  await call("attempts.heartbeat", { id: attempt, status });
  return { text: "Posted." };
}

export const readInbox: ToolRule<"read_inbox"> = async ({ call }, { acknowledge, ...paging }) => {
  for (const id of acknowledge) await call("messages.ack", { id });
  const page = await call("messages.inbox", { ...paging, tokens: BODY_TOKENS });
  return { text: pageText(page, "You have no mail.") };
};

export const search: ToolRule<"search"> = async ({ call }, input) => {
  const page = await call("records.search", { ...input, tokens: BODY_TOKENS });
  return { text: pageText(page, "Nothing has these words. Try fewer, or others.") };
};
