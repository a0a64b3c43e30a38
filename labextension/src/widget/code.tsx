/** Python as coloured text, and the pane that shows the selection in the source. */

import { diffArrays } from "diff";
import type { ComponentChildren } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { clamp, classes, keys, useReveal } from "./controls";
import type { LineNote, Overview, Place, Program, Tier } from "./data";
import { linePlace, useSession, WHOLE_LINE } from "./session";

export type Token = [text: string, kind: string];

const KEYWORDS =
  "and as assert async await break class continue def del elif else except finally for from " +
  "global if import in is lambda nonlocal not or pass raise return try while with yield True " +
  "False None";
const TOKEN = new RegExp(
  [
    "(?<comment>#.*|^%%.*)",
    String.raw`(?<string>"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')`,
    String.raw`(?<keyword>(?:${KEYWORDS.replaceAll(" ", "|")})(?![\p{L}\d_]))`,
    String.raw`(?<quiet>_sparse\.(?:lazy\.)?)`, // what `%%sparsify` puts before each call
    String.raw`(?<number>\d[\d_.]*(?:e[-+]?\d+)?j?)`,
    String.raw`[\p{L}_][\p{L}\d_]*|[^]`,
  ].join("|"),
  "gu",
);

export function tokenised(lines: string[]): Token[][] {
  const result: Token[][] = [[]];
  for (const match of lines.join("\n").matchAll(TOKEN)) {
    const kind = Object.entries(match.groups ?? {}).find(([, text]) => text)?.[0] ?? "";
    match[0].split("\n").forEach((part, k) => {
      if (k) result.push([]);
      const line = result[result.length - 1];
      const last = line[line.length - 1];
      if (last?.[1] === kind) last[0] += part;
      else line.push([part, kind]);
    });
  }
  return result;
}

/** Characters of a line to mark, with an optional label to set beside them. */
export type Mark = [from: number, to: number, label?: string];

/** One line. Where it wraps, the rest hangs under its own indentation. */
export function Code({ tokens, marks = [] }: { tokens: Token[]; marks?: Mark[] }) {
  const slice = (start: number, stop: number) => {
    let at = 0;
    return tokens.map(([whole, kind], k) => {
      const text = whole.slice(Math.max(0, start - at), Math.max(0, stop - at));
      at += whole.length;
      return kind && text ? (
        <span key={k} class={`gm-${kind}`}>
          {text}
        </span>
      ) : (
        text
      );
    });
  };
  const indent = (tokens[0]?.[0].match(/^\s*/)?.[0] ?? "").replaceAll("\t", "    ").length;
  return (
    <span class="gm-code" style={{ "--indent": Math.min(indent, 24) }}>
      {marks.map(([from, to, label], k) => (
        <>
          {slice(marks[k - 1]?.[1] ?? 0, from)}
          <mark data-label={label}>{slice(from, to)}</mark>
        </>
      ))}
      {slice(marks.at(-1)?.[1] ?? 0, Infinity)}
    </span>
  );
}

/** The words of `text` that `other` lacks, unless the two have little in common. */
export function changedWords(text: string, other: string | undefined): Mark[] {
  if (other === undefined) return [];
  const words = (line: string) => line.match(/[\p{L}\d_]+|\s+|./gu) ?? [];
  const marks: Mark[] = [];
  let at = 0;
  for (const { added, removed, value } of diffArrays(words(other), words(text))) {
    if (removed) continue;
    const end = at + value.join("").length;
    if (added) marks.push([at, end]);
    at = end;
  }
  return marks.reduce((sum, [from, to]) => sum + to - from, 0) < 0.75 * at ? marks : [];
}

export const Snippet = ({ text, marks }: { text: string; marks?: Mark[] }) => (
  <Code tokens={tokenised([text])[0]} marks={marks} />
);

