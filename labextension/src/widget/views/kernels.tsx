/** The generated code beside the lines that it came from, and what was done to make it fast. */

import { useMemo, useRef, useState } from "preact/hooks";
import { Code, SourceListing, tokenised } from "../code";
import { Button, classes, Empty, ProgramChoice, Sentence, useReveal } from "../controls";
import { type Fact, type Kernel, type Machine, type Program, rowAt, rowText } from "../data";
import { linePlace, onSameLine, useAnswer, useProgram, useSession } from "../session";

export function KernelsView() {
  const { compiled } = useSession().overview;
  const program = useProgram(compiled);
  if (program?.kernels.length) return <Kernels key={compiled.indexOf(program)} program={program} />;
  return (
    <Empty>
      <Sentence text="Nothing here was compiled. Source gives the reasons, and `--compile always` compiles small loops too." />
    </Empty>
  );
}

function Kernels({ program }: { program: Program }) {
  const { overview, selection, select } = useSession();
  const { kernels } = program;
  const rowsOf = (kernel: Kernel) => kernel.nodes.map((position) => rowAt(program, position));
  const covers = (kernel: Kernel) =>
    [...rowsOf(kernel).map((row) => row.place), ...kernel.places].some((place) =>
      onSameLine(place, selection.place),
    );
  // A choice holds until the selection moves to a line that the chosen kernel lacks.
  const [choice, setChoice] = useState({ position: 0, under: null as object | null });
  const isDriver = choice.position === kernels.length - 1; // which covers every line
  const holds = choice.under === selection || (!isDriver && covers(kernels[choice.position]));
  const position = holds || !kernels.some(covers) ? choice.position : kernels.findIndex(covers);
  const kernel = kernels[position];
  const [showsAssembly, setShowsAssembly] = useState(false);
  const machine = useAnswer<Machine>({
    ask: "machine",
    program: overview.compiled.indexOf(program),
    kernel: position,
  });
  const waiting = machine.error ?? "asking LLVM…";
  const pane = useRef<HTMLDivElement>(null);
  useReveal(pane, [".gm-related"], [selection, position]);
  const tokens = useMemo(() => tokenised(kernel.code), [kernel]);
  const pick = (next: typeof selection) => {
    select(next);
    setChoice({ position, under: next });
  };
  return (
    <>
      <div class="gm-bar">
        <ProgramChoice among={overview.compiled} program={program} />
        {kernels.map(({ title }, k) => (
          <Button
            key={title}
            pressed={k === position}
            onClick={() => setChoice({ position: k, under: selection })}
          >
            {title}
          </Button>
        ))}
        <span class="gm-spacer" />
        <span class="gm-group">
          <Button pressed={!showsAssembly} onClick={() => setShowsAssembly(false)}>
            Numba
          </Button>
          <Button pressed={showsAssembly} onClick={() => setShowsAssembly(true)}>
            Assembly
          </Button>
        </span>
      </div>
      <ul class="gm-facts">
        {kernel.facts.map((fact) => (
          <FactLine key={fact.topic} {...fact} />
        ))}
        <FactLine {...(machine.answer?.fact ?? { topic: "Vectors", text: waiting })} />
      </ul>
      <div
        class="gm-split"
        style={{ "--lines": showsAssembly ? undefined : kernel.code.length + 4 }}
      >
        <div class="gm-side">
          <SourceListing program={program} related={rowsOf(kernel).map((row) => row.place)} />
          {kernel.nodes.length > 0 && (
            <section class="gm-details gm-fused" aria-label="Fused operations">
              {rowsOf(kernel).map((row) => (
                <button
                  key={row.id}
                  type="button"
                  class={classes("gm-chip", row.id === selection.node && "gm-selected")}
                  title={rowText(row)}
                  onClick={() => pick({ place: row.place, node: row.id })}
                >
                  {row.text.split("(")[0]}
                </button>
              ))}
            </section>
          )}
        </div>
        <div
          ref={pane}
          class="gm-listing gm-main"
          role="region"
          aria-label="Generated code"
          tabIndex={0}
        >
          {showsAssembly ? (
            <pre>{machine.answer?.assembly.join("\n") ?? waiting}</pre>
          ) : (
            tokens.map((line, k) => {
              const place = kernel.places[k];
              return (
                <div
                  key={k}
                  class={classes("gm-line", onSameLine(place, selection.place) && "gm-related")}
                  onClick={() => place && pick({ place: linePlace(place[0], place[1]) })}
                >
                  <span class="gm-gutter" title={place ? "The line that it came from" : undefined}>
                    {place && !onSameLine(place, kernel.places[k - 1] ?? null) && place[1]}
                  </span>
                  <Code tokens={line} />
                </div>
              );
            })
          )}
        </div>
      </div>
    </>
  );
}

function FactLine({ topic, holds, text }: Omit<Fact, "holds"> & { holds?: boolean }) {
  return (
    <li data-holds={String(holds)}>
      <b>
        {holds === undefined ? "·" : holds ? "✓" : "✗"} {topic}
      </b>
      <span>
        <Sentence text={text} />
      </span>
    </li>
  );
}
