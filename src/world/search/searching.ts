import { pageOf } from "../../kernel/pages.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { limits } from "../../protocol/limits.ts";
import { recordType } from "../../protocol/records/search.ts";
import { artifactRef, parseReference } from "../../protocol/references.ts";
import { passageOf } from "../artifacts/storing.ts";
import { confinedByWork } from "../confinement.ts";
import type { Caller, World } from "../context.ts";
import { callerMay } from "../members/roles.ts";
import { noteServing } from "../reads/servings.ts";
import { noteServed } from "../reads/uses.ts";
import { catchUp } from "./following.ts";
import { findDocuments } from "./postings.ts";
import { type Known, READ_BY, recordAt, recordView } from "./records.ts";
import { readerTags, typeTag } from "./tags.ts";
import { textOfPassage } from "./texts.ts";

export function search(world: World, asker: Caller, input: Parsed<"records.search">) {
  const caller = confinedByWork(world, asker);
  const { query, types, ...paging } = input;
  catchUp(world);
  const wanted = (types ?? recordType.options).filter((type) => callerMay(caller, READ_BY[type]));
  const tags = [
    ...(wanted.length < recordType.options.length || types ? [wanted.map(typeTag)] : []),
    ...(caller.kind === "member" ? [readerTags(world, caller)] : []),
  ];
  const found = findDocuments(
    world,
    { parts: [{ text: query, weight: 1 }], tags, candidates: limits.searchResults },
    ({ record, ref }) => {
      const known = documentAt(world, caller, record, ref);
      return known && { item: { record, known }, text: known.text };
    },
  );
  const whole = found.filter((one) => one.hasAll);
  const byRecord = Map.groupBy(whole.length > 0 ? whole : found, (one) => one.item.record);
  const best = [...byRecord.values()].flatMap((passages) => passages.slice(0, 1));

  const page = pageOf("search", paging, {
    origin: -1,
    rows: (after: number, count) => [...best.entries()].slice(after + 1, after + 1 + count),
    position: ([index]) => index,
    view: ([, { item, snippet, hasAll }]) => ({
      ...recordView(world, item.known),
      snippet,
      partial: !hasAll,
    }),
  });
  for (const { known } of best.map((one) => one.item)) {
    if (!page.items.some(({ ref }) => ref === known.ref)) continue;
    if (known.glance) noteServed(world, caller, known.glance);
    if (known.type === "message") noteServing(world, caller, known.ref, "glance");
  }
  return page;
}

/** An artifact's document is one passage, which is named by its lines. */
function documentAt(
  world: World,
  caller: Caller,
  record: string,
  place: string,
): Known | undefined {
  const reference = parseReference(record);
  if (reference.kind !== "artifact") return recordAt(world, caller, record);
  const [version = 0, number = 0] = place.split("/").map(Number);
  const at = { path: reference.path, version };
  const known = recordAt(world, caller, artifactRef(at));
  const passage = known && passageOf(world, at, number);
  if (!known || !passage) return known;
  const lines = {
    first: passage.line,
    last: passage.line + passage.text.replace(/\n$/, "").split("\n").length - 1,
  };
  const text = textOfPassage(at.path, number, passage.text);
  return { ...known, ref: artifactRef({ ...at, lines }), text };
}
