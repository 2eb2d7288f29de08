import { CANARY } from "../catalogue/scene.ts";
import { isOnAttempt } from "./access.ts";
import { ALLOWED, ELSEWHERE, fits } from "./verdicts.ts";
import { watch } from "./victim.ts";

/** An example as a wrong caller would send it. */
function callOf(example, { token, attempt, holds }) {
  const own = holds && isOnAttempt(example.name) ? { id: holds } : {};
  return { ...example, input: { ...example.input, ...own }, token, attempt };
}

/** What a caller does to its own tenant must be in order, since the last calls delete that. */
async function oneByOne(calls, send) {
  const answers = [];
  for (const call of calls) answers.push(...(await send([call])));
  return answers;
}

/**
 * Sends each example that the caller has no right to, and gives all that went wrong: an answer
 * other than its verdict, a text of the victim's, a changed table, or a request that went out.
 */
export async function sweep(scene, gateway, caller, examples, hidden = CANARY) {
  const verdictOf = (example) => gateway.verdict(caller, example.name, example);
  const calls = examples
    .filter((example) => verdictOf(example) !== ALLOWED)
    .map((example) => callOf(example, caller));
  const actsElsewhere = calls.some((call) => verdictOf(call) === ELSEWHERE);
  const changes = await watch(scene);
  const send = (some) => gateway.send(scene, some);
  const answers = await (actsElsewhere ? oneByOne(calls, send) : send(calls));

  const faults = calls.flatMap((call, index) => {
    const [answer, verdict, label] = [answers[index], verdictOf(call), call.label ?? call.name];
    const leaks = answer.text.match(new RegExp(`${hidden}[\\w-]+`, "g")) ?? [];
    return [
      ...(fits(verdict, answer, call) ? [] : [`${label}: ${answer.outcome}, not ${verdict}`]),
      ...leaks.map((leak) => `${label}: showed ${leak}`),
    ];
  });
  const { changed, outbound } = await changes();
  return [
    ...faults,
    ...changed.map((place) => `changed ${place}`),
    ...(actsElsewhere ? [] : outbound.map((url) => `fetched ${url}`)),
  ];
}
