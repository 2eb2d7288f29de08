import { homeAddress, refuseArchive } from "../../kernel/moving/staging.ts";
import { outputOf, Refusal, refuse, refuseField } from "../../kernel/refusal.ts";
import type { Handler } from "../input.ts";
import { ask, awaitDelivery } from "../objects.ts";
import type { Session } from "../session.ts";
import { takeLine } from "./lines.ts";

const WAIT = "20s";
/** Batches of the search index that one call builds. */
const BATCHES = 10;

const awaitWorld = (session: Session, id: string) =>
  awaitDelivery(session, id, "The world's object has not answered yet. Repeat the request.");

export const createImport: Handler<"imports.create"> = async (session, input, idempotency) => {
  const created = await ask(session, "imports.create", input, idempotency);
  await awaitWorld(session, created.id);
  return created;
};

/** A fault in the archive, or want of room, ends the import, and its name is free by the time that the caller hears. */
async function orCancel<Output>(
  session: Session,
  id: string,
  where: string,
  work: () => Promise<Output>,
): Promise<Output> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Refusal) || error.problem.status !== 422) throw error;
    await ask(session, "imports.cancel", { id, wait: WAIT });
    throw new Refusal({
      ...error.problem,
      detail: `${where}${error.message} Nothing was imported.`,
    });
  }
}

export const appendLines: Handler<"imports.append"> = async (session, { id, after, lines }) => {
  const { view, home, progress: start } = await ask(session, "import.open", { id });
  if (after > start.lines) {
    const message = `leaves a gap: the import has ${start.lines} lines, so send those after that`;
    refuseField("wrong_state", "after", message, { lines: start.lines });
  }
  const fresh = lines.slice(start.lines - after);
  if (fresh.length === 0) return view;
  if (view.state === "imported") refuse("wrong_state", "The import has finished.");
  let progress = start;
  const save = () =>
    orCancel(session, id, "", () => ask(session, "import.advance", { id, progress }));
  for (const text of fresh) {
    const { file } = progress;
    progress = await orCancel(session, id, `Line ${progress.lines + 1}: `, () =>
      takeLine(session.env, home, progress, text),
    );
    // A file's earlier pieces cannot be sent again once it is whole.
    if (file || progress.file) await save();
  }
  return save();
};

export const finishImport: Handler<"imports.finish"> = async (session, { id }) => {
  let { view, home, progress } = await ask(session, "import.open", { id });
  const settle = async () => {
    if (progress.last !== "end")
      refuseArchive(
        `The archive is cut short: it stops after ${progress.lines} lines, without its end.`,
      );
    return outputOf(
      await session.env.WORLDS.getByName(homeAddress(home)).settle(home, progress.bytes.files),
    );
  };
  for (let batch = 0; batch < BATCHES && view.state === "pending"; batch++) {
    const lostSecrets = await orCancel(session, id, "", settle);
    if (lostSecrets) view = await ask(session, "imports.finish", { id, lostSecrets });
  }
  if (view.state === "imported") await awaitWorld(session, id);
  return view;
};
