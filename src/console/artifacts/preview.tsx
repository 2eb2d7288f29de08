import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Artifact, Client } from "../../client/index.ts";
import { bytes, number } from "../format.ts";
import { Empty } from "../parts/basics.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Loaded } from "../parts/page.tsx";
import { useChoices, useQuery } from "../query.ts";
import { useWorld } from "../world.ts";

export const TEXT_BYTES = 4 * 1024 ** 2;
const IMAGE_BYTES = 20 * 1024 ** 2;
const MARKDOWN_BYTES = 100 * 1024;
const LINES_SHOWN = 2000;
const LINES_BEFORE = 100;
export const LINE_CHARS = 5000;

/** SVG is not among them, as it can hold a script. It shows as text. */
const IMAGE = /^image\/(png|jpeg|gif|webp|avif)\b/;

export const unchanging = { on: () => false };

export const isMarkdown = ({ contentType, path, size }: Artifact) =>
  size <= MARKDOWN_BYTES && (contentType.startsWith("text/markdown") || /\.md$/i.test(path));

/** The start of a version, unless its bytes are not text. */
export async function textOf(
  client: Client,
  { path, version, size }: Artifact,
): Promise<string | null> {
  const range = size > TEXT_BYTES ? { start: 0, end: TEXT_BYTES - 1 } : undefined;
  const text = await client.artifacts.text({ path, version, range });
  return text.includes("\0") ? null : text;
}

const NO_PREVIEW = <Empty title="This file has no preview. Download it to see it." />;

export function Preview({ file, isRendered }: { file: Artifact; isRendered: boolean }) {
  if (!IMAGE.test(file.contentType)) return <Text file={file} isRendered={isRendered} />;
  return file.size > IMAGE_BYTES ? NO_PREVIEW : <Picture file={file} />;
}

function Picture({ file: { path, version, ref, contentType } }: { file: Artifact }) {
  const { client } = useWorld();
  const image = useQuery(
    async () => (await client.artifacts.get({ path, version })).blob(),
    [ref],
    unchanging,
  );
  const blob = image.data;
  const url = useMemo(
    () => blob && URL.createObjectURL(blob.slice(0, blob.size, contentType)),
    [blob, contentType],
  );
  useEffect(() => () => URL.revokeObjectURL(url ?? ""), [url]);
  const [broken, setBroken] = useState<string>();
  if (broken === ref) return NO_PREVIEW;
  return (
    <Loaded query={image}>
      {() => <img class="picture" src={url} alt={path} onError={() => setBroken(ref)} />}
    </Loaded>
  );
}

function Text({ file, isRendered }: { file: Artifact; isRendered: boolean }) {
  const { client } = useWorld();
  const query = useQuery(() => textOf(client, file), [file.ref], unchanging);
  return (
    <Loaded query={query}>
      {(text) => {
        if (text === null) return NO_PREVIEW;
        if (text === "") return <Empty title="The file is empty." />;
        return isRendered ? (
          <Markdown text={text} />
        ) : (
          <Lines text={text} isCut={file.size > TEXT_BYTES} />
        );
      }}
    </Loaded>
  );
}

/** Numbered lines, with those that the address names marked and brought into view. */
function Lines({ text, isCut }: { text: string; isCut: boolean }) {
  const { given, href } = useChoices();
  const lines = useMemo(() => text.replace(/\r?\n$/, "").split(/\r?\n/), [text]);
  const [first = 0, last = first] = (given.lines ?? "").split("-").map((one) => Number(one) || 0);
  const start =
    lines.length > LINES_SHOWN ? Math.max(Math.min(first, lines.length) - LINES_BEFORE, 0) : 0;
  const end = Math.min(start + LINES_SHOWN, lines.length);
  const box = useRef<HTMLElement>(null);
  useEffect(() => {
    if (first > 0) box.current?.querySelector(".marked")?.scrollIntoView({ block: "center" });
  }, [first]);
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <section ref={box} class="lines" aria-label="The file's lines" tabIndex={0}>
        {lines.slice(start, end).map((line, index) => {
          const at = start + index + 1;
          return (
            <div key={at} data-line={at} class={at >= first && at <= last ? "marked" : undefined}>
              {line.length > LINE_CHARS ? `${line.slice(0, LINE_CHARS)}…` : line}
            </div>
          );
        })}
      </section>
      {(end - start < lines.length || isCut) && (
        <p class="muted">
          Lines {number(start + 1)} to {number(end)} of {number(lines.length)}
          {isCut && `, in its first ${bytes(TEXT_BYTES)}`}.{" "}
          {end < lines.length && <a href={href({ lines: end + 1 })}>Go on</a>}
        </p>
      )}
    </>
  );
}
