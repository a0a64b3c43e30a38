/** One stage of one program, with search, and the details of the selected node. */

import { SYMBOLS } from "../cards";
import { Snippet, SourceListing } from "../code";
import { ChecksSwitch, Choice, NoGraph, ProgramChoice } from "../controls";
import {
  type Card,
  cardsIn,
  type Details,
  type Kind,
  type Program,
  type Row,
  rowAt,
  rowText,
} from "../data";
import { Diagram } from "../diagram";
import { useAnswer, useKept, useProgram, useSession } from "../session";

export function GraphView() {
  const { overview } = useSession();
  const programs = [...overview.parsed, ...overview.compiled];
  const program = useProgram(programs);
  if (!program) return <NoGraph />;
  return <ProgramGraph key={programs.indexOf(program)} programs={programs} program={program} />;
}

function ProgramGraph({ programs, program }: { programs: Program[]; program: Program }) {
  const { selection, select, showsChecks } = useSession();
  const key = `graph ${programs.indexOf(program)}`;
  const [position, setPosition] = useKept(
    `${key} stage`,
    program.isCompiled ? program.stages.length - 1 : 0,
  );
  const [query, setQuery] = useKept("graph query", "");
  const { items, name } = program.stages[position];
  const rowsOf = (card: Card) =>
    card.rows.map((k) => rowAt(program, k)).filter((row) => showsChecks || row.kind !== "check");
  const rows = cardsIn(items).flatMap(rowsOf);
  const matches = (text: string) => (row: Row) =>
    !!text && `${rowText(row)} ${row.type}`.toLowerCase().includes(text.toLowerCase());
  const found = rows.filter(matches(query));
  const pick = (row?: Row) => row && select({ place: row.place, node: row.id });
  const chosen = rows.find((row) => row.id === selection.node);
  const at = chosen ? found.indexOf(chosen) : -1;
  return (
    <>
      <div class="gm-bar">
        <ProgramChoice among={programs} program={program} />
        <Choice
          label="Stage"
          options={program.stages.map((stage) => `after ${stage.name}`)}
          chosen={position}
          onChoose={setPosition}
        />
        <ChecksSwitch />
        <span class="gm-spacer" />
        {query && <span class="gm-hint">{`${at + 1} of ${found.length}`}</span>}
        <input
          type="search"
          aria-label="Search nodes"
          placeholder="Search nodes"
          value={query}
          onInput={({ currentTarget: { value } }) => {
            setQuery(value);
            pick(rows.find(matches(value)));
          }}
          onKeyDown={(event) => event.key === "Enter" && pick(found[(at + 1) % found.length])}
        />
      </div>
      <div class="gm-split">
        <div class="gm-side">
          <SourceListing program={program} />
          {chosen && <NodeDetails row={chosen} rows={rows} pick={pick} />}
        </div>
        <Diagram
          id={key}
          title={`${program.title} after ${name}`}
          items={items}
          contentOf={(card) => ({ rows: rowsOf(card) })}
          shape={[showsChecks]}
          isMarked={matches(query)}
        />
      </div>
      <Legend kinds={new Set(rows.map((row) => row.kind))} />
    </>
  );
}

function Legend({ kinds }: { kinds: Set<Kind> }) {
  return (
    <div class="gm-bar gm-footer gm-legend">
      {(Object.keys(SYMBOLS) as Kind[])
        .filter((kind) => kinds.has(kind))
        .map((kind) => (
          <span key={kind} data-kind={kind}>
            <svg viewBox="-6 -6 12 12" width="12" height="12" aria-hidden="true">
              <path class="gm-symbol" d={SYMBOLS[kind][0]} />
            </svg>
            {SYMBOLS[kind][1]}
          </span>
        ))}
      <span class="gm-spacer" />
      <span>↑ ↓ nodes · ← input · → user</span>
    </div>
  );
}

function NodeDetails({ row, rows, pick }: { row: Row; rows: Row[]; pick(row: Row): void }) {
  const { answer, error } = useAnswer<Details>(row.place && { ask: "details", place: row.place });
  const links = (title: string, look: string, others: Row[]) =>
    others.length > 0 && (
      <>
        <dt>{title}</dt>
        <dd>
          {others.map((other) => (
            <button
              key={other.id}
              type="button"
              class={`gm-chip ${look}`}
              onClick={() => pick(other)}
            >
              {other.name || other.text}
            </button>
          ))}
        </dd>
      </>
    );
  return (
    <section class="gm-details" aria-label="Node details">
      <Snippet text={rowText(row)} />
      <dl>
        <dt>kind</dt>
        <dd>
          {SYMBOLS[row.kind][1]}
          {row.type && <code class="gm-chip">{row.type}</code>}
        </dd>
        {links(
          "inputs",
          "gm-input",
          rows.filter((other) => row.inputs.includes(other.id)),
        )}
        {links(
          "users",
          "gm-user",
          rows.filter((other) => other.inputs.includes(row.id)),
        )}
        {answer?.scope && (
          <>
            <dt>scope</dt>
            <dd>{answer.scope}</dd>
          </>
        )}
        {answer?.names.map(([set, names]) => (
          <>
            <dt>{set}</dt>
            <dd>
              <code>{names.join(", ")}</code>
            </dd>
          </>
        ))}
      </dl>
      {row.place && (
        <pre>{answer?.syntax.join("\n") ?? error ?? "Asking the kernel for its syntax…"}</pre>
      )}
    </section>
  );
}
