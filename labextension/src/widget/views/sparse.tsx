/** What `%%sparsify` made of the cell: each line beside its rewriting, and each matrix's pattern. */

import { useRef, useState } from "preact/hooks";
import { Code, type Mark, tokenised } from "../code";
import {
  Button,
  clamp,
  classes,
  count,
  Empty,
  keys,
  Meter,
  Sentence,
  useReveal,
} from "../controls";
import type { Matrix, Sparse } from "../data";
import { linePlace, useKept, useSession } from "../session";

const EVENTS: Record<string, string> = {
  densification: "▲ made dense:",
  conversion: "⇄ converted",
  paths: "≠",
};

export function SparseView() {
  const { sparse } = useSession().overview;
  const [position, setPosition] = useKept("sparse source", 0);
  if (!sparse)
    return (
      <Empty>
        <Sentence text="This view is for `%%sparsify` cells." />
      </Empty>
    );
  return (
    <>
      <div class="gm-matrices">
        {sparse.variables.map((matrix) => (
          <MatrixCard key={matrix.name} matrix={matrix} />
        ))}
      </div>
      {sparse.sources.length > 1 && (
        <div class="gm-bar">
          <span class="gm-group">
            {sparse.sources.map(({ name }, k) => (
              <Button key={k} pressed={k === position} onClick={() => setPosition(k)}>
                {name}
                {k > 0 &&
                  sparse.events.some(
                    (one) => one.source === name && one.kind === "densification",
                  ) &&
                  " ▲"}
              </Button>
            ))}
          </span>
        </div>
      )}
      <SideBySide key={position} sparse={sparse} position={position} />
    </>
  );
}

function SideBySide({ sparse, position }: { sparse: Sparse; position: number }) {
  const { overview, selection, select } = useSession();
  const { name, original, rewritten, first_line: first, origins } = sparse.sources[position];
  const [before, after] = [original, rewritten].map((text) => text.trimEnd().split("\n"));
  const [left, right] = [before, after].map(tokenised);
  const marksOn = (line: number) =>
    overview.formats.flatMap(([at, ...mark]): Mark[] => (!position && at === line ? [mark] : []));
  // Only the cell's lines are known to the other views.
  const [own, setOwn] = useState(0);
  const selected = position ? own : selection.place?.[0] === 0 ? selection.place[1] : 0;
  const pick = (line: number) => (position ? setOwn(line) : select({ place: linePlace(0, line) }));
  const move = (by: number) => () => pick(clamp(selected + by, first, first + before.length - 1));
  const pane = useRef<HTMLDivElement>(null);
  useReveal(pane, [".gm-selected"], [selected]);
  return (
    <div
      ref={pane}
      class="gm-listing gm-pairs"
      role="listbox"
      aria-label="Dense and sparse code"
      tabIndex={0}
      onKeyDown={keys({ ArrowUp: move(-1), ArrowDown: move(1) })}
    >
      <div class="gm-divider">
        <span>as written</span>
        <span>as it ran</span>
      </div>
      {before.map((text, k) => {
        const line = first + k;
        const made = after.flatMap((_, n) => (origins[n] === line ? n : []));
        const isChanged = made.length !== 1 || after[made[0]] !== text;
        // A line of the cell also answers for what the helpers that it called did.
        const events = sparse.events.filter(
          (one) =>
            (one.source === name && one.line === line) || (!position && one.cell_line === line),
        );
        return (
          <div
            key={k}
            role="option"
            aria-selected={line === selected}
            class={classes(
              "gm-line",
              isChanged && "gm-changed",
              line === selected && "gm-selected",
            )}
            onClick={() => pick(line)}
          >
            <span class="gm-gutter">{line}</span>
            <Code tokens={left[k]} marks={marksOn(line)} />
            <span class="gm-gutter gm-arrow">{isChanged && "→"}</span>
            <span class="gm-made">
              {made.map((n) => (
                <Code key={n} tokens={right[n]} />
              ))}
            </span>
            {events.map((event) => (
              <span key={JSON.stringify(event)} class="gm-reason" data-event={event.kind}>
                <b>{EVENTS[event.kind]}</b> <Sentence text={event.text} />
                {event.bytes > 0 && `, ${size(event.bytes)}`}
                {event.count > 1 && `, ${count(event.count, "time")}`}
                {event.source !== name && (
                  <Sentence text={`, in \`${event.source}\` on line ${event.line}`} />
                )}
              </span>
            ))}
          </div>
        );
      })}
    </div>
  );
}

function size(bytes: number): string {
  const power = clamp(Math.floor(Math.log10(bytes) / 3), 0, 4);
  return `${+(bytes / 1000 ** power).toPrecision(3)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function MatrixCard({ matrix }: { matrix: Matrix }) {
  const { name, format, dtype, shape, stored, density, bytes, dense_bytes: ifDense } = matrix;
  const isDense = format === "dense";
  const pattern = matrix.pattern ?? [[+isDense]];
  const fullest = Math.max(...pattern.flat());
  const [width, height] = [pattern[0].length, pattern.length];
  return (
    <figure class="gm-matrix" data-format={format}>
      <svg viewBox={`0 0 ${width} ${height}`} role="img" aria-label={`The pattern of ${name}`}>
        <rect class="gm-plot" width={width} height={height} />
        {pattern.flatMap((row, y) =>
          row.map(
            (share, x) =>
              share > 0 && (
                <rect
                  key={`${x} ${y}`}
                  x={x}
                  y={y}
                  width={1}
                  height={1}
                  opacity={isDense ? 0.45 : 0.18 + 0.82 * Math.sqrt(share / fullest)}
                />
              ),
          ),
        )}
      </svg>
      <figcaption>
        <span>
          <b>{name}</b> <span class="gm-chip">{format}</span>
        </span>
        <span>{`${shape.map((extent) => extent.toLocaleString("en")).join(" × ")} ${dtype}`}</span>
        <span title={`${stored.toLocaleString("en")} entries`}>
          {`${+(100 * density).toPrecision(2)}% ${isDense ? "nonzero" : "stored"}`}
        </span>
        <span>{isDense ? size(bytes) : `${size(bytes)}; dense ${size(ifDense)}`}</span>
        <Meter share={bytes / (ifDense || 1)} />
      </figcaption>
    </figure>
  );
}