function marked(text: string, source: number, line: number, place: Place | null): Mark[] {
  if (!place || place[0] !== source || place[4] === WHOLE_LINE) return [];
  if (line < place[1] || line > place[3]) return [];
  // A whole loop or branch would drown everything; its first line stands for it.
  if (place[3] - place[1] > 1 && line > place[1]) return [];
  const bytes = new TextEncoder().encode(text);
  const characters = (count: number) => new TextDecoder().decode(bytes.slice(0, count)).length;
  const from = line === place[1] ? characters(place[2]) : Math.max(0, text.search(/\S/));
  const to = line === place[3] ? characters(place[4]) : text.length;
  return to > from ? [[from, to]] : [];
}

export const lineKey = (place: Place) => `${place[0]}:${place[1]}`;

export const TIERS: Record<Tier, [label: string, meaning: string]> = {
  native: ["native", "runs as machine code"],
  library: ["library", "calls NumPy or another installed package"],
  python: ["Python", "runs in Python"],
  slow: ["Python", "stays in Python, and may matter"],
  exit: ["exit", "is where native code handed over to Python"],
};

export function howItRuns(note: LineNote | undefined): string {
  return note?.tier ? `${TIERS[note.tier][1]}${note.isSure ? "" : " if it is reached"}` : "";
}

export function useNotes(overview: Overview) {
  return useMemo(() => {
    const notes = new Map(overview.lines.map((note) => [`${note.source}:${note.line}`, note]));
    return (source: number, line: number) => notes.get(`${source}:${line}`);
  }, [overview]);
}

interface ListingProps {
  /** What to scroll to while nothing is selected. */
  program?: Program;
  /** The number of a colour for some lines, by `lineKey`. */
  bands?: Map<string, number>;
  /** Drawn after the code of each line. */
  annotate?(note: LineNote | undefined): ComponentChildren;
}

export function SourceListing({ program, bands, annotate }: ListingProps) {
  const { overview, selection, select } = useSession();
  const { place } = selection;
  const pane = useRef<HTMLDivElement>(null);
  const noteAt = useNotes(overview);
  const tokens = useMemo(() => overview.sources.map((one) => tokenised(one.lines)), [overview]);
  const start = `[data-line="${program?.place?.slice(0, 2).join(":")}"]`;
  useReveal(pane, [".gm-selected", "[data-band]", start], [place, program, bands]);

  const move = (by: number) => () => {
    const all = overview.sources.flatMap((one, k) => one.lines.map((_, n) => [k, one.first + n]));
    const at = all.findIndex(([source, line]) => source === place?.[0] && line === place[1]);
    const [source, line] = all[clamp(at + by, 0, all.length - 1)];
    select({ place: linePlace(source, line) });
  };
  const onKeyDown = keys({
    ArrowUp: move(-1),
    ArrowDown: move(1),
    Escape: () => select({ place: null }),
  });
  return (
    <div
      ref={pane}
      class="gm-listing gm-source"
      role="listbox"
      aria-label="Source"
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      {overview.sources.map((source, index) => (
        <>
          {index > 0 && <div class="gm-divider">{source.title}, from another cell or file</div>}
          {source.lines.map((text, k) => {
            const line = source.first + k;
            const key = `${index}:${line}`;
            const note = noteAt(index, line);
            const isSelected = place?.[0] === index && place[1] === line;
            return (
              <div
                key={key}
                role="option"
                aria-selected={isSelected}
                data-line={key}
                data-tier={note?.tier}
                data-unsure={note?.isSure === false || undefined}
                title={howItRuns(note) || undefined}
                data-band={bands?.get(key)}
                class={classes("gm-line", isSelected && "gm-selected")}
                onClick={() => select({ place: linePlace(index, line) })}
              >
                <span class="gm-gutter">{line}</span>
                <Code tokens={tokens[index][k]} marks={marked(text, index, line, place)} />
                {annotate?.(note)}
              </div>
            );
          })}
        </>
      ))}
    </div>
  );
}
