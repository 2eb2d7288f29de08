import { lexer, type MarkedToken, type Token } from "marked";
import { type ComponentChildren, h } from "preact";
import { Verbatim } from "./basics.tsx";
import { Reference } from "./reference.tsx";

/** Markdown as elements, made from its tokens and never from a string. HTML in it stays text, and no image is fetched. */
export function Markdown({ text }: { text: string }) {
  try {
    return <div class="markdown">{nodesOf(lexer(text))}</div>;
  } catch {
    // Nesting can be too deep to walk.
    return <Verbatim value={text} />;
  }
}

const nodesOf = (tokens: Token[] = []) => tokens.map((token) => nodeOf(token as MarkedToken));

function nodeOf(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "heading":
      return h(`h${Math.min(token.depth + 2, 6)}`, {}, nodesOf(token.tokens));
    case "paragraph":
      return <p>{nodesOf(token.tokens)}</p>;
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, {}, nodesOf(token.tokens));
    case "br":
    case "hr":
      return h(token.type, {});
    case "code":
      return <Verbatim value={token.text} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return <Reference to={token.href}>{nodesOf(token.tokens)}</Reference>;
    case "image":
      return <Reference to={token.href}>{`[image: ${token.text}]`}</Reference>;
    case "list":
      return h(
        token.ordered ? "ol" : "ul",
        { start: token.start || undefined },
        nodesOf(token.items),
      );
    case "list_item":
      return <li>{nodesOf(token.tokens)}</li>;
    case "table": {
      const row = (cells: typeof token.header, tag: "th" | "td") =>
        h(
          "tr",
          {},
          cells.map((cell) => h(tag, {}, nodesOf(cell.tokens))),
        );
      return (
        <table>
          <thead>{row(token.header, "th")}</thead>
          <tbody>{token.rows.map((cells) => row(cells, "td"))}</tbody>
        </table>
      );
    }
    case "text":
      return token.tokens ? nodesOf(token.tokens) : token.text;
    case "escape":
      return token.text;
    case "space":
    case "def":
      return null;
    default:
      return token.raw;
  }
}
