import type { Sql } from "../../kernel/sql.ts";
import type { Step } from "../../kernel/step.ts";
import {
  allOf,
  anyOf,
  discountFor,
  quoted,
  termForLength,
  tiersOf,
  type WeighedTerm,
  weigh,
} from "./ranking.ts";
import { snippetOf } from "./snippets.ts";
import {
  type Lexicon,
  type Occurrence,
  occurrencesIn,
  termForTag,
  termsOf,
  type Word,
  wordsIn,
} from "./terms.ts";

/** Each costs a few rows to weigh. A longer query keeps the first terms of its heaviest parts. */
const QUERY_TERMS = 300;
/**
 * An intersection steps through postings that no count of rows shows. Once the shortest lists of
 * a query's intersections add up to this, it looks only for single terms.
 */
const INTERSECTED_POSTINGS = 500_000;
/** BM25's k1. It is low, so that having more of the terms matters more than repeating one. */
const REPEAT_SATURATION = 0.5;
/** Makes up for the discount on a long text, when it has all that was asked for. */
const HAS_ALL_FACTOR = 2;

/** One statement's terms, which must stay well within the 2 MB of a bound value. */
const BATCH_CHARS = 200_000;

export interface Document {
  ref: string;
  text: string;
  tags: string[];
}

export interface Query {
  parts: { text: string; weight: number }[];
  /** A document must have one tag from each list. */
  tags: string[][];
  /** The most documents to load. */
  candidates: number;
}

export interface Found<Item> {
  item: Item;
  /** Comparable only within one query. */
  score: number;
  /** The terms of the query that it has. */
  terms: WeighedTerm[];
  hasAll: boolean;
  snippet: string;
}

type Address = { record: string; ref: string };

/** Replaces all the documents of a record. */
export function putDocuments(step: Pick<Step, "sql">, record: string, documents: Document[]) {
  putRecords(step, [[record, documents]]);
}

/** The postings go in last and together, as the index writes a new segment for each statement. */
export function putRecords({ sql }: Pick<Step, "sql">, records: Iterable<[string, Document[]]>) {
  const lexicon: Lexicon = new Map();
  let batch: Batch = { records: [], added: [], chars: 0 };
  for (const [record, documents] of records) {
    batch.records.push(record);
    for (const document of documents) {
      const terms = termsFor(document, lexicon);
      if (terms === undefined) continue;
      batch.added.push([record, document.ref, terms]);
      batch.chars += terms.length;
      if (batch.chars < BATCH_CHARS) continue;
      write(sql, batch);
      batch = { records: [], added: [], chars: 0 };
    }
  }
  write(sql, batch);
}

interface Batch {
  /** Those whose old documents are to go. */
  records: string[];
  added: [record: string, ref: string, terms: string][];
  chars: number;
}

function write(sql: Sql, { records, added }: Batch): void {
  const old = sql.all<{ id: number }>(
    "DELETE FROM documents WHERE record IN (SELECT value FROM json_each(?)) RETURNING id",
    JSON.stringify(records),
  );
  const { last } = sql.one<{ last: number }>("SELECT coalesce(max(id), 0) AS last FROM documents");
  sql.run(
    `INSERT INTO documents (id, record, ref)
     SELECT ? + 1 + key, value ->> 0, value ->> 1 FROM json_each(?)`,
    ...[last, JSON.stringify(added.map(([record, ref]) => [record, ref]))],
  );
  if (old.length > 0) {
    const query = "DELETE FROM postings WHERE rowid IN (SELECT value FROM json_each(?))";
    sql.run(query, JSON.stringify(old.map(({ id }) => id)));
  }
  sql.run(
    `INSERT INTO postings (rowid, terms)
     SELECT CAST(? AS INTEGER) + 1 + key, value FROM json_each(?)`,
    ...[last, JSON.stringify(added.map(([, , terms]) => terms))],
  );
}

/** Gives postings to the documents that a record already has. */
export function postDocuments({ sql }: Pick<Step, "sql">, record: string, documents: Document[]) {
  const lexicon: Lexicon = new Map();
  const query = `INSERT INTO postings (rowid, terms)
                 SELECT id, ? FROM documents WHERE record = ? AND ref = ?`;
  for (const document of documents)
    sql.run(query, termsFor(document, lexicon) ?? "", record, document.ref);
}

function termsFor({ text, tags }: Document, lexicon: Lexicon): string | undefined {
  const terms = occurrencesIn(text, lexicon).map(({ term }) => term);
  if (terms.length === 0) return undefined;
  return [...new Set(terms), termForLength(terms.length), ...tags.map(termForTag)].join(" ");
}

