import type { ComponentChildren } from "preact";
import { Empty } from "./basics.tsx";

interface Props<Row> {
  rows: Row[];
  keyOf(row: Row): string | number;
  /** By heading. The first is the row's name, and one headed `Actions` holds its buttons. */
  columns: Record<string, (row: Row) => ComponentChildren>;
  empty: string;
  isCurrent?(row: Row): boolean;
}

/** On a phone each row becomes a card, whose cells carry their headings. */
export function Table<Row>({ rows, keyOf, columns, empty, isCurrent }: Props<Row>) {
  if (rows.length === 0) return <Empty title={empty} />;
  const entries = Object.entries(columns);
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {entries.map(([heading]) => (
              <th key={heading} scope="col">
                <span class={heading === "Actions" ? "unseen" : undefined}>{heading}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)} class={isCurrent?.(row) ? "current" : undefined}>
              {entries.map(([heading, cell]) => (
                <Cell key={heading} heading={heading} content={cell(row)} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Cell({ heading, content }: { heading: string; content: ComponentChildren }) {
  return (
    <td data-label={heading} class={content === "–" ? "blank" : undefined}>
      <div>{content}</div>
    </td>
  );
}
