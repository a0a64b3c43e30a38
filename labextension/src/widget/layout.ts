/**
 * Places cards and routes their edges, region by region and in source order.
 *
 * A sequence stacks its items on one spine. An edge runs only in the gaps between items and in
 * lanes beside them, forwards on the right and backwards on the left, so none meets a card. An
 * edge that a region cannot end leaves by its bottom, for the sequence round it to deal with.
 */

import { type Card, cardsIn, type Item, type Region } from "./data";

export type Point = [x: number, y: number];

export interface Size {
  width: number;
  height: number;
}

export interface Placed<What> extends Size {
  what: What;
  x: number;
  y: number;
}

export interface Edge {
  from: string;
  to: string;
  label: string;
  isBack: boolean;
  points: Point[];
}

export interface Layout extends Size {
  /** The x of the spine. */
  spine: number;
  cards: Placed<Card>[];
  frames: Placed<Region>[];
  collapsed: Placed<Region>[];
  edges: Edge[];
}

interface Box extends Layout {
  /** Where, along the top, each card can be entered. */
  entries: Map<string, number>;
  /** Edges that have reached the bottom. */
  exits: Edge[];
}

export interface Measure {
  card(card: Card): Size;
  /** The size of a region that is collapsed, and null for an open one. */
  collapsed(region: Region): Size | null;
  labelWidth(region: Region): number;
}

export const FRAME_TOP = 28;
const [FRAME_PADDING, ARM_GAP, LANE, TRACK, STUB, PORT_GAP, MARGIN] = [10, 18, 12, 8, 14, 44, 16];

export function layOut(items: Item[], measure: Measure): Layout {
  const inner = sequence(items, measure);
  const page = emptyBox(inner.width + 2 * MARGIN, inner.height + 2 * MARGIN, inner.spine + MARGIN);
  put(page, inner, MARGIN, MARGIN);
  return page;
}

function emptyBox(width: number, height: number, spine: number): Box {
  const contents = { cards: [], frames: [], collapsed: [], edges: [] };
  return { width, height, spine, ...contents, entries: new Map(), exits: [] };
}

/** Moves `inner`, with its exits, into `outer`. */
function put(outer: Box, inner: Box, x: number, y: number) {
  for (const placed of [...inner.cards, ...inner.frames, ...inner.collapsed]) {
    placed.x += x;
    placed.y += y;
  }
  for (const edge of [...inner.edges, ...inner.exits]) {
    edge.points = edge.points.map((point) => [point[0] + x, point[1] + y]);
  }
  outer.cards.push(...inner.cards);
  outer.frames.push(...inner.frames);
  outer.collapsed.push(...inner.collapsed);
  outer.edges.push(...inner.edges);
}

const tip = (edge: Edge) => edge.points[edge.points.length - 1];
const downTo = (edge: Edge, y: number) => edge.points.push([tip(edge)[0], y]);
const acrossTo = (edge: Edge, x: number) => edge.points.push([x, tip(edge)[1]]);

/** A card, or a collapsed region. Its first edge leaves on the spine and the others to its right. */
function solid(size: Size, cards: Card[]): Box {
  const inside = new Set(cards.map((card) => card.id));
  const links = cards.flatMap((card) =>
    card.to.map(([to, label]) => ({ from: card.id, to, label })),
  );
  const leaving = cards.length === 1 ? links : links.filter(({ to }) => !inside.has(to));
  const distinct = [...new Map(leaving.map((link) => [link.to, link])).values()];
  const box = emptyBox(size.width, size.height, size.width / 2);
  const gap = Math.min(PORT_GAP, size.width / 2 / distinct.length);
  box.entries = new Map(cards.map((card) => [card.id, box.spine]));
  box.exits = distinct.map((link, k) => ({
    ...link,
    label: cards.length === 1 ? link.label : "",
    isBack: false,
    points: [[box.spine + k * gap, size.height]],
  }));
  return box;
}

function boxOf(item: Item, measure: Measure): Box {
  if (!("arms" in item)) {
    const size = measure.card(item);
    return { ...solid(size, [item]), cards: [{ what: item, x: 0, y: 0, ...size }] };
  }
  const size = measure.collapsed(item);
  if (!size) return framed(item, measure);
  return { ...solid(size, cardsIn([item])), collapsed: [{ what: item, x: 0, y: 0, ...size }] };
}

/** The arms of a region side by side, far enough in that no edge crosses its label. */
function framed(region: Region, measure: Measure): Box {
  const arms = region.arms.filter((arm) => arm.length).map((arm) => sequence(arm, measure));
  const height = FRAME_TOP + Math.max(...arms.map((arm) => arm.height)) + FRAME_PADDING;
  const box = emptyBox(0, height, 0);
  const frame = { what: region, x: 0, y: 0, width: 0, height };
  box.frames.push(frame);
  let x = Math.max(FRAME_PADDING, measure.labelWidth(region) + FRAME_PADDING - arms[0].spine);
  const spines = arms.map((arm) => {
    put(box, arm, x, FRAME_TOP);
    for (const [id, at] of arm.entries) box.entries.set(id, x + at);
    for (const exit of arm.exits) downTo(exit, height);
    box.exits.push(...arm.exits);
    const spine = x + arm.spine;
    x += arm.width + ARM_GAP;
    return spine;
  });
  box.width = frame.width = x - ARM_GAP + FRAME_PADDING;
  box.spine = (spines[0] + spines[spines.length - 1]) / 2;
  return box;
}

/** The edges that share a lane: all those to one card, from gap `first` to gap `last`. */
interface Run {
  first: number;
  last: number;
  x: number;
}

