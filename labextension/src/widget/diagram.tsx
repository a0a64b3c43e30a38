/** A graph that can be panned, zoomed, collapsed, walked with the keys and saved. */

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { CardShape, type Content, cardSize, FONT_SIZE, type Shown } from "./cards";
import { Button, clamp, classes, count, keys, useReveal } from "./controls";
import { type Card, cardsIn, type Item, type Region } from "./data";
import { saveAsSvg } from "./export";
import { type Edge, type Layout, layOut, type Placed, pathThrough } from "./layout";
import { Minimap } from "./minimap";
import { onSameLine, useKept, useSession } from "./session";

const FONT = 'ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace';
const [LEAST_ZOOM, LEAST_FIRST_ZOOM, MOST_ZOOM, ZOOM_STEP] = [0.05, 0.85, 3, 1.2];
const [MOST_ROWS_AT_ONCE, BAND] = [400, 600];

const ruler = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
ruler.font = `${FONT_SIZE}px ${FONT}`;
const widthOf = (text: string) => ruler.measureText(text).width;

function labelOf({ kind, place }: Region): string {
  if (!place) return kind;
  return `${kind} ${place[1]}${place[3] > place[1] ? `–${place[3]}` : ""}`;
}

interface Props {
  /** What its zoom, its position and its collapsed regions are kept under. */
  id: string;
  title: string;
  items: Item[];
  contentOf(card: Card): Content;
  /** The cards are placed again only when one of these changes. */
  shape: unknown[];
  isMarked?(row: Shown): boolean;
  edgeState?(edge: Edge): string;
  /** The view that is round it has its own use for the keys, and for the selection. */
  isPassive?: boolean;
}

