import { problemOf } from "../protocol/refusals.ts";
import { type Answer, problemFrom } from "./refusal.ts";
import { Shelf } from "./shelf.ts";

/** Gives the text of an object in R2. */
export type Load = (key: string) => Promise<string>;

/** The bundle for want of which this is no real answer. */
export function wantedBy(answer: Answer<unknown>): string | undefined {
  const key = answer.ok ? undefined : answer.problem.wants;
  return typeof key === "string" ? key : undefined;
}

/** Tries some work until its shelf has all the bundles that it wants. */
export async function withBundles<Output>(
  load: Load,
  work: (shelf: Shelf) => Answer<Output> | Promise<Answer<Output>>,
): Promise<Answer<Output>> {
  const shelf = new Shelf();
  for (;;) {
    const answer = await work(shelf);
    const key = wantedBy(answer);
    if (key === undefined) return answer;
    try {
      shelf.put(key, await load(key));
    } catch (error) {
      problemFrom(error, "Loading a bundle");
      const detail = "This needs history that has moved to R2, which gave no answer. Try again.";
      return { ok: false, problem: problemOf("unavailable", detail) };
    }
  }
}
