/** Each pass as a diff against the one before. Nodes are matched by id, and keep their names. */

import { diffArrays } from "diff";
import { useMemo, useRef, useState } from "preact/hooks";
import type { Shown } from "../cards";
import { changedWords, Snippet, SourceListing } from "../code";
import {
  Button,
  ChecksSwitch,
  clamp,
  classes,
  count,
  duration,
  keys,
  NoGraph,
  ProgramChoice,
  Sentence,
  useReveal,
} from "../controls";
import { type Item, type Program, type Row, rowAt, rowText } from "../data";
import { Diagram } from "../diagram";
import { onSameLine, useKept, useProgram, useSession } from "../session";

const CONTEXT = 3;

interface Line {
  /** Equal for lines that a pass left alone. */
  key: string;
  text: string;
  depth: number;
  card: string;
  row?: Row;
  sign?: "+" | "-";
  /** The same node's text on the other side of the change. */
  other?: string;
}

function linesOf(program: Program, items: Item[], depth = 0): Line[] {
  return items.flatMap((item): Line[] => {
    if ("arms" in item) return item.arms.flatMap((arm) => linesOf(program, arm, depth + 1));
    const card = item.id;
    const rows = item.rows.map((position) => {
      const row = rowAt(program, position);
      const text = rowText(row);
      return { key: `${row.id} ${text}`, text, depth: depth + 1, card, row };
    });
    return item.title ? [{ key: card, text: `${item.title}:`, depth, card }, ...rows] : rows;
  });
}

function difference(before: Line[], after: Line[]): Line[] {
  const taken = { before: 0, after: 0 };
  const keysOf = (lines: Line[]) => lines.map((line) => line.key);
  const changes = diffArrays(keysOf(before), keysOf(after)).flatMap(
    ({ added, removed, count: length }) => {
      const lines = removed
        ? before.slice(taken.before, taken.before + length)
        : after.slice(taken.after, taken.after + length);
      taken.before += added ? 0 : length;
      taken.after += removed ? 0 : length;
      return lines.map(
        (line): Line => ({ ...line, sign: added ? "+" : removed ? "-" : undefined }),
      );
    },
  );
  const textsOf = (lines: Line[]) => new Map(lines.map(({ row, text }) => [row?.id, text]));
  const other = { "+": textsOf(before), "-": textsOf(after) };
  for (const line of changes)
    line.other = line.row && line.sign && other[line.sign].get(line.row.id);
  return changes;
}

export function PassesView() {
  const { overview } = useSession();
  const programs = [...overview.parsed, ...overview.compiled];
  const program = useProgram(programs);
  if (!program) return <NoGraph />;
  return <Passes key={programs.indexOf(program)} programs={programs} program={program} />;
}

