/** The generated code beside the lines that it came from, and what was done to make it fast. */

import { useMemo, useRef } from "preact/hooks";
import { Code, lineKey, SourceListing, tokenised } from "../code";
import {
  Button,
  Choice,
  clamp,
  classes,
  Empty,
  keys,
  ProgramChoice,
  Sentence,
  useReveal,
} from "../controls";
import {
  type Fact,
  type Kernel,
  type Machine,
  type Place,
  type Program,
  rowAt,
  rowText,
} from "../data";
import { onSameLine, type Selection, useAnswer, useKept, useProgram, useSession } from "../session";

const [BANDS, MAX_BUTTONS] = [5, 6];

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
  const covers = (kernel: Kernel) =>
    placesOf(program, kernel).some((place) => onSameLine(place, selection.place));
  // A choice holds until the selection moves to a line that the chosen kernel lacks.
  const [choice, setChoice] = useKept(`kernel ${overview.compiled.indexOf(program)}`, {
    position: 0,
    under: null as object | null,
  });
  const isFused = kernels[choice.position].nodes.length > 0; // a driver covers every line
  const holds = choice.under === selection || (isFused && covers(kernels[choice.position]));
  const position = holds || !kernels.some(covers) ? choice.position : kernels.findIndex(covers);
  const kernel = kernels[position];
  const [wantsAssembly, setWantsAssembly] = useKept("assembly", false);
  const showsAssembly = wantsAssembly && !kernel.isForGpu;
  const machine = useAnswer<Machine>(
    kernel.isForGpu
      ? null
      : { ask: "machine", program: overview.compiled.indexOf(program), kernel: position },
  );
  const waiting = machine.error ?? "asking LLVM…";
  const bands = useMemo(() => {
    const places = placesOf(program, kernel).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
    return new Map([...new Set(places.map(lineKey))].map((key, k) => [key, k % BANDS]));
  }, [kernel]);
  const pick = (next: Selection) => {
    select(next);
    setChoice({ position, under: next });
  };
  const choose = (k: number) => setChoice({ position: k, under: selection });
  const titles = kernels.map(({ title }) => title);
  return (
    <>
      <div class="gm-bar">
        <ProgramChoice among={overview.compiled} program={program} />
        {titles.length > MAX_BUTTONS ? (
          <Choice label="Kernel" options={titles} chosen={position} onChoose={choose} />
        ) : (
          <span class="gm-group">
            {titles.map((title, k) => (
              <Button key={title} pressed={k === position} onClick={() => choose(k)}>
                {title}
              </Button>
            ))}
          </span>
        )}
        <span class="gm-spacer" />
        {!kernel.isForGpu && (
          <Button pressed={showsAssembly} onClick={() => setWantsAssembly(!showsAssembly)}>
            Assembly
          </Button>
        )}
      </div>
      <ul class="gm-facts">
        {kernel.facts.map((fact) => (
          <FactLine key={fact.topic} {...fact} />
        ))}
        {!kernel.isForGpu && (
          <FactLine {...(machine.answer?.fact ?? { topic: "Vectors", text: waiting })} />
        )}
      </ul>
      <div
        class="gm-split"
        style={{ "--lines": showsAssembly ? undefined : kernel.code.length + 4 }}
      >
        <div class="gm-side">
          <SourceListing program={program} bands={bands} />
        </div>
        {showsAssembly ? (
          <div class="gm-listing gm-main" role="region" aria-label="Assembly" tabIndex={0}>
            <pre>{machine.answer?.assembly.join("\n") ?? waiting}</pre>
          </div>
        ) : (
          <Generated key={position} kernel={kernel} bands={bands} pick={pick} />
        )}
      </div>
      {kernel.nodes.length > 0 && (
        <section class="gm-bar gm-footer gm-fused" aria-label="Fused operations">
          <span class="gm-hint">In one pass</span>
          {kernel.nodes
            .map((at) => rowAt(program, at))
            .map((row) => (
              <button
                key={row.id}
                type="button"
                class={classes("gm-chip", row.id === selection.node && "gm-selected")}
                data-band={row.place ? bands.get(lineKey(row.place)) : undefined}
                title={rowText(row)}
                onClick={() => pick({ place: row.place, node: row.id })}
              >
                {row.text.split("(")[0]}
              </button>
            ))}
        </section>
      )}
    </>
  );
}

function placesOf(program: Program, { nodes, origins }: Kernel): Place[] {
  const fused = nodes.map((position) => rowAt(program, position).place);
  return [...fused, ...origins.map((origin) => origin?.[1])].filter((place) => !!place);
}

interface GeneratedProps {
  kernel: Kernel;
  bands: Map<string, number>;
  pick(selection: Selection): void;
}

/** Each line has the colour and the number of the line that it came from. */
function Generated({ kernel: { code, origins }, bands, pick }: GeneratedProps) {
  const { selection } = useSession();
  const pane = useRef<HTMLDivElement>(null);
  useReveal(pane, [".gm-related"], [selection]);
  const tokens = useMemo(() => tokenised(code), [code]);
  const known = origins.filter((origin) => !!origin);
  const hasNode = known.some(([node]) => node === selection.node);
  const isRelated = ([node, place]: (typeof known)[0]) =>
    hasNode ? node === selection.node : onSameLine(place, selection.place);
  const move = (by: number) => () => {
    const distinct = [...new Map(known)];
    const at = distinct.findIndex(([node]) => node === selection.node);
    const [node, place] = distinct[clamp(at + by, 0, distinct.length - 1)] ?? [];
    if (place) pick({ place, node });
  };
  return (
    <div
      ref={pane}
      class="gm-listing gm-main"
      role="region"
      aria-label="Generated code"
      tabIndex={0}
      onKeyDown={keys({ ArrowUp: move(-1), ArrowDown: move(1) })}
    >
      {origins.map((origin, k) => (
        <div
          key={k}
          class={classes("gm-line", origin && isRelated(origin) && "gm-related")}
          data-band={origin ? bands.get(lineKey(origin[1])) : undefined}
          onClick={() => origin && pick({ node: origin[0], place: origin[1] })}
        >
          <span class="gm-gutter" title={origin ? "The line that it came from" : undefined}>
            {origin?.[1][1]}
          </span>
          <Code tokens={tokens[k]} />
        </div>
      ))}
    </div>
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
