import { isLossy, lossyFault } from "./scalars.ts";

export interface Json {
  value: unknown;
  /** Set if reading changed a number, such as a 64-bit id. */
  fault: string | undefined;
}

/** Undefined if the text is not JSON. */
export function parseJson(text: string): Json | undefined {
  let fault: string | undefined;
  const check = (_: string, value: unknown, { source = "" }: { source?: string } = {}) => {
    if (isLossy(value, source)) fault ??= lossyFault(source);
    return value;
  };
  try {
    const value: unknown = JSON.parse(text, check);
    return { value, fault };
  } catch {
    return undefined;
  }
}