/** Best first, and newest first among equals. `load` gives a document's text, or drops it. */
export function findDocuments<Item>(
  { sql }: Pick<Step, "sql">,
  query: Query,
  load: (found: Address) => { item: Item; text: string } | undefined,
): Found<Item>[] {
  if (query.tags.some((tags) => tags.length === 0)) return [];
  const { words, weights } = readQuery(query);
  const terms = weigh(sql, weights);
  if (terms.length === 0) return [];
  const worth = new Map(terms.map(({ term, weight }) => [term, weight]));

  const lexicon: Lexicon = new Map();
  const found = gather(sql, terms, query).flatMap((id) => {
    const loaded = load(sql.one<Address>("SELECT record, ref FROM documents WHERE id = ?", id));
    if (!loaded) return [];
    const occurrences = occurrencesIn(loaded.text, lexicon);
    const hits = occurrences.filter(({ term }) => worth.has(term));
    if (hits.length === 0) return [];
    const hasAll = hasEvery(words, hits);
    const factor = discountFor(occurrences.length) * (hasAll ? HAS_ALL_FACTOR : 1);
    const snippet = snippetOf(loaded.text, hits, worth);
    const held = new Set(hits.map(({ term }) => term));
    const shared = terms.filter(({ term }) => held.has(term));
    return {
      item: loaded.item,
      score: factor * scoreOf(hits, worth),
      terms: shared,
      hasAll,
      snippet,
    };
  });
  return found.sort((a, b) => b.score - a.score);
}

/** A term has the weight of the heaviest part that it is in. */
function readQuery({ parts }: Query): { words: Word[]; weights: Map<string, number> } {
  const words: Word[] = [];
  const weights = new Map<string, number>();
  const counted = parts.filter(({ weight }) => weight > 0);
  for (const { text, weight } of counted.sort((a, b) => b.weight - a.weight)) {
    for (const word of wordsIn(text)) {
      words.push(word);
      for (const term of termsOf(word)) {
        if (weights.size < QUERY_TERMS && !weights.has(term)) weights.set(term, weight);
      }
    }
  }
  return { words, weights };
}

/** The ids of the documents in the best tiers, newest first. */
function gather(sql: Sql, terms: WeighedTerm[], { tags, candidates }: Query): number[] {
  const filters = tags.map((list) => anyOf(list.map(termForTag).map(quoted)));
  const ids = new Set<number>();
  const held = new Map<string, boolean>();
  let intersected = 0;
  for (const tier of tiersOf(sql, terms)) {
    if (ids.size >= candidates) break;
    if (tier.size > 1 && intersected >= INTERSECTED_POSTINGS) continue;
    if (held.get(tier.expression) === false) continue;
    intersected += tier.postings;
    // Most heavy tiers are empty, which is far cheaper to learn without the long lists of tags.
    if (!held.has(tier.expression)) held.set(tier.expression, hasMatch(sql, tier.expression));
    if (!held.get(tier.expression)) continue;
    const rows = sql.all<{ id: number }>(
      "SELECT rowid AS id FROM postings WHERE postings MATCH ? ORDER BY rowid DESC LIMIT ?",
      allOf([tier.expression, ...(tier.length ? [quoted(tier.length)] : []), ...filters]),
      candidates,
    );
    for (const { id } of rows) if (ids.size < candidates) ids.add(id);
  }
  return [...ids].sort((a, b) => b - a);
}

function hasMatch(sql: Sql, expression: string): boolean {
  return !!sql.first("SELECT 1 FROM postings WHERE postings MATCH ? LIMIT 1", expression);
}

function scoreOf(hits: Occurrence[], worth: Map<string, number>): number {
  const repeats = Map.groupBy(hits, ({ term }) => term);
  let score = 0;
  // Summed in the query's order, so that equal documents tie to the last bit.
  for (const [term, weight] of worth) {
    const count = repeats.get(term)?.length ?? 0;
    score += (weight * count * (1 + REPEAT_SATURATION)) / (count + REPEAT_SATURATION);
  }
  return score;
}

/** A path or an identifier is there if it is whole, or if all its parts are. */
function hasEvery(words: Word[], hits: Occurrence[]): boolean {
  const present = new Set(hits.map(({ term }) => term));
  const has = (term: string) => present.has(term);
  return words.every(({ whole, parts }) => has(whole) || (parts.length > 0 && parts.every(has)));
}
