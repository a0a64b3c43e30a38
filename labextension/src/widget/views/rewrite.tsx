/** Edits the symbol tree, which lives in the kernel; every edit answers with the new state. */

import { useEffect, useRef, useState } from "preact/hooks";
import { WRITE_BACK, type WriteBack } from "../../protocol";
import { Code, changedWords, Snippet, tokenised } from "../code";
import {
  Button,
  clamp,
  classes,
  count,
  duration,
  Empty,
  keys,
  Meter,
  Sentence,
  useReveal,
} from "../controls";
import type { Ask, Comparison, DiffLine, Tree, TreeNode } from "../data";
import { linePlace, useKept, useSession } from "../session";

type Notice = { text: string; isError?: boolean };

/** An argument that has been typed, and not yet applied. */
interface Typed {
  node: string;
  /** The statement as it was then. */
  code: string;
  key: number | string;
  value: string;
}

export function RewriteView() {
  const { overview, ask, selection, select } = useSession();
  const [tree, setTree] = useKept<Tree | undefined>("tree", undefined);
  const [notice, setNotice] = useState<Notice>();
  const [comparison, setComparison] = useKept<Comparison | undefined>("comparison", undefined);
  const [isBusy, setBusy] = useState(false);
  const [name, setName] = useKept("tree node", "");
  const [callArguments, setCallArguments] = useKept("call arguments", "");
  const [typed, setTyped] = useKept<Typed[]>("typed arguments", []);
  // Undo and redo in the cell may bring back any of these.
  const [cellTexts, setCellTexts] = useKept("cell texts", [overview.cellText]);
  const pane = useRef<HTMLDivElement>(null);

  async function waitFor(work: () => Promise<unknown>) {
    setBusy(true);
    setNotice(undefined);
    try {
      await work();
    } catch (error) {
      setNotice({ text: (error as Error).message, isError: true });
    }
    setBusy(false);
  }
  async function change(question: Parameters<Ask>[0]) {
    const next = await ask<Tree>(question);
    setTree(next);
    setComparison(undefined);
    return next;
  }
  const edit = (record: object) => waitFor(() => change({ ask: "edit", record }));
  useEffect(() => void waitFor(async () => setTree(await ask<Tree>({ ask: "tree" }))), []);

  // The tree counts lines from the start of its own text, which in a cell is under the magic.
  const { cellText, heading } = overview;
  const offset = overview.bodyLine - 1;
  const onLine = (one: TreeNode) =>
    one.line > 0 && selection.place?.[0] === 0 && selection.place[1] === one.line + offset;
  const node = tree?.nodes.find(name ? (one) => one.name === name : onLine);
  useReveal(pane, [".gm-selected"], [node?.name]);
  if (!tree)
    return (
      <Empty>
        <Sentence text={notice?.text ?? "Asking the kernel for the symbol tree…"} />
      </Empty>
    );

  const pick = (one: TreeNode) => {
    setName(one.name);
    select({ place: one.line ? linePlace(0, one.line + offset) : null });
  };
  const move = (by: number) => () =>
    pick(tree.nodes[clamp((node ? tree.nodes.indexOf(node) : -1) + by, 0, tree.nodes.length - 1)]);
  const pending = typed.filter((one) =>
    tree.nodes.some((other) => other.name === one.node && other.code === one.code),
  );
  /** What is typed counts, whether or not Enter was pressed. */
  const withArguments = (use: (now: Tree) => unknown) =>
    waitFor(async () => {
      let now = tree;
      for (const [k, { node, key, value }] of pending.entries()) {
        now = await change({ ask: "edit", record: { edit: "set_arg", node, key, value } });
        const code = now.nodes.find((one) => one.name === node)?.code ?? "";
        for (const later of pending.filter((one) => one.node === node)) later.code = code;
        setTyped(pending.slice(k + 1));
      }
      await use(now);
    });
  const wholeCell = ({ code }: Tree) =>
    heading + (cellText.endsWith("\n") ? code : code.replace(/\r?\n$/, ""));
  const copy = async (now: Tree) => {
    try {
      await navigator.clipboard.writeText(wholeCell(now));
    } catch {
      throw new Error("The browser does not let this page copy; select the code instead.");
    }
    setNotice({ text: "Copied the edited code." });
  };
  const writeBack = (now: Tree) => {
    const text = wholeCell(now);
    offerToCell(pane.current as Element, cellTexts, text);
    setCellTexts([...new Set([text, ...cellTexts])]);
    setNotice({ text: "The cell now has this code. Undo in the cell brings the old one back." });
  };
  const compare = async () =>
    setComparison(await ask<Comparison>({ ask: "compare", arguments: callArguments }));
  const hasNews = tree.edits > 0 || pending.length > 0 || cellTexts.length > 1;
  return (
    <>
      <div class="gm-bar" aria-busy={isBusy}>
        <Button
          disabled={!tree.edits || isBusy}
          onClick={() => waitFor(() => change({ ask: "undo" }))}
        >
          Undo
        </Button>
        <span class="gm-hint">
          {isBusy ? "waiting for the kernel…" : count(tree.edits, "edit")}
        </span>
        <span class="gm-spacer" />
        {!tree.isCell && (
          <input
            type="text"
            aria-label="Arguments"
            placeholder="arguments, as in a call"
            value={callArguments}
            onInput={(e) => setCallArguments(e.currentTarget.value)}
          />
        )}
        <Button disabled={isBusy} onClick={() => withArguments(compare)}>
          Run and compare
        </Button>
        <Button onClick={() => withArguments(copy)}>Copy</Button>
        {cellText && (
          <Button primary disabled={isBusy || !hasNews} onClick={() => withArguments(writeBack)}>
            Write to cell
          </Button>
        )}
      </div>
      {tree.offers.length > 0 && (
        <div class="gm-bar gm-offers">
          <span class="gm-hint">Offered</span>
          {tree.offers.map((offer) => (
            <button
              key={offer.name}
              type="button"
              class="gm-button"
              title={offer.reason}
              disabled={isBusy}
              onClick={() => edit(offer.record)}
            >
              {offer.name}
              {offer.change && <code>{offer.change}</code>}
            </button>
          ))}
        </div>
      )}
      {notice && (
        <p
          class={classes("gm-caption", notice.isError && "gm-error")}
          role={notice.isError ? "alert" : "status"}
        >
          <b>{notice.isError ? "✗" : "✓"}</b>
          <span>
            <Sentence text={notice.text} />
          </span>
        </p>
      )}
      {comparison && <Verdicts {...comparison} />}
      <div
        class="gm-split gm-halves"
        style={{ "--lines": Math.max(tree.nodes.length + 8, tree.diff.length) }}
      >
        <div class="gm-side">
          <div
            ref={pane}
            class="gm-listing gm-tree"
            role="listbox"
            aria-label="Symbol tree"
            tabIndex={0}
            onKeyDown={keys({ ArrowUp: move(-1), ArrowDown: move(1) })}
          >
            {tree.nodes.map((one) => {
              const link =
                (node?.inputs.includes(one.name) && "input") ||
                (node?.users.includes(one.name) && "user");
              return (
                <div
                  key={one.name}
                  role="option"
                  aria-selected={one === node}
                  data-node={one.name}
                  class={classes("gm-line", one === node && "gm-selected")}
                  onClick={() => pick(one)}
                >
                  <span class="gm-kind">{one.kind}</span>
                  <span class="gm-guides" style={{ "--depth": one.depth }} />
                  <Snippet text={one.code.split("\n")[0]} />
                  {link && <span class={`gm-chip gm-${link}`}>{link}</span>}
                </div>
              );
            })}
          </div>
          {node && node.kind !== "Input" ? (
            <NodeEditor
              key={node.name + node.code}
              node={node}
              edit={edit}
              isBusy={isBusy}
              typed={pending}
              setTyped={setTyped}
              apply={() => withArguments(() => {})}
            />
          ) : (
            <p class="gm-details gm-hint">Select a statement to edit it.</p>
          )}
        </div>
        <TextDifference lines={tree.diff} offset={offset} />
      </div>
    </>
  );
}

