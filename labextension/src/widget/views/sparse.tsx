/** What `%%sparsify` made of the cell: each line beside its rewriting, and each matrix's pattern. */

import { useRef, useState } from "preact/hooks";
import { Code, tokenised } from "../code";
import { Choice, clamp, classes, count, Empty, keys, Sentence, useReveal } from "../controls";
import type { Matrix, Sparse } from "../data";
import { linePlace, useSession } from "../session";

export function SparseView() {
  const { sparse } = useSession().overview;
  const [position, setPosition] = useState(0);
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
          <Choice
            label="Code"
            options={sparse.sources.map((one) => one.name)}
            chosen={position}
            onChoose={setPosition}
          />
        </div>
      )}
      <SideBySide key={position} sparse={sparse} position={position} />
    </>
  );
}

function SideBySide({ sparse, position }: { sparse: Sparse; position: number }) {
  const { selection, select } = useSession();
  const { name, original, rewritten, first_line: first, origins } = sparse.sources[position];
  const [before, after] = [original, rewritten].map((text) => text.trimEnd().split("\n"));
  const [left, right] = [before, after].map(tokenised);
  const formats = new Map(position ? [] : sparse.variables.map((one) => [one.name, one.format]));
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
        const events = sparse.events.filter((one) => one.source === name && one.line === line);
        const names = [
          ...new Set(text.split("#")[0].match(/(?<![.\p{L}\d_])[\p{L}_][\p{L}\d_]*/gu)),
        ].filter((one) => formats.has(one));
        return (
          <div
            key={k}
            role="option"
            aria-selected={line === selected}
            class={classes("gm-line", line === selected && "gm-selected")}
            onClick={() => pick(line)}
          >
            <span class="gm-gutter">{line}</span>
            <span class="gm-half">
              <Code tokens={left[k]} />
              {names.map((one) => (
                <span
                  key={one}
                  class="gm-chip gm-format"
                  data-format={formats.get(one)}
                >{`${one}: ${formats.get(one)}`}</span>
              ))}
            </span>
            <span class="gm-gutter">{isChanged && "→"}</span>
            <span class={classes("gm-half gm-made", isChanged && "gm-changed")}>
              {made.map((n) => (
                <Code key={n} tokens={right[n]} />
              ))}
            </span>
            {events.map((event) => (
              <span key={event.text} class="gm-reason" data-event={event.kind}>
                <b>{event.kind === "densification" ? "▲ dense" : event.kind}</b>{" "}
                <Sentence text={event.text} />
                {event.bytes > 0 && `, ${size(event.bytes)}`}
                {event.count > 1 && `, ${count(event.count, "time")}`}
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
  const { name, format, dtype, shape, stored, density, bytes, pattern } = matrix;
  const fullest = Math.max(...(pattern ?? []).flat());
  return (
    <figure class="gm-matrix">
      {pattern?.length ? (
        <svg
          viewBox={`0 0 ${pattern[0].length} ${pattern.length}`}
          role="img"
          aria-label={`The pattern of ${name}`}
        >
          <rect class="gm-plot" width={pattern[0].length} height={pattern.length} />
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
                    opacity={0.3 + 0.7 * (share / fullest)}
                  />
                ),
            ),
          )}
        </svg>
      ) : null}
      <figcaption>
        <span>
          <b>{name}</b>{" "}
          <span class="gm-chip gm-format" data-format={format}>
            {format}
          </span>
        </span>
        <span>{`${shape.map((extent) => extent.toLocaleString("en")).join(" × ")} ${dtype}`}</span>
        <span>{`${stored.toLocaleString("en")} stored, ${+(100 * density).toPrecision(2)}%`}</span>
        <span>
          {format === "dense" ? size(bytes) : `${size(bytes)}; dense ${size(matrix.dense_bytes)}`}
        </span>
      </figcaption>
    </figure>
  );
}
