/** Replays the parser's trace on the blocks. Every row has its place from the start. */

import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Content, Shown } from "../cards";
import { SourceListing } from "../code";
import {
  Button,
  Choice,
  clamp,
  classes,
  keys,
  NoGraph,
  ProgramChoice,
  Sentence,
} from "../controls";
import type { Card, PhiEvent, Program } from "../data";
import { Diagram } from "../diagram";
import type { Edge } from "../layout";
import { onSameLine, type Selection, useKept, useProgram, useSession } from "../session";

const STEP_MS = 900;

export function PhiView() {
  const { parsed } = useSession().overview;
  const program = useProgram(parsed);
  return program ? <Player key={parsed.indexOf(program)} program={program} /> : <NoGraph />;
}

/** What is known after the events up to `step`. */
class Progress {
  readonly reached = new Set<string>();
  readonly matured = new Set<string>();
  readonly homes = new Map<number, string>();
  readonly given = new Map<number, PhiEvent["nodes"]>();
  readonly replaced = new Map<number, PhiEvent["nodes"][0]>();

  constructor(events: PhiEvent[], step: number) {
    for (const { kind, card, nodes } of events.slice(0, step + 1)) {
      this.reached.add(card);
      if (kind === "mature") this.matured.add(card);
      if (kind === "phi") {
        this.homes.set(nodes[0][0], card);
        this.given.set(nodes[0][0], []);
      }
      if (kind === "argument") this.given.get(nodes[0][0])?.push(nodes[1]);
      if (kind === "remove") this.replaced.set(nodes[0][0], nodes[1]);
    }
  }

  resolved(node: PhiEvent["nodes"][0]): string {
    let now = node;
    while (this.replaced.has(now[0])) now = this.replaced.get(now[0]) as typeof now;
    return now[1];
  }

  textOf({ kind, card, label, nodes: [node] }: PhiEvent): Pick<Shown, "name" | "text"> {
    if (kind === "write") return { name: "", text: `${label} ← ${this.resolved(node)}` };
    const given = (this.given.get(node[0]) ?? []).map((one) => this.resolved(one));
    const waiting =
      given.length < 2 && !(given.length && this.matured.has(card) && this.replaced.size);
    return { name: node[1], text: `φ(${[...given, ...(waiting ? ["…"] : [])].join(", ")})` };
  }
}

/** The longest that each phi's or write's text gets, give or take a digit. */
function roomFor(events: PhiEvent[]): (event: PhiEvent) => string {
  const filled = new Progress(
    events.filter((one) => one.kind !== "remove"),
    events.length,
  );
  const final = new Progress(events, events.length);
  return (event) => {
    const texts = [filled, final].map((one) => Object.values(one.textOf(event)).join(" = "));
    return `${texts.sort((a, b) => b.length - a.length)[0]} `;
  };
}

