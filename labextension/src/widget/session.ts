/** What all the views share: the data, the way to the kernel, and one selection. */

import { createContext } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";
import type { Ask, Overview, Place, Program, View } from "./data";

export interface Selection {
  place: Place | null;
  node?: number;
}

export interface Session {
  overview: Overview;
  ask: Ask;
  selection: Selection;
  select(selection: Selection): void;
  show(view: View): void;
  program: Program | undefined;
  choose(program: Program): void;
  showsChecks: boolean;
  setShowsChecks(shows: boolean): void;
  kept: Map<string, unknown>;
}

export const SessionContext = createContext(null as unknown as Session);
export const useSession = () => useContext(SessionContext);

/** State that outlasts a change of tabs. */
export function useKept<Value>(key: string, initial: Value): [Value, (value: Value) => void] {
  const { kept } = useSession();
  const [, redraw] = useState({});
  if (!kept.has(key)) kept.set(key, initial);
  const set = (value: Value) => {
    if (Object.is(value, kept.get(key))) return;
    kept.set(key, value);
    redraw({});
  };
  return [kept.get(key) as Value, set];
}

export const WHOLE_LINE = 1e9;
export const linePlace = (source: number, line: number): Place => [
  source,
  line,
  0,
  line,
  WHOLE_LINE,
];

export function onSameLine(one: Place | [] | null, other: Place | null): boolean {
  return !!one && !!other && one[0] === other[0] && one[1] === other[1];
}

export function mentions(program: Program, place: Place | null): boolean {
  return program.rows.some((row) => onSameLine(row[6], place));
}

/** The program that was chosen, unless the selection lies in another; else the most eventful. */
export function useProgram(candidates: Program[]): Program | undefined {
  const { program, selection } = useSession();
  const byInterest = [...candidates].sort((a, b) => b.events.length - a.events.length);
  const ranked = program && candidates.includes(program) ? [program, ...byInterest] : byInterest;
  const isAbout = (one: Program) =>
    mentions(one, selection.place) ||
    (one === program && one.events.some((event) => onSameLine(event.place, selection.place)));
  return ranked.find(isAbout) ?? ranked[0];
}

export interface Asked<Answer> {
  answer?: Answer;
  error?: string;
}

/** Asks each question once; null asks nothing. */
export function useAnswer<Answer>(question: Parameters<Ask>[0] | null): Asked<Answer> {
  const { ask } = useSession();
  const known = useMemo(() => new Map<string, Asked<Answer>>(), []);
  const [, redraw] = useState({});
  const key = JSON.stringify(question);
  useEffect(() => {
    if (!question || known.has(key)) return;
    known.set(key, {});
    ask<Answer>(question)
      .then((answer) => known.set(key, { answer }))
      .catch((error: Error) => known.set(key, { error: error.message }))
      .then(() => redraw({}));
  }, [key]);
  return known.get(key) ?? {};
}