function Passes({ programs, program }: { programs: Program[]; program: Program }) {
  const { showsChecks } = useSession();
  const { stages } = program;
  const diffs = useMemo(() => {
    const all = stages.map((stage) => linesOf(program, stage.items));
    return all.map((lines, k) => (k ? difference(all[k - 1], lines) : lines));
  }, [program]);
  const key = `passes ${program.title} ${program.place}`;
  const isShown = (line: Line) => showsChecks || line.row?.kind !== "check" || !!line.sign;
  const tally = (k: number, sign: string) => diffs[k].filter((line) => line.sign === sign).length;
  const changing = stages.map((_, k) => k).filter((k) => !k || tally(k, "+") || tally(k, "-"));
  const [position, setPosition] = useKept(`${key} stage`, changing[1] ?? 0);
  const [isUnfolded, setUnfolded] = useKept("passes unfolded", false);
  const [isDrawn, setDrawn] = useKept("passes drawn", false);
  const listed = isUnfolded ? stages.map((_, k) => k) : changing;
  const idle = stages.length - changing.length;
  const stage = stages[position];
  const lines = diffs[position].filter(isShown);
  const move = (by: number) => () =>
    setPosition(listed[clamp(listed.indexOf(position) + by, 0, listed.length - 1)]);
  const onKeyDown = keys({ ArrowLeft: move(-1), ArrowRight: move(1) });

  // A removed row is drawn where it was, in the card that now holds the line before it.
  const cards = new Map<string, Shown[]>();
  let card = "";
  for (const line of isDrawn ? lines : []) {
    card = line.sign === "-" && card ? card : line.card;
    if (!cards.has(card)) cards.set(card, []);
    if (line.row) cards.get(card)?.push({ ...line.row, sign: line.sign });
  }
  return (
    <>
      <div class="gm-bar">
        <ProgramChoice among={programs} program={program} />
        <ChecksSwitch />
        <span class="gm-spacer" />
        <span class="gm-group">
          <Button pressed={!isDrawn} onClick={() => setDrawn(false)}>
            Listing
          </Button>
          <Button pressed={isDrawn} onClick={() => setDrawn(true)}>
            Diagram
          </Button>
        </span>
      </div>
      <div class="gm-bar gm-stages" onKeyDown={onKeyDown}>
        {listed.map((k) => (
          <Button key={k} pressed={k === position} onClick={() => setPosition(k)}>
            {stages[k].name}
            {tally(k, "+") > 0 && <span class="gm-added">+{tally(k, "+")}</span>}
            {tally(k, "-") > 0 && <span class="gm-taken">−{tally(k, "-")}</span>}
          </Button>
        ))}
        {idle > 0 && (
          <button
            type="button"
            class="gm-link"
            aria-expanded={isUnfolded}
            onClick={() => setUnfolded(!isUnfolded)}
          >
            {isUnfolded ? `fold ${idle} unchanged` : `${idle} changed nothing`}
          </button>
        )}
      </div>
      <p class="gm-caption">
        <span>
          <Sentence text={stage.purpose} />
        </span>
        <span class="gm-spacer" />
        {position > 0 && <span class="gm-hint">{duration(stage.seconds)}</span>}
      </p>
      <div class="gm-split">
        <div class="gm-side">
          <SourceListing program={program} />
        </div>
        {isDrawn ? (
          <Diagram
            id={key}
            title={`${program.title} after ${stage.name}`}
            items={stage.items}
            contentOf={({ id }) => ({ rows: cards.get(id) ?? [] })}
            shape={[showsChecks]}
          />
        ) : (
          <Difference key={position} lines={lines} />
        )}
      </div>
    </>
  );
}

function Difference({ lines }: { lines: Line[] }) {
  const { selection, select } = useSession();
  const pane = useRef<HTMLDivElement>(null);
  const [isWhole, setWhole] = useState(!lines.some((line) => line.sign));
  useReveal(pane, [".gm-selected", ".gm-related"], [selection]);
  const hasNode = lines.some(({ row }) => row && row.id === selection.node);
  const stateOf = ({ row }: Line) =>
    row &&
    (hasNode
      ? row.id === selection.node && "gm-selected"
      : onSameLine(row.place, selection.place) && "gm-related");
  const isKept = lines.map(
    (line, k) =>
      isWhole ||
      stateOf(line) ||
      lines.slice(Math.max(0, k - CONTEXT), k + CONTEXT + 1).some((one) => one.sign),
  );
  const pick = (row?: Row) => row && select({ place: row.place, node: row.id });
  const move = (by: number) => () => {
    const rows = [
      ...new Map(lines.flatMap(({ row }) => (row ? [[row.id, row] as const] : []))).values(),
    ];
    pick(rows[clamp(rows.findIndex((row) => row.id === selection.node) + by, 0, rows.length - 1)]);
  };
  return (
    <div
      ref={pane}
      class="gm-listing gm-main"
      role="listbox"
      aria-label="Difference"
      tabIndex={0}
      onKeyDown={keys({ ArrowUp: move(-1), ArrowDown: move(1) })}
    >
      {lines.map((line, k) => {
        if (!isKept[k]) {
          if (k && !isKept[k - 1]) return null;
          const end = isKept.findIndex((kept, n) => n > k && kept);
          return (
            <button key={k} type="button" class="gm-divider" onClick={() => setWhole(true)}>
              ⋯ {count((end < 0 ? lines.length : end) - k, "unchanged line")}
            </button>
          );
        }
        return (
          <div
            key={k}
            class={classes("gm-line", !line.row && "gm-heading", stateOf(line))}
            data-sign={line.sign}
            onClick={() => pick(line.row)}
          >
            <span class="gm-gutter">{line.sign?.replace("-", "−")}</span>
            <span class="gm-guides" style={{ "--depth": Math.min(line.depth, 12) }} />
            <Snippet text={line.text} marks={changedWords(line.text, line.other)} />
            <span class="gm-types">{line.row?.type || (line.row?.text === "" && "parameter")}</span>
          </div>
        );
      })}
    </div>
  );
}