function Player({ program }: { program: Program }) {
  const { overview, selection, select, choose } = useSession();
  const { events } = program;
  const variables = useMemo(
    () => [...new Map(events.filter((one) => one.variable).map((one) => [one.variable, one]))],
    [events],
  );
  const key = `phi ${overview.parsed.indexOf(program)}`;
  const [variable, setVariable] = useKept(`${key} variable`, "");
  const [isPlaying, setPlaying] = useState(false);
  const [step, setStep] = useKept(`${key} step`, 0);
  const { steps, slots, room } = useMemo(() => {
    const own = events
      .map((event, k) => ({ event, k }))
      .filter(({ event }) => !variable || event.variable === variable);
    const slots = new Map<string, typeof own>();
    for (const kind of ["phi", "write"]) {
      for (const one of own.filter(({ event }) => event.kind === kind)) {
        slots.set(one.event.card, [...(slots.get(one.event.card) ?? []), one]);
      }
    }
    const withPhis = new Set(
      own.filter(({ event }) => event.kind === "phi").map(({ event }) => event.card),
    );
    const concerns = (event: PhiEvent) =>
      !variable ||
      event.variable === variable ||
      (event.kind === "mature" && withPhis.has(event.card));
    return {
      steps: events.flatMap((event, k) => (concerns(event) ? k : [])),
      slots,
      room: roomFor(events),
    };
  }, [events, variable]);

  const at = Math.max(
    0,
    steps.findLastIndex((one) => one <= step),
  );
  const event = events[steps[at]];
  const ownSelection = useRef<Selection>(undefined);
  const goTo = (position: number) => {
    const next = steps[clamp(position, 0, steps.length - 1)];
    ownSelection.current = { place: events[next].place, node: events[next].nodes[0]?.[0] };
    setStep(next);
    choose(program);
    select(ownSelection.current);
  };
  // A selection made elsewhere moves the player to the first step that concerns it. This must not
  // select in turn, or the two would chase each other.
  useLayoutEffect(() => {
    if (selection === ownSelection.current || selection.place === event.place) return;
    const isOfNode = (k: number) => events[k].nodes[0]?.[0] === (selection.node ?? Number.NaN);
    const found =
      steps.find(isOfNode) ?? steps.find((k) => onSameLine(events[k].place, selection.place));
    if (found !== undefined) setStep(found);
  }, [selection]);
  useEffect(() => {
    if (at === steps.length - 1) setPlaying(false);
    const timer = isPlaying ? setTimeout(goTo, STEP_MS, at + 1) : undefined;
    return () => clearTimeout(timer);
  }, [isPlaying, at, steps]);

  const now = new Progress(events, steps[at]);
  const phiHome = now.homes.get(event.nodes[0]?.[0]);
  const contentOf = (card: Card): Content => ({
    tag: now.matured.has(card.id) ? "mature" : now.reached.has(card.id) ? "open" : "",
    state: classes(
      !now.reached.has(card.id) && "gm-future",
      !now.matured.has(card.id) && "gm-open",
      card.id === event.card && "gm-active",
    ),
    rows: (slots.get(card.id) ?? []).map(({ event: made, k }) => {
      const [id] = made.nodes[0];
      const isPhi = made.kind === "phi";
      const isAbout =
        made.variable === event.variable &&
        k <= steps[at] &&
        event.nodes.some(([one]) => one === id);
      const isActive =
        k === steps[at] ||
        (isAbout && event.kind !== "write" && [event.card, phiHome].includes(card.id));
      return {
        ...now.textOf(made),
        id,
        type: "",
        kind: isPhi ? "phi" : "value",
        inputs: [],
        place: made.place,
        room: room(made),
        state: classes(
          k > steps[at] && "gm-future",
          isPhi && now.replaced.has(id) && "gm-removed",
          isActive && "gm-active",
        ),
      };
    }),
  });
  const edgeState = ({ from, to }: Edge) => {
    const isUsed =
      event.kind === "argument"
        ? from === event.card && to === phiHome
        : event.kind === "mature" && to === event.card;
    return isUsed ? "gm-lit" : now.reached.has(from) && now.reached.has(to) ? "" : "gm-future";
  };
  const play = () => {
    if (at === steps.length - 1) goTo(0);
    setPlaying(!isPlaying);
  };
  const moves = {
    ArrowLeft: () => goTo(at - 1),
    ArrowRight: () => goTo(at + 1),
    Home: () => goTo(0),
    End: () => goTo(Infinity),
  };
  const nameOf = ({ label, variable: name, place }: PhiEvent) =>
    label === name ? name : `${label} (line ${place?.[1]})`;
  return (
    <>
      <div class="gm-bar">
        <ProgramChoice among={overview.parsed} program={program} />
        <Choice
          label="Variable"
          options={["all variables", ...variables.map(([, last]) => nameOf(last))]}
          chosen={variables.findIndex(([name]) => name === variable) + 1}
          onChoose={(k) => setVariable(variables[k - 1]?.[0] ?? "")}
        />
        <span class="gm-group" onKeyDown={keys(moves)}>
          <Button label="Step back" onClick={moves.ArrowLeft}>
            ‹
          </Button>
          <Button primary onClick={play}>
            {isPlaying ? "Pause" : "Play"}
          </Button>
          <Button label="Step forward" onClick={moves.ArrowRight}>
            ›
          </Button>
        </span>
        <input
          type="range"
          aria-label="Step"
          max={steps.length - 1}
          value={at}
          onInput={(e) => goTo(+e.currentTarget.value)}
        />
        <span class="gm-counter">{`${at + 1} / ${steps.length}`}</span>
      </div>
      <p class="gm-caption" aria-live="polite">
        <span class="gm-badge" data-event={event.kind}>
          {event.kind}
        </span>
        <span>
          <Sentence text={event.reason} />
        </span>
      </p>
      <div class="gm-split" onKeyDown={keys({ ...moves, " ": play })}>
        <div class="gm-side">
          <SourceListing program={program} />
        </div>
        <Diagram
          id={key}
          title={`phis of ${program.title}`}
          items={program.stages[0].items}
          contentOf={contentOf}
          shape={[variable]}
          edgeState={edgeState}
          isPassive
        />
      </div>
    </>
  );
}
