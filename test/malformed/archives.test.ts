import * as fc from "fast-check";
import { expect, test } from "vitest";
import { range } from "../harness.ts";
import { archiveOf, filesUnder, midRun, resummed, textOf } from "../moving/archives.ts";
import { oddJson } from "./damage.ts";
import { byHttp, requestFor } from "./gateways.ts";
import { newTrial, RUNS, SEED } from "./trial.ts";

const changeAt = (list, at, how) => list.with(at % list.length, how(list[at % list.length]));
const swapped = (list, at) => list.toSpliced(at, 2, ...list.slice(at, at + 2).reverse());
const number = fc.nat();
const cell = fc.oneof(
  oddJson,
  fc.constantFrom(null, "", "{}", "[]", "null", "{", "[[]]", 0, -1, 0.5),
);

/** What a disk or a network does. The checksums must notice. */
const damaged = fc.oneof(
  fc.tuple(number, number).map(
    ([line, at]) =>
      (texts) =>
        changeAt(texts, line, (text) => text.slice(0, 1 + (at % (text.length - 2)))),
  ),
  fc.tuple(number, number).map(
    ([line, at]) =>
      (texts) =>
        changeAt(texts, line, (text) =>
          changeAt([...text.trim()], at, (one) => (one === "7" ? "8" : "7")).join(""),
        ),
  ),
  number.map((at) => (texts) => texts.toSpliced(at % texts.length, 1)),
  number.map((at) => (texts) => swapped(texts, at % (texts.length - 1))),
  number.map(
    (at) => (texts) =>
      changeAt(
        texts,
        at,
        (text) => `{"a":${"[".repeat(50_000)}${"]".repeat(50_000)},${text.slice(1)}`,
      ),
  ),
);

const inRows = (lines, at, how) => {
  const tables = lines.filter(({ rows }) => rows?.length > 0);
  return lines.map((line) =>
    line === tables[at % tables.length] ? { ...line, ...how(line) } : line,
  );
};

/** What someone does who edits an archive and gives it new checksums. */
const forged = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.tuple(number, number, number, cell).map(
      ([table, row, column, value]) =>
        (lines) =>
          inRows(lines, table, ({ rows }) => ({
            rows: changeAt(rows, row, (cells) => changeAt(cells, column, () => value)),
          })),
    ),
  },
  fc.tuple(number, number).map(
    ([table, at]) =>
      (lines) =>
        inRows(lines, table, ({ columns, rows }) => ({
          columns: columns.toSpliced(at % columns.length, 1),
          rows: rows.map((row) => row.toSpliced(at % columns.length, 1)),
        })),
  ),
  number.map(
    (table) => (lines) => inRows(lines, table, ({ rows }) => ({ rows: [...rows, rows[0]] })),
  ),
  number.map((at) => (lines) => lines.toSpliced(at % lines.length, 1)),
  fc.tuple(number, number, oddJson).map(
    ([at, field, value]) =>
      (lines) =>
        changeAt(lines, at, (line) =>
          Object.fromEntries(changeAt(Object.entries(line), field, ([name]) => [name, value])),
        ),
  ),
);

/** The first difference, to name a case by. */
function changeIn(texts, originals) {
  const line = texts.findIndex((text, at) => text !== originals[at]);
  const [text = "", original = ""] = [texts[line], originals[line]];
  const at = range(text.length).find((index) => text[index] !== original[index]);
  return `${original.slice(0, 45)} ${original.slice(Math.max(at - 30, 0), at + 30)} to ${text.slice(Math.max(at - 30, 0), at + 30)}`;
}

test.each(range(RUNS).map((run) => SEED + run))(
  "a damaged or forged archive is imported, or refused with nothing left of it, with seed %i",
  async (seed) => {
    const lines = await archiveOf((await midRun()).admin);
    const originals = textOf(lines);
    const trial = await newTrial();
    const { admin, tenant } = trial.scene;
    const send = (name, input) => byHttp(requestFor({ name, input, token: tenant.key }));

    async function importing(texts, mustRefuse) {
      const { id } = await admin.imports.create({ name: crypto.randomUUID() });
      const whole = async () => {
        const appended = await send("imports.append", { id, after: 0, lines: texts });
        return appended.refusal ? appended : send("imports.finish", { id });
      };
      // Its lines are stored as they come, and deleted when one is refused.
      const { refusal } = await trial.judge(changeIn(texts, originals), whole, {
        mustRefuse,
        mayKeep: /./,
      });
      if (refusal?.status === 422) expect(await filesUnder(`${tenant.id}/${id}/`)).toEqual([]);
    }

    for (const damage of await fc.sample(damaged, { seed, numRuns: 8 }))
      await importing(damage(originals), true);
    for (const forge of await fc.sample(forged, { seed, numRuns: 24 }))
      await importing(textOf(await resummed(forge(lines))), false);
    console.info(`Archives, seed ${seed}: ${JSON.stringify(trial.counts)}`);
    expect(trial.faults.join("\n")).toBe("");
    expect(trial.counts.accepted).toBeGreaterThan(0);
  },
  600_000,
);
