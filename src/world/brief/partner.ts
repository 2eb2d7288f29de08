import type { Task } from "../../protocol/records/tasks.ts";
import { taskRef } from "../../protocol/references.ts";
import type { Caller, World } from "../context.ts";
import { contentsOf } from "../exchanges/contents.ts";
import { laterMessages } from "../exchanges/rows.ts";
import { valueAt } from "../plans/placeholders.ts";
import { type Item, labelled, type Part } from "./items.ts";

/** What a partner has said since its first message, but for its answers to this very task. */
export function partnerPart(world: World, caller: Caller, task: Task, most: number): Part {
  const answers = task.requests.map(({ output }) => valueAt(output, ["messageId"]));
  const later =
    caller.confinedTo === undefined ? [] : laterMessages(world, caller.confinedTo, most);
  const items = later
    .filter(({ messageId }) => !answers.includes(messageId))
    .map(contentsOf)
    .map(({ text, data, files }): Item => {
      const body = labelled({
        "": text,
        Data: data,
        Files: files.map((one) => one.ref ?? one.url),
      });
      return {
        ref: taskRef(task.id),
        fence: "data",
        body,
        marks: { part: "added by the partner" },
      };
    });
  return { layer: "attempt", operation: "exchanges.get", items };
}
