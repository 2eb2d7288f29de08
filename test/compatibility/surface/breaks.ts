import { LOWER_BOUNDS, UPPER_BOUNDS } from "./shapes.ts";

/** Each way in which a program that was written for `released` could fail against `today`. */
export function breaks(released, today) {
  const found = [];
  for (const [list, names] of Object.entries(released.names)) {
    const lost = names.filter((name) => !today.names[list]?.includes(name));
    found.push(...lost.map((name) => `${list}: ${name} is gone.`));
  }
  for (const side of ["inputs", "outputs"]) {
    const comparison = new Comparison(released.records, today.records, side === "inputs");
    for (const [place, was] of Object.entries(released[side])) {
      const now = today[side][place];
      found.push(...(now ? comparison.shapes(was, now, place) : [`${place} is gone.`]));
    }
  }
  return found;
}

const ANYTHING = [{}];

const typeOf = (form) => form.type ?? "anything";

const holds = (wide, narrow) =>
  !wide.type || wide.type === narrow.type || (wide.type === "number" && narrow.type === "integer");

const fewest = (lists) => lists.toSorted((one, other) => one.length - other.length)[0];

const fieldsOf = (record = {}) =>
  new Map(
    Object.entries(record).map(([name, shape]) => [
      name.replace(/\?$/, ""),
      { shape, isRequired: !name.endsWith("?") },
    ]),
  );

/** An input must still take all that it took. An output must give all that it gave, in no new form. */
class Comparison {
  #open = new Set();

  constructor(releasedRecords, todaysRecords, isInput) {
    Object.assign(this, { releasedRecords, todaysRecords, isInput });
  }

  shapes(was, now, place) {
    if (this.isInput) {
      return was.flatMap((old) => {
        const tries = now
          .filter((form) => holds(form, old))
          .map((form) => this.#forms(old, form, place));
        return fewest(tries) ?? [`${place} no longer takes ${typeOf(old)}.`];
      });
    }
    const loosened = now.flatMap((form) => {
      const tries = was
        .filter((old) => holds(old, form))
        .map((old) => this.#forms(old, form, place));
      return fewest(tries) ?? [`${place} may now be ${typeOf(form)}.`];
    });
    const isNeverGiven = now.every((form) => form.type === "null") && was.length > now.length;
    return isNeverGiven ? [`${place} is no longer given.`] : loosened;
  }

  #forms(old, form, place) {
    const within = (part, name) =>
      old[part] || form[part]
        ? this.shapes(old[part] ?? ANYTHING, form[part] ?? ANYTHING, place + name)
        : [];
    // Answers are always open to new fields.
    const hasValues = this.isInput || !old.record;
    return [
      ...this.#terms(old, form).map((change) => `${place} ${change}.`),
      ...within("items", "[]"),
      ...(this.isInput ? within("keys", " as a key") : []),
      ...(hasValues ? within("values", ".*") : []),
      ...(form.type ? this.#fields(old, form, place) : []),
    ];
  }

  #terms(old, form) {
    const changes = [];
    // An answer may gain values, but one that goes has been renamed, for all that a caller knows.
    for (const value of (form.enum && old.enum) ?? [])
      if (!form.enum.includes(value)) changes.push(`has lost the value ${value}`);
    const differs = (term) => JSON.stringify(old[term]) !== JSON.stringify(form[term]);
    if (!this.isInput) {
      if (old.format && differs("format")) changes.push(`is no longer a ${old.format}`);
      return changes;
    }
    if (form.enum && !old.enum) changes.push(`now takes only ${form.enum}`);
    const narrowed = [
      ...UPPER_BOUNDS.filter((bound) => form[bound] < (old[bound] ?? Infinity)),
      ...LOWER_BOUNDS.filter((bound) => form[bound] > (old[bound] ?? -Infinity)),
      // Nothing can tell whether another pattern takes more or less.
      ...["format", "pattern"].filter((term) => form[term] && differs(term)),
      ...("default" in old && differs("default") ? ["default"] : []),
    ];
    return [
      ...changes,
      ...narrowed.map((term) => `now has the ${term} ${JSON.stringify(form[term])}`),
    ];
  }

  #fields(old, form, place) {
    if (!old.record && !form.record) return [];
    const pair = `${old.record} ${form.record}`;
    if (this.#open.has(pair)) return [];
    this.#open.add(pair);
    const was = fieldsOf(this.releasedRecords[old.record]);
    const now = fieldsOf(this.todaysRecords[form.record]);
    const found = [];
    for (const [name, before] of was) {
      const after = now.get(name);
      if (!after) found.push(`${place}.${name} is gone.`);
      else found.push(...this.shapes(before.shape, after.shape, `${place}.${name}`));
      if (!this.isInput && before.isRequired && after?.isRequired === false)
        found.push(`${place}.${name} may now be left out.`);
    }
    for (const [name, { isRequired }] of this.isInput ? now : [])
      if (isRequired && !was.get(name)?.isRequired) found.push(`${place}.${name} is now required.`);
    this.#open.delete(pair);
    return found;
  }
}