/** The plug-in puts `text` in the cell, if that has one of the `expected` texts. Or this throws. */
function offerToCell(from: Element, expected: string[], text: string) {
  let refusal: string | undefined;
  for (const one of expected) {
    const detail: WriteBack = { expected: one, text };
    const options = { detail, bubbles: true, composed: true, cancelable: true };
    if (from.dispatchEvent(new CustomEvent(WRITE_BACK, options)))
      throw new Error("Writing back needs the plug-in for JupyterLab or Notebook 7; use Copy.");
    refusal = detail.refusal;
    if (!refusal) return;
  }
  throw new Error(refusal);
}

interface EditorProps {
  node: TreeNode;
  edit(record: object): void;
  isBusy: boolean;
  typed: Typed[];
  setTyped(typed: Typed[]): void;
  apply(): void;
}

function NodeEditor({ node, edit, isBusy, typed, setTyped, apply }: EditorProps) {
  const [source, setSource] = useKept(`draft ${node.name} ${node.code}`, node.code);
  const isOf = (key: Typed["key"]) => (one: Typed) => one.node === node.name && one.key === key;
  const type = (key: Typed["key"], value: string, applied: string) => {
    const others = typed.filter((one) => !isOf(key)(one));
    setTyped(
      value === applied ? others : [...others, { node: node.name, code: node.code, key, value }],
    );
  };
  const act = (title: string, record: object) => (
    <Button disabled={isBusy} onClick={() => edit({ node: node.name, ...record })}>
      {title}
    </Button>
  );
  return (
    <section class="gm-details gm-editor" aria-label="Node editor">
      <textarea
        aria-label="Code"
        spellcheck={false}
        rows={clamp(source.split("\n").length, 1, 5)}
        value={source}
        onInput={(e) => setSource(e.currentTarget.value)}
      />
      <div class="gm-bar">
        {act("Replace", { edit: "replace", source })}
        {act("Insert before", { edit: "insert", side: "before", source })}
        {act("Insert after", { edit: "insert", side: "after", source })}
        {act("Erase", { edit: "erase" })}
      </div>
      {node.args.map(([key, value]) => (
        <label key={key}>
          <span>{typeof key === "number" ? `argument ${key}` : key}</span>
          <input
            type="text"
            title="Enter applies the change"
            spellcheck={false}
            value={typed.find(isOf(key))?.value ?? value}
            onInput={(e) => type(key, e.currentTarget.value, value)}
            onKeyDown={(e) => e.key === "Enter" && apply()}
          />
        </label>
      ))}
    </section>
  );
}

