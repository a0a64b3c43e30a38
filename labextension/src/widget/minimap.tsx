/** The whole of a diagram in small, with a frame round what shows. A press or a drag goes there. */

import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Card } from "./data";
import type { Layout, Placed } from "./layout";

interface Props {
  pane: RefObject<HTMLElement | null>;
  layout: Layout;
  zoom: number;
  isLit(card: Card): boolean;
}

const outline = (all: Placed<unknown>[]) =>
  all.map(({ x, y, width, height }) => `M${x} ${y}h${width}v${height}h${-width}z`).join("");

export function Minimap({ pane, layout, zoom, isLit }: Props) {
  const frame = useRef<SVGRectElement>(null);
  const scroller = () => pane.current as HTMLElement;
  useLayoutEffect(() => {
    const target = scroller();
    const follow = () => {
      const box = {
        x: target.scrollLeft / zoom,
        y: target.scrollTop / zoom,
        width: Math.min(layout.width, target.clientWidth / zoom),
        height: Math.min(layout.height, target.clientHeight / zoom),
      };
      for (const [key, value] of Object.entries(box)) frame.current?.setAttribute(key, `${value}`);
    };
    if (!zoom) return;
    const observer = new ResizeObserver(follow);
    observer.observe(target);
    target.addEventListener("scroll", follow);
    return () => {
      observer.disconnect();
      target.removeEventListener("scroll", follow);
    };
  }, [layout, zoom]);

  const goTo = (event: PointerEvent) => {
    if (event.buttons !== 1) return;
    const { left, top, width, height } = (event.currentTarget as Element).getBoundingClientRect();
    const { scrollWidth, scrollHeight, clientWidth, clientHeight } = scroller();
    scroller().scrollTo(
      ((event.clientX - left) / width) * scrollWidth - clientWidth / 2,
      ((event.clientY - top) / height) * scrollHeight - clientHeight / 2,
    );
  };
  const [regions, cards] = useMemo(
    () => [outline(layout.frames), outline([...layout.cards, ...layout.collapsed])],
    [layout],
  );
  return (
    <svg
      class="gm-minimap"
      role="img"
      aria-label="Map of the diagram"
      viewBox={`0 0 ${layout.width} ${layout.height}`}
      preserveAspectRatio="none"
      style={{ maxHeight: `${layout.height / 6}px` }}
      onPointerDown={goTo}
      onPointerMove={goTo}
    >
      <path class="gm-map-regions" d={regions} />
      <path class="gm-map-cards" d={cards} />
      <path class="gm-map-lit" d={outline(layout.cards.filter(({ what }) => isLit(what)))} />
      <rect ref={frame} />
    </svg>
  );
}
