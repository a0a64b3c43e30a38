/** One card as SVG: a title, a row for each node, and the data edges between its rows. */

import { classes } from "./controls";
import { type Card, type Kind, type Row, rowText } from "./data";
import { type Placed, type Point, pathThrough, type Size } from "./layout";

/** A row as it is drawn. `room` is the longest text that it will have, where that can change. */
export interface Shown extends Row {
  sign?: "+" | "-";
  state?: string;
  room?: string;
}

export interface Content {
  rows: Shown[];
  tag?: string;
  state?: string;
}

export const FONT_SIZE = 12;
const [TITLE, ROW, LANE, MAX_LANES, MAX_CHARACTERS, TYPE_SCALE] = [22, 18, 5, 6, 52, 0.875];

export const SYMBOLS: Record<Kind, [symbol: string, meaning: string]> = {
  phi: ["M0 -4.2L4.2 0 0 4.2-4.2 0Z", "phi or parameter"],
  value: ["M-2.8 0a2.8 2.8 0 1 0 5.6 0a2.8 2.8 0 1 0-5.6 0", "value"],
  array: ["M-3.4-3.4h6.8v6.8h-6.8Z", "new array"],
  call: ["M-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0", "call"],
  store: ["M-4-3.2h8L0 4Z", "store"],
  flow: ["M-3-4L4 0-3 4Z", "control"],
  check: ["M-3.5 0l2.5 3 4.5-6", "check"],
  python: ["M-3-3L3 3M3-3L-3 3", "left to Python"],
};

function shortened(text: string): string {
  return text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS - 1)}…` : text;
}

interface Wire {
  from: number;
  users: number[];
  /** Zero runs straight down to the next row. */
  lane: number;
}

function wiresOf(rows: Shown[]): Wire[] {
  const position = new Map<number, number>();
  const users = new Map<number, number[]>();
  rows.forEach((row, k) => {
    if (row.sign === "-") return;
    for (const input of row.kind === "phi" ? [] : row.inputs)
      users.get(position.get(input) ?? -1)?.push(k);
    position.set(row.id, k);
    users.set(k, []);
  });
  const busyUntil: number[] = [];
  const wires: Wire[] = [];
  for (const [from, all] of users) {
    if (all.includes(from + 1)) wires.push({ from, users: [from + 1], lane: 0 });
    const far = all.filter((user) => user > from + 1);
    if (!far.length) continue;
    const free = busyUntil.findIndex((until) => until <= from);
    const lane = free < 0 ? busyUntil.length : free;
    if (lane >= MAX_LANES) continue; // selecting the node still shows its users
    busyUntil[lane] = far[far.length - 1];
    wires.push({ from, users: far, lane: lane + 1 });
  }
  return wires;
}

const gutterOf = (wires: Wire[]) => 13 + LANE * Math.max(0, ...wires.map((wire) => wire.lane));
const hasSigns = (rows: Shown[]) => rows.some((row) => row.sign);
const lineOf = (card: Card) => (card.place ? `line ${card.place[1]}` : "");

export function cardSize(card: Card, content: Content, widthOf: (text: string) => number): Size {
  const { rows } = content;
  const margins = gutterOf(wiresOf(rows)) + 20 + (hasSigns(rows) ? 10 : 0);
  const widths = rows.map((row) => {
    const type = row.type ? widthOf(row.type) * TYPE_SCALE + 14 : 0;
    return margins + widthOf(shortened(row.room ?? rowText(row))) + type;
  });
  const title =
    widthOf(card.title) + widthOf(content.tag === undefined ? lineOf(card) : "mature") + 26;
  const height = (card.title ? TITLE : 0) + rows.length * ROW + (rows.length ? 6 : 0);
  return { width: 2 * Math.ceil(Math.max(title, ...widths) / 2), height: Math.max(height, 10) };
}

interface Props {
  placed: Placed<Card>;
  content: Content;
  stateOf(row: Shown): string;
  onPick(row: Shown): void;
}

export function CardShape({ placed, content, stateOf, onPick }: Props) {
  const { what: card, x, y, width, height } = placed;
  const { rows } = content;
  const wires = wiresOf(rows);
  const gutter = gutterOf(wires);
  const middleOf = (k: number) => (card.title ? TITLE : 0) + 3 + ROW * (k + 0.5);
  const start = gutter + 10 + (hasSigns(rows) ? 10 : 0);
  const route = ({ from, lane }: Wire, user: number): Point[] => {
    const side = lane ? gutter - 3 - LANE * lane : gutter;
    return [from, from, user, user].map((k, n) => [n % 3 ? side : gutter, middleOf(k)]);
  };
  return (
    <g
      class={classes("gm-card", content.state)}
      data-card={card.id}
      transform={`translate(${x} ${y})`}
    >
      <rect class="gm-card-box" width={width} height={height} rx={6} />
      {card.title && (
        <>
          {rows.length > 0 && <path class="gm-card-rule" d={`M0 ${TITLE}H${width}`} />}
          <text class="gm-card-title" x={9} y={15}>
            {card.title}
          </text>
          <text class="gm-card-tag" x={width - 8} y={15}>
            {content.tag ?? lineOf(card)}
          </text>
        </>
      )}
      <path
        class="gm-wire"
        d={wires
          .flatMap((wire) => wire.users.map((user) => pathThrough(route(wire, user), 4)))
          .join("")}
      />
      {rows.map((row, k) => {
        const text = shortened(rowText(row));
        const name = text.slice(0, row.name.length);
        return (
          <g
            key={k}
            class={classes("gm-node", row.state, stateOf(row))}
            data-kind={row.kind}
            data-sign={row.sign}
            transform={`translate(0 ${middleOf(k)})`}
            onClick={() => onPick(row)}
          >
            <title>{`${rowText(row)}${row.type && `\n${row.type}`}`}</title>
            <rect x={2} y={-ROW / 2} width={width - 4} height={ROW} rx={3} />
            <path class="gm-symbol" transform={`translate(${gutter} 0)`} d={SYMBOLS[row.kind][0]} />
            {row.sign && (
              <text class="gm-node-sign" x={gutter + 8} y={4}>
                {row.sign === "+" ? "+" : "−"}
              </text>
            )}
            <text class="gm-node-text" x={start} y={4}>
              <tspan class="gm-node-name">{name}</tspan>
              {text.slice(name.length)}
            </text>
            {row.type && (
              <text class="gm-node-type" x={width - 8} y={4}>
                {row.type}
              </text>
            )}
          </g>
        );
      })}
    </g>
  );
}