function TextDifference({ lines, offset }: { lines: DiffLine[]; offset: number }) {
  const pane = useRef<HTMLDivElement>(null);
  useReveal(pane, ["[data-sign]"], [lines]);
  const tokens = tokenised(lines.map(([, , text]) => text));
  // A run of removed lines is followed by what replaced it, line for line.
  const others = new Map<number, string>();
  for (const run of lines
    .map(([sign]) => sign)
    .join("")
    .matchAll(/(-+)(\++)/g)) {
    const [start, length] = [run.index, run[1].length];
    for (let k = start; k < start + Math.min(length, run[2].length); k++) {
      others.set(k, lines[k + length][2]).set(k + length, lines[k][2]);
    }
  }
  return (
    <div ref={pane} class="gm-listing gm-main" role="region" aria-label="Difference" tabIndex={0}>
      {lines.map(([sign, line, text], k) => (
        <div key={k} class="gm-line" data-sign={sign.trim() || undefined}>
          <span class="gm-gutter">{sign === " " ? line + offset : sign.replace("-", "−")}</span>
          <Code tokens={tokens[k]} marks={changedWords(text, others.get(k))} />
        </div>
      ))}
    </div>
  );
}

function Verdicts({ seconds: [before, after], values }: Comparison) {
  const others = values.filter(([, verdict]) => verdict !== "same");
  const same = values.length - others.length;
  const marks: Record<string, string> = { close: "≈", different: "✗" };
  return (
    <ul class="gm-facts" aria-label="Comparison">
      {[before, after].map((seconds, k) => (
        <li key={k} class="gm-timing">
          <b>{k ? "After" : "Before"}</b>
          <Meter share={seconds / Math.max(before, after)} />
          <span>{duration(seconds)}</span>
          {k > 0 && <span class="gm-hint">one run of each, in plain Python</span>}
        </li>
      ))}
      {values.every(([, verdict]) => verdict === "unknown") && (
        <li data-holds="true">
          <b>✓ Same</b>
          <span>neither version gives a value to compare; all else that they reach ends alike</span>
        </li>
      )}
      {same > 0 && (
        <li data-holds="true">
          <b>✓ Same</b>
          <span>{others.length ? count(same, "value") : `all ${count(same, "value")}`}</span>
        </li>
      )}
      {others.map(([name, verdict, text]) => (
        <li key={name} data-holds={verdict === "different" ? "false" : undefined}>
          <b>{`${marks[verdict] ?? "·"} ${verdict[0].toUpperCase()}${verdict.slice(1)}`}</b>
          <span>
            <code>{name}</code> {text}
          </span>
        </li>
      ))}
    </ul>
  );
}