export function Diagram(props: Props) {
  const { id, title, items, contentOf, shape, isMarked, edgeState, isPassive } = props;
  const { selection, select } = useSession();
  const pane = useRef<HTMLDivElement>(null);
  const [collapsed, setCollapsed] = useKept(`${id} collapsed`, new Set<string>());
  const contents = new Map(cardsIn(items).map((card) => [card.id, contentOf(card)]));
  const content = (card: Card) => contents.get(card.id) as Content;
  const rowsIn = (some: Item[]) => cardsIn(some).flatMap((card) => content(card).rows);
  const summaryOf = (region: Region) =>
    `▸ ${labelOf(region)}: ${count(rowsIn([region]).length, "node")}`;
  const layout = useMemo(
    () =>
      layOut(items, {
        card: (card) => cardSize(card, content(card), widthOf),
        collapsed: (region) =>
          collapsed.has(region.id) ? { width: widthOf(summaryOf(region)) + 24, height: 28 } : null,
        labelWidth: (region) => widthOf(`▾ ${labelOf(region)}`) + 8,
      }),
    [items, collapsed, ...shape],
  );
  const { zoom, zoomBy, fit, remember, gestures } = useViewport(pane, layout, items, id);
  // A node that is newly selected, as by a search, must not stay hidden.
  const [revealed, setRevealed] = useKept<unknown>(`${id} revealed`, null);
  useLayoutEffect(() => {
    const holders = (some: Item[]): string[] =>
      some.flatMap((item) =>
        "arms" in item && rowsIn([item]).some((row) => row.id === selection.node)
          ? [item.id, ...item.arms.flatMap(holders)]
          : [],
      );
    const hiding =
      isPassive || revealed === selection ? [] : holders(items).filter((one) => collapsed.has(one));
    if (hiding.length) setCollapsed(new Set([...collapsed].filter((one) => !hiding.includes(one))));
    setRevealed(selection);
  }, [selection]);
  const targets = [
    ".gm-active.gm-node",
    ".gm-active",
    ".gm-selected",
    ".gm-related",
    "[data-sign]",
  ];
  useReveal(pane, targets, [selection, revealed, layout.cards.length && items, zoom === 0]);

  const rows = rowsIn(items).filter((row) => row.sign !== "-");
  const chosen = rows.find((row) => row.id === selection.node);
  const stateOf = (row: Shown) => {
    if (isPassive) return "";
    const link =
      (row.id === selection.node && "gm-selected") ||
      (chosen?.inputs.includes(row.id) && "gm-input") ||
      (chosen && row.inputs.includes(chosen.id) && "gm-user") ||
      (!chosen && onSameLine(row.place, selection.place) && "gm-related");
    return classes(link, isMarked?.(row) && "gm-found");
  };
  const pick = (row?: Shown) => row && select({ place: row.place, node: row.id });
  const step = (by: number) => () => {
    const at = chosen ? rows.indexOf(chosen) + by : rows.findIndex((row) => stateOf(row));
    pick(rows[clamp(at, 0, rows.length - 1)]);
  };
  const toggle = (region: Region) => {
    const next = new Set(collapsed);
    if (!next.delete(region.id)) next.add(region.id);
    setCollapsed(next);
  };
  const walking = {
    ArrowUp: step(-1),
    ArrowDown: step(1),
    ArrowLeft: () => pick(rows.find((row) => row.id === chosen?.inputs[0])),
    ArrowRight: () => pick(rows.find((row) => chosen && row.inputs.includes(chosen.id))),
    Escape: () => select({ place: null }),
  };
  const [zoomIn, zoomOut] = [() => zoomBy(ZOOM_STEP), () => zoomBy(1 / ZOOM_STEP)];
  const onKeyDown = keys({ ...(isPassive ? {} : walking), "+": zoomIn, "=": zoomIn, "-": zoomOut });
  const handle = (region: Region, isOpen: boolean) => ({
    role: "button" as const,
    tabindex: 0,
    "aria-expanded": isOpen,
    "aria-label": labelOf(region),
    onClick: () => toggle(region),
    onKeyDown: keys({ Enter: () => toggle(region), " ": () => toggle(region) }),
  });
  const isLit = (card: Card) =>
    !!content(card).state?.includes("gm-active") ||
    content(card).rows.some((row) => row.sign || stateOf(row));
  const nearby = useNearby(pane, zoom);
  const [isSaving, setSaving] = useState(false);
  useLayoutEffect(() => {
    if (isSaving) saveAsSvg(pane.current?.firstChild as SVGSVGElement, title);
    setSaving(false);
  }, [isSaving]);
  const isDrawn = (placed: Placed<Card>) =>
    rows.length <= MOST_ROWS_AT_ONCE || isSaving || nearby.holds(placed) || isLit(placed.what);
  const box = ({ x, y, width, height }: Placed<Region>) => ({ x, y, width, height, rx: 9 });

  return (
    <div class="gm-diagram">
      <div
        ref={pane}
        class="gm-canvas"
        role="application"
        aria-label={title}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onScroll={() => {
          nearby.follow();
          remember();
        }}
        {...gestures}
      >
        <svg
          aria-label={title}
          width={layout.width * zoom}
          height={layout.height * zoom}
          viewBox={`0 0 ${layout.width} ${layout.height}`}
          style={{ fontFamily: FONT, fontSize: `${FONT_SIZE}px` }}
        >
          {layout.frames.map((frame) => (
            <g key={frame.what.id} class={`gm-frame gm-${frame.what.kind}`}>
              <rect {...box(frame)} />
              <text x={frame.x + 8} y={frame.y + 17} {...handle(frame.what, true)}>
                ▾ {labelOf(frame.what)}
              </text>
            </g>
          ))}
          {layout.edges.map((edge) => (
            <Arrow key={edge.from + edge.to} edge={edge} state={edgeState?.(edge)} />
          ))}
          {layout.collapsed.map((placed) => (
            <g
              key={placed.what.id}
              class={classes(
                `gm-frame gm-collapsed gm-${placed.what.kind}`,
                rowsIn([placed.what]).some((row) => stateOf(row)) && "gm-related",
              )}
              {...handle(placed.what, false)}
            >
              <rect {...box(placed)} />
              <text x={placed.x + 12} y={placed.y + 18}>
                {summaryOf(placed.what)}
              </text>
            </g>
          ))}
          {layout.cards.filter(isDrawn).map((placed) => (
            <CardShape
              key={placed.what.id}
              placed={placed}
              content={content(placed.what)}
              stateOf={stateOf}
              onPick={pick}
            />
          ))}
        </svg>
      </div>
      <div class="gm-canvas-tools">
        <Button label="Zoom in" onClick={zoomIn}>
          +
        </Button>
        <Button label="Zoom out" onClick={zoomOut}>
          −
        </Button>
        <Button label="Fit" onClick={fit}>
          Fit
        </Button>
        <Button label="Save as SVG" onClick={() => setSaving(true)}>
          SVG
        </Button>
        <Minimap pane={pane} layout={layout} zoom={zoom} isLit={isLit} />
      </div>
    </div>
  );
}

