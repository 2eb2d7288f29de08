import { countTokens } from "gpt-tokenizer/encoding/cl100k_base";
import { answersTo, named } from "./model.ts";

/** G11, by the library's own count. */
export function checkBriefs({ calls }, fail) {
  for (const { call, output } of answersTo([...calls("brief.get"), ...calls("claims.create")])) {
    const { tokens } = call.input.brief ?? call.input;
    const { text = "" } = output.brief ?? output;
    if (countTokens(text) > tokens)
      fail(
        "G11",
        "a brief fits its budget",
        `${named(call)} has ${countTokens(text)} tokens for ${tokens}`,
      );
  }
}