/** Gap k lies above item k. Short runs get the inner lanes, which keeps crossings few. */
function assignLanes(runs: Run[], reach: number[], side: 1 | -1): number {
  const taken = [...reach, 0];
  for (const run of runs.sort((a, b) => a.last - a.first - (b.last - b.first))) {
    const distance = Math.max(...taken.slice(run.first, Math.max(run.last, run.first + 1))) + LANE;
    // A run also claims the items at its ends, so that no other goes on where it stops.
    for (let k = Math.max(0, run.first - 1); k <= run.last; k++)
      taken[k] = Math.max(taken[k], distance);
    run.x = side * distance;
  }
  return Math.max(...taken);
}

function sequence(items: Item[], measure: Measure): Box {
  const boxes = items.map((item) => boxOf(item, measure));
  const end = boxes.length;
  const home = new Map(boxes.flatMap((box, k) => [...box.entries.keys()].map((id) => [id, k])));
  const forward = new Map<string, Run>();
  const backward = new Map<string, Run>();
  boxes.forEach((box, k) => {
    for (const { to } of box.exits) {
      const target = home.get(to) ?? end;
      if (target <= k) backward.set(to, { first: target, last: k + 1, x: 0 });
      else if (target > k + 1 && !forward.has(to))
        forward.set(to, { first: k + 1, last: target, x: 0 });
    }
  });
  const left = assignLanes(
    [...backward.values()],
    boxes.map((box) => box.spine),
    -1,
  );
  const right = assignLanes(
    [...forward.values()],
    boxes.map((box) => box.width - box.spine),
    1,
  );
  const whole = emptyBox(left + right, 0, left);
  const entryOf = (id: string) => {
    const box = boxes[home.get(id) as number];
    return left - box.spine + (box.entries.get(id) as number);
  };

  const tops: number[] = [];
  let inLanes: Edge[] = [];
  let y = 0;
  for (let gap = 0; gap <= end; gap++) {
    const arrivals = inLanes.filter(({ to }) => home.get(to) === gap);
    inLanes = inLanes.filter(({ to }) => home.get(to) !== gap);
    const turns: [Edge, number][] = [];
    const returning: Edge[] = [];
    for (const edge of boxes[gap - 1]?.exits ?? []) {
      const target = home.get(edge.to) ?? end;
      const run =
        target < gap
          ? backward.get(edge.to)
          : target > gap || gap === end
            ? forward.get(edge.to)
            : null;
      (target < gap ? returning : target === gap && gap < end ? arrivals : inLanes).push(edge);
      if (run) turns.push([edge, left + run.x]);
    }
    turns.push(...arrivals.map((edge): [Edge, number] => [edge, entryOf(edge.to)]));
    y = turn(turns, y);
    if (gap > 0 && gap < end)
      y = Math.max(y + STUB, tops[gap - 1] + boxes[gap - 1].height + 2 * STUB);
    for (const edge of returning) {
      const target = home.get(edge.to) as number;
      const isCard = !("arms" in items[target]);
      edge.isBack = true;
      downTo(edge, tops[target] + (isCard ? 11 : -6));
      acrossTo(edge, isCard ? left - boxes[target].spine : entryOf(edge.to));
    }
    for (const edge of arrivals) downTo(edge, y + (boxes[gap].frames.length ? FRAME_TOP : 0));
    whole.edges.push(...arrivals, ...returning);
    if (gap < end) {
      tops.push(y);
      put(whole, boxes[gap], left - boxes[gap].spine, y);
      y += boxes[gap].height;
    }
  }
  whole.height = y;
  whole.exits = inLanes;
  for (const exit of inLanes) downTo(exit, y);
  // Only a card that stands at the very top can be entered from outside.
  for (const id of boxes[0]?.entries.keys() ?? []) whole.entries.set(id, entryOf(id));
  return whole;
}

/** Takes each edge across to its x, on one track for each card. Gives the y of the last track. */
function turn(turns: [Edge, number][], top: number): number {
  const moving = turns.filter(([edge, x]) => Math.abs(tip(edge)[0] - x) > 0.5);
  // An edge that starts further along its way must turn first, or the two would cross.
  const lead = ([edge, x]: [Edge, number]) => tip(edge)[0] * Math.sign(tip(edge)[0] - x);
  const tracks = new Map<string, number>();
  let y = top;
  for (const [edge, x] of moving.sort((a, b) => lead(a) - lead(b))) {
    if (!tracks.has(edge.to)) {
      y += tracks.size ? TRACK : STUB + 2;
      tracks.set(edge.to, y);
    }
    downTo(edge, tracks.get(edge.to) as number);
    acrossTo(edge, x);
  }
  return y;
}

/** An SVG path through the points, with rounded corners. */
export function pathThrough(all: Point[], radius: number): string {
  const points = all.filter((point, k) => {
    const [before, after] = [all[k - 1], all[k + 1]];
    if (!before || !after) return true;
    const isRepeat = before[0] === point[0] && before[1] === point[1];
    return !isRepeat && !(before[0] === point[0] && point[0] === after[0] && point[1] !== after[1]);
  });
  const toward = (from: Point, to: Point) => {
    const length = Math.hypot(to[0] - from[0], to[1] - from[1]) || 1;
    const share = Math.min(radius / length, 0.5);
    return [from[0] + (to[0] - from[0]) * share, from[1] + (to[1] - from[1]) * share];
  };
  const steps = points.map((point, k) => {
    if (k === 0) return `M${point}`;
    if (k === points.length - 1) return `L${point}`;
    return `L${toward(point, points[k - 1])}Q${point} ${toward(point, points[k + 1])}`;
  });
  return steps.join("");
}