function Arrow({ edge, state }: { edge: Edge; state?: string }) {
  const { points, label, isBack } = edge;
  const [x, y] = points[points.length - 1];
  const head = isBack ? `M${x} ${y}l-7-3.6v7.2z` : `M${x} ${y}l-3.6-7h7.2z`;
  return (
    <g class={classes("gm-edge", isBack && "gm-back", state)}>
      <path class="gm-edge-line" d={pathThrough(points, 7)} />
      <path class="gm-edge-head" d={head} />
      {label && (
        <text x={points[0][0] + 4} y={points[0][1] + 11}>
          {label}
        </text>
      )}
    </g>
  );
}

/** SVG text is slow to lay out, so a large diagram draws only the cards in or near its pane. */
function useNearby(pane: { current: HTMLDivElement | null }, zoom: number) {
  const [band, setBand] = useState(0);
  const follow = () => setBand(Math.floor((pane.current?.scrollTop ?? 0) / (zoom || 1) / BAND));
  useLayoutEffect(follow, [zoom]);
  const bottom = (band + 2) * BAND + window.screen.height / (zoom || 1);
  const holds = ({ y, height }: Placed<Card>) => y + height > (band - 1) * BAND && y < bottom;
  return { follow, holds };
}

/** The pane's own scrolling pans, so that the wheel still reaches the notebook at its ends. */
function useViewport(
  pane: { current: HTMLDivElement | null },
  layout: Layout,
  subject: unknown,
  id: string,
) {
  const [zoom, setZoom] = useKept(`${id} zoom`, 0);
  const [view] = useKept(`${id} view`, { isChosen: false, x: 0, y: 0 });
  const scroller = () => pane.current as HTMLDivElement;
  const anchor = useRef<[x: number, y: number, left: number, top: number] | null>(null);
  const widthFit = () => Math.min(1, (scroller().clientWidth - 16) / layout.width);
  useLayoutEffect(() => {
    if (view.isChosen) return;
    anchor.current = [
      layout.spine,
      scroller().scrollTop / (zoom || 1),
      scroller().clientWidth / 2,
      0,
    ];
    setZoom(Math.max(LEAST_FIRST_ZOOM, widthFit()));
  }, [subject]);
  useLayoutEffect(() => {
    if (!anchor.current || !zoom) return;
    const [x, y, left, top] = anchor.current;
    scroller().scrollTo(x * zoom - left, y * zoom - top);
    anchor.current = null;
  }, [zoom]);

  useLayoutEffect(() => {
    if (!view.x && !view.y) return;
    anchor.current = null;
    scroller().scrollTo(view.x, view.y);
  }, []);
  const remember = () => Object.assign(view, { x: scroller().scrollLeft, y: scroller().scrollTop });

  const zoomBy = (
    factor: number,
    left = scroller().clientWidth / 2,
    top = scroller().clientHeight / 2,
  ) => {
    const margin = Math.max(0, (scroller().clientWidth - layout.width * zoom) / 2);
    anchor.current = [
      (scroller().scrollLeft + left - margin) / zoom,
      (scroller().scrollTop + top) / zoom,
      left,
      top,
    ];
    view.isChosen = true;
    setZoom(clamp(zoom * factor, LEAST_ZOOM, MOST_ZOOM));
  };
  const fit = () => zoomBy(Math.min(widthFit(), scroller().clientHeight / layout.height) / zoom);
  const gestures = {
    onWheel(event: WheelEvent) {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const { left, top } = scroller().getBoundingClientRect();
      zoomBy(
        Math.exp(-clamp(event.deltaY, -40, 40) / 200),
        event.clientX - left,
        event.clientY - top,
      );
    },
    onPointerMove(event: PointerEvent) {
      const isDrag = event.buttons === 1 && event.pointerType === "mouse";
      if (isDrag) scroller().scrollBy(-event.movementX, -event.movementY);
    },
  };
  return { zoom, zoomBy, fit, remember, gestures };
}
