/** Small parts that several views use. */

import type { ComponentChildren, RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Program } from "./data";
import { mentions, useSession } from "./session";

export function classes(...names: (string | false | null | undefined)[]): string {
  return names.filter(Boolean).join(" ");
}

export const clamp = (value: number, least: number, most: number) =>
  Math.max(least, Math.min(most, value));

export const count = (number: number, noun: string) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function duration(seconds: number): string {
  if (seconds >= 0.1) return `${seconds.toFixed(2)} s`;
  return seconds >= 1e-3 ? `${(seconds * 1e3).toFixed(1)} ms` : `${Math.round(seconds * 1e6)} µs`;
}

/** A key handler that keeps the keys that it knows from the notebook. */
export function keys(actions: Record<string, (event: KeyboardEvent) => void>) {
  return (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    event.stopPropagation();
    actions[event.key](event);
  };
}

const LINE_HEIGHT = 19;

/** Scrolls a pane, and never the notebook round it, to the first selector that matches. */
export function useReveal(pane: RefObject<HTMLElement | null>, selectors: string[], on: unknown[]) {
  useLayoutEffect(() => {
    const scroller = pane.current;
    if (!scroller) return;
    const reveal = () => {
      const target = selectors.map((one) => scroller.querySelector(one)).find(Boolean);
      if (!target) return;
      const outer = scroller.getBoundingClientRect();
      const inner = target.getBoundingClientRect();
      if (inner.top < outer.top || inner.bottom > outer.bottom - 16) {
        const above = Math.max(12, (outer.height - inner.height) / 2);
        const top = scroller.scrollTop + inner.top - outer.top - above;
        scroller.scrollTop = Math.round(top / LINE_HEIGHT) * LINE_HEIGHT;
      }
      if (inner.width < outer.width && (inner.left < outer.left || inner.right > outer.right)) {
        scroller.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
      }
    };
    reveal();
    const observer = new ResizeObserver(reveal);
    observer.observe(scroller, { box: "border-box" });
    return () => observer.disconnect();
  }, on);
}

/** A bar whose length is a share of its track. */
export function Meter({ share }: { share: number }) {
  return <span class="gm-meter" style={{ "--share": `${100 * clamp(share, 0.01, 1)}%` }} />;
}

/** A sentence in which backticks mark code. */
export function Sentence({ text }: { text: string }) {
  return <>{text.split("`").map((part, k) => (k % 2 ? <code key={k}>{part}</code> : part))}</>;
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="gm-empty">{children}</p>;
}

interface ButtonProps {
  label?: string;
  pressed?: boolean;
  disabled?: boolean;
  primary?: boolean;
  onClick(event: MouseEvent): void;
  children: ComponentChildren;
}

export function Button({ label, pressed, primary, ...rest }: ButtonProps) {
  const look = classes("gm-button", primary && "gm-primary");
  return (
    <button
      type="button"
      class={look}
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      {...rest}
    />
  );
}

interface ChoiceProps {
  label: string;
  options: string[];
  chosen: number;
  onChoose(position: number): void;
}

export function Choice({ label, options, chosen, onChoose }: ChoiceProps) {
  return (
    <select
      aria-label={label}
      title={label}
      value={chosen}
      onChange={(e) => onChoose(+e.currentTarget.value)}
    >
      {options.map((option, k) => (
        <option key={k} value={k}>
          {option}
        </option>
      ))}
    </select>
  );
}

export function ProgramChoice({ among, program }: { among: Program[]; program: Program }) {
  const { choose, selection, select } = useSession();
  const onChoose = (position: number) => {
    choose(among[position]);
    if (!mentions(among[position], selection.place)) select({ place: null });
  };
  const options = among.map((one) => (one.isCompiled ? `compiled ${one.title}` : one.title));
  return (
    <Choice label="Code" options={options} chosen={among.indexOf(program)} onChoose={onChoose} />
  );
}

export function ChecksSwitch() {
  const { showsChecks, setShowsChecks } = useSession();
  return (
    <label title="Guards, frame states and the tests that feed them">
      <input type="checkbox" checked={showsChecks} onChange={() => setShowsChecks(!showsChecks)} />
      checks
    </label>
  );
}

export function NoGraph() {
  const { remarks } = useSession().overview;
  return (
    <Empty>
      <Sentence text={remarks.join("; ") || "There is no code here."} />
    </Empty>
  );
}
