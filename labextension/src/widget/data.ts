/** The data that `jupyter_graphmode/inspector/` sends. */

export type View = "source" | "graph" | "phi" | "passes" | "kernels" | "rewrite" | "sparse";

/** Columns count UTF-8 bytes. */
export type Place = [source: number, line: number, column: number, end: number, endColumn: number];

export type Ask = <Answer>(question: { ask: string; [field: string]: unknown }) => Promise<Answer>;

export interface Overview {
  format: number;
  sources: Source[];
  lines: LineNote[];
  times: Time[];
  summary: string[];
  remarks: string[];
  compileSeconds: number;
  parsed: Program[];
  compiled: Program[];
  /** The whole cell as it was run; empty where there is no cell to write to. */
  cellText: string;
  /** The part of that before the code, and the number of the code's first line. */
  heading: string;
  bodyLine: number;
  isTree: boolean;
  sparse: Sparse | null;
  /** Of the matrices that the cell names, where they are named. */
  formats: [line: number, from: number, to: number, format: string][];
}

export interface Source {
  title: string;
  first: number;
  lines: string[];
}

export type Tier = "native" | "library" | "python" | "slow" | "exit";

export interface LineNote {
  source: number;
  line: number;
  tier: Tier | null;
  /** Otherwise the tier is how the line runs if it is reached. */
  isSure: boolean;
  reasons: string[];
  seconds: number;
  types: [name: string, type: string, isAssigned: boolean][];
}

export interface Time {
  source: number;
  line: number;
  /** Beyond `line` for statements that ran as one. */
  last: number;
  tier: Tier;
  seconds: number;
}

export interface Program {
  title: string;
  place: Place | null;
  isCompiled: boolean;
  rows: PackedRow[];
  stages: Stage[];
  events: PhiEvent[];
  kernels: Kernel[];
}

type PackedRow = [number, string, string, string, Kind, number[], Place | []];

export type Kind = "phi" | "value" | "array" | "call" | "store" | "flow" | "check" | "python";

export interface Row {
  id: number;
  name: string;
  text: string;
  type: string;
  kind: Kind;
  inputs: number[];
  place: Place | null;
}

export function rowAt(program: Program, position: number): Row {
  const [id, name, text, type, kind, inputs, place] = program.rows[position];
  return { id, name, text, type, kind, inputs, place: place.length ? place : null };
}

export function rowText({ name, text }: Pick<Row, "name" | "text">): string {
  return name && text ? `${name} = ${text}` : name || text;
}

export interface Stage {
  name: string;
  purpose: string;
  seconds: number;
  items: Item[];
}

export type Item = Card | Region;

export interface Card {
  id: string;
  title: string;
  place: Place | null;
  /** Positions in the program's rows. */
  rows: number[];
  to: [card: string, label: string][];
}

export interface Region {
  id: string;
  kind: "if" | "loop";
  place: Place | null;
  arms: Item[][];
}

export function cardsIn(items: Item[]): Card[] {
  return items.flatMap((item) => ("arms" in item ? item.arms.flatMap(cardsIn) : item));
}

export interface PhiEvent {
  kind: "write" | "read" | "phi" | "mature" | "argument" | "remove" | "keep";
  card: string;
  variable: string;
  label: string;
  nodes: [id: number, name: string][];
  place: Place | null;
  reason: string;
}

export interface Fact {
  topic: string;
  holds: boolean;
  text: string;
}

export interface Kernel {
  title: string;
  code: string[];
  /** For each line of the code. */
  origins: ([node: number, place: Place] | null)[];
  /** The rows that a kernel fuses. */
  nodes: number[];
  facts: Fact[];
  isForGpu: boolean;
}

export interface Machine {
  fact: Fact;
  assembly: string[];
}

export interface Details {
  syntax: string[];
  scope: string;
  names: [set: string, names: string[]][];
}

export type DiffLine = [sign: " " | "+" | "-", line: number, text: string];

export interface TreeNode {
  name: string;
  kind: string;
  code: string;
  depth: number;
  line: number;
  args: [key: number | string, code: string][];
  inputs: string[];
  users: string[];
}

export interface Tree {
  nodes: TreeNode[];
  diff: DiffLine[];
  code: string;
  edits: number;
  offers: { record: object; name: string; change: string; reason: string }[];
  isCell: boolean;
}

export interface Comparison {
  seconds: [before: number, after: number];
  values: [name: string, verdict: string, text: string][];
}

export interface Sparse {
  sources: {
    name: string;
    original: string;
    rewritten: string;
    first_line: number;
    origins: number[];
  }[];
  variables: Matrix[];
  events: {
    kind: string;
    source: string;
    line: number;
    text: string;
    bytes: number;
    count: number;
    cell_line: number;
  }[];
}

export interface Matrix {
  name: string;
  format: string;
  dtype: string;
  shape: number[];
  stored: number;
  density: number;
  bytes: number;
  dense_bytes: number;
  pattern: number[][] | null;
}
