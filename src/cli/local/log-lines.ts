import { z } from "zod";

const serviceLine = z.looseObject({
  time: z.string(),
  level: z.string(),
  event: z.string(),
  stack: z.array(z.string()).default([]),
});

/** One of the service's lines of JSON, for a person to read. What workerd itself says is left as it is. */
export function readable(text: string): string {
  const line = serviceLine.safeParse(jsonIn(text)).data;
  if (!line) return text;
  const { time, level, event, stack, ...facts } = line;
  const pairs = Object.entries(facts).map(
    ([name, value]) => `${name}=${/\s/.test(String(value)) ? JSON.stringify(value) : value}`,
  );
  const frames = stack.map((frame) => `\n    at ${frame}`);
  return [time, level, event, ...pairs].join(" ") + frames.join("");
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
