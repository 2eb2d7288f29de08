import { expect, test } from "vitest";
import { catalogue, operationNames } from "../../src/protocol/catalogue.ts";
import { isWrite } from "../../src/protocol/operation.ts";
import { plantForPartners } from "./visibility/partners.ts";
import { markersIn, plant } from "./visibility/planting.ts";
import { walk } from "./visibility/walking.ts";

// Receipts come first, as they repeat the names that the walk itself has asked for in vain.
const reads = [
  ...new Set(["tasks.reads", ...operationNames.filter((name) => !isWrite(catalogue[name]))]),
];

/** Walks as each reader, who must be shown all of its own secrets and no others. */
async function checkReaders({ world, readers, known, markers }) {
  const answered = new Set();
  const shown = new Set();
  for (const [name, { token, claimed, sees, but }] of Object.entries(readers)) {
    const replies = await walk(world, token, reads, known);
    if (claimed) replies.push({ route: "claims.create", text: JSON.stringify(claimed) });
    const isRightful = (marker) =>
      !marker.startsWith(`mk-${but}-`) && sees.some((secret) => marker.startsWith(`mk-${secret}`));

    const leaks = replies.flatMap(({ route, text }) =>
      markersIn(text)
        .filter((marker) => !isRightful(marker))
        .map((marker) => `${marker} by ${route}`),
    );
    expect.soft([...new Set(leaks)], `leaks to ${name}`).toEqual([]);
    const seen = new Set(replies.flatMap(({ text }) => markersIn(text)));
    const missed = markers.filter((marker) => isRightful(marker) && !seen.has(marker));
    expect.soft(missed, `withheld from ${name}`).toEqual([]);

    for (const { route, isAnswer } of replies) if (isAnswer) answered.add(route);
    if (name !== "the tenant") for (const marker of seen) shown.add(marker);
  }
  return { answered, shown };
}

test("every read operation, stream and brief shows each reader its own secrets and no others (G10)", async () => {
  const planted = await plant();
  const { answered, shown } = await checkReaders(planted);
  // The walk has no operator, export or deletion, and this world no partner.
  // The next test's has, and a partner's own call shows no record.
  const unanswered = reads.filter(
    (name) =>
      !answered.has(name) &&
      !/^(partners|exchanges|erasures.get|exports|tenants|worlds.deletion)/.test(name),
  );
  expect(unanswered, "operations that the walk never called rightly").toEqual([]);
  expect(
    planted.markers.filter((marker) => !shown.has(marker)),
    "shown to no member",
  ).toEqual([]);
});

test("on every route, a partner's run is shown only its own records and the shareable (G10)", async () => {
  const { answered } = await checkReaders(await plantForPartners());
  expect(answered).toContain("exchanges.get");
});
