/** Every option's name. As a record, so that the compiler finds one that is left out. */
export type OptionNames<Options> = Record<keyof Options, true>;

/** The first option that is not known, which would otherwise be ignored without a word. */
export function unknownOption(given: object, known: object) {
  const field = Object.keys(given).find((name) => !Object.hasOwn(known, name));
  if (field === undefined) return undefined;
  return { field, message: `is not an option; the options are ${Object.keys(known).join(", ")}` };
}
