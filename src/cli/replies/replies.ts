import { type Brief, type Output, type Page, reportMarkdown } from "../../client/index.ts";
import type { JsonOperation } from "../../client/operations.ts";
import { note, print } from "../terminal/output.ts";
import { printRecord, printTable } from "../terminal/tables.ts";
import {
  printCheckpoints,
  printLog,
  printMemory,
  printMemoryEntry,
  printResumption,
  printSleep,
  printSteps,
} from "./agents.ts";
import {
  printNewSchedule,
  printNewTrigger,
  printNewWebhook,
  printOwned,
  printPlan,
  printPlans,
  printSchedules,
  printWebhooks,
  type Showing,
} from "./declarations.ts";
import { printErasure, printSize } from "./keeping.ts";
import {
  printArtifacts,
  printDisputes,
  printEntries,
  printFindings,
  printHits,
  printMessages,
  printReceipts,
} from "./lists.ts";
import { printMeasures } from "./measures.ts";
import { printProvenance } from "./provenance.ts";
import { printArtifact, printDispute, printEntry, printFinding, printMessage } from "./records.ts";
import { printRoom, printRooms, printTranscript } from "./rooms.ts";
import { printStatement, printWorldsUsage } from "./usage.ts";

export type Rows = Page<Record<string, unknown>>;

/** The replies that have a better form than a table or YAML of whatever they hold. */
const PRINTERS: { [Name in JsonOperation]?: (reply: Output<Name>, showing: Showing) => void } = {
  "artifacts.delete": printArtifact,
  "artifacts.list": ({ items }) => printArtifacts(items),
  "brief.get": printBrief,
  "checkpoints.list": ({ items }) => printCheckpoints(items),
  "claims.create": printClaim,
  "disputes.create": printDispute,
  "disputes.get": printDispute,
  "disputes.list": ({ items }) => printDisputes(items),
  "disputes.settle": printDispute,
  "erasures.create": printErasure,
  "erasures.get": printErasure,
  "erasures.list": ({ items }) =>
    printTable(items, ["id", "state", "mark", "createdBy", "createdAt", "problem"]),
  "findings.accept": printFinding,
  "findings.cite": printFinding,
  "findings.create": printFinding,
  "findings.get": printFinding,
  "findings.list": ({ items }) => printFindings(items),
  "findings.publish": printFinding,
  "findings.reject": printFinding,
  "findings.verify": printFinding,
  "hosting.list": ({ items }) =>
    printTable(
      items.map(({ agent, provider, model, problem }) => ({
        agent,
        provider,
        model,
        problem: problem?.detail,
      })),
    ),
  "keys.list": ({ items }) =>
    printTable(items, ["id", "state", "world", "readOnly", "expiresAt", "revokedAt", "label"]),
  "logs.list": ({ items }) => printLog(items),
  "me.resume": printResumption,
  "me.sleep": printSleep,
  "me.wake": printSleep,
  "memory.delete": printMemoryEntry,
  "memory.get": printMemoryEntry,
  "memory.list": ({ items }) => printMemory(items),
  "memory.set": printMemoryEntry,
  "messages.ack": printMessage,
  "messages.get": printMessage,
  "messages.inbox": ({ items }) => printMessages(items),
  "messages.send": printMessage,
  "mounts.list": ({ items }) =>
    printTable(items, ["path", "type", "url", "prefix", "hasCredentials", "shareable"]),
  "remotes.list": ({ items }) =>
    printTable(
      items.map(({ name, role, card, calls }) => ({
        ...{ name, role, url: card.url, tasks: calls.length },
        problem: calls.find(({ problem }) => problem)?.problem,
      })),
    ),
  "partners.list": ({ items }) =>
    printTable(items, ["name", "state", "skills", "tasks", "openTasks", "budget"]),
  "plans.delete": printPlan,
  "plans.get": printPlan,
  "plans.list": ({ items }) => printPlans(items),
  "plans.put": printPlan,
  "records.provenance": printProvenance,
  "records.search": ({ items }) => printHits(items),
  "runs.measures": printMeasures,
  "rooms.add": printRoom,
  "rooms.close": printRoom,
  "rooms.create": printRoom,
  "rooms.get": printRoom,
  "rooms.list": ({ items }) => printRooms(items),
  "rooms.messages": printTranscript,
  "rooms.remove": printRoom,
  "rooms.say": ({ state, floor, ...said }) => {
    printTranscript({ items: [said], state, floor, present: [], cursor: "", hasMore: false });
  },
  "runs.report": (report) => print(reportMarkdown(report).trimEnd()),
  "schedules.create": printNewSchedule,
  "schedules.delete": printOwned,
  "schedules.get": printOwned,
  "schedules.list": ({ items }) => printSchedules(items),
  "schedules.pause": printOwned,
  "schedules.resume": printOwned,
  "state.commit": ({ entries }) => printEntries(entries),
  "state.delete": printEntry,
  "state.get": printEntry,
  "state.history": ({ items }) => printEntries(items),
  "state.list": ({ items }) => printEntries(items),
  "state.set": printEntry,
  "tasks.reads": ({ items }) => printReceipts(items),
  "tenants.usage": printStatement,
  "tools.call": ({ text }) => print(text),
  "tools.list": ({ tools }) => printTable(tools, ["name", "description"]),
  "trajectory.list": ({ items }) => printSteps(items),
  "triggers.list": ({ items }) =>
    printTable(items, ["name", "plan", "version", "signature", "deliveries", "when"]),
  "triggers.put": printNewTrigger,
  "usage.get": printStatement,
  "usage.list": printWorldsUsage,
  "webhooks.delete": printOwned,
  "webhooks.deliveries": ({ items }) =>
    printTable(items, ["id", "state", "type", "tries", "nextTryAt", "error"]),
  "webhooks.list": ({ items }) => printWebhooks(items),
  "webhooks.put": printNewWebhook,
  "webhooks.resend": printOwned,
  "worlds.measures": printMeasures,
  "worlds.usage": printStatement,
  "worlds.size": printSize,
};

export function isPage(reply: object): reply is Rows {
  return "items" in reply && "hasMore" in reply;
}

/** Prints an operation's reply for a person. */
export function printReply<Name extends JsonOperation>(
  name: Name,
  reply: Output<Name>,
  showing: Showing,
): void {
  const printer = PRINTERS[name];
  if (printer) printer(reply, showing);
  else if (isPage(reply)) printTable(reply.items);
  else printRecord(reply);

  if (!isPage(reply)) return;
  if (reply.hasMore) note(`There is more: add --all, or --cursor ${reply.cursor}`, "dim");
  else if (reply.items.length === 0) note("There are none.", "dim");
}

/** The text stands alone on standard output, so that it can be piped into a prompt. */
function printBrief({ text, tokens, omitted }: Brief): void {
  print(text.trimEnd());
  const lacking = omitted.map(({ layer, count }) => `${layer} ${count}`).join(", ");
  if (!lacking) return;
  note(`${tokens} tokens. Left out: ${lacking}. Raise --tokens for more.`, "dim");
}

function printClaim({ brief, ...claim }: Output<"claims.create">): void {
  if (claim.attempt === null) note("There is no task to claim.", "dim");
  printRecord(claim);
  if (brief) print(`\n${brief.text.trimEnd()}`);
}
