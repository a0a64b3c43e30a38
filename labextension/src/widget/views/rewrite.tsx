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
import { linePlace, useSession } from "../session";

type Notice = { text: string; isError?: boolean };

export function RewriteView() {
  const { overview, ask, selection, select } = useSession();
  const [tree, setTree] = useState<Tree>();
  const [notice, setNotice] = useState<Notice>();
  const [comparison, setComparison] = useState<Comparison>();
  const [isBusy, setBusy] = useState(false);
  const [name, setName] = useState("");
  const [callArguments, setCallArguments] = useState("");
  const pane = useRef<HTMLDivElement>(null);

  async function request<Answer>(question: Parameters<Ask>[0], use: (answer: Answer) => void) {
    setBusy(true);
    setNotice(undefined);
    try {
      use(await ask<Answer>(question));
    } catch (error) {
      setNotice({ text: (error as Error).message, isError: true });
    }
    setBusy(false);
  }
  const change = (question: Parameters<Ask>[0]) =>
    request<Tree>(question, (next) => {
      setTree(next);
      setComparison(undefined);
    });
  const edit = (record: object) => change({ ask: "edit", record });
  useEffect(() => void change({ ask: "tree" }), []);

  // The tree counts lines from the start of its own text, which in a cell is under the magic.
  const { cellText, sources, isTree } = overview;
  const offset = sources[0].first - (tree?.isCell && !isTree ? 0 : 1);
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
  const heading = cellText.match(/^\s*.*\n/)?.[0] ?? "";
  const newText = heading + (cellText.endsWith("\n") ? tree.code : tree.code.replace(/\r?\n$/, ""));
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(newText);
      setNotice({ text: "Copied the edited code." });
    } catch {
      setNotice({
        text: "The browser does not let this page copy; select the code instead.",
        isError: true,
      });
    }
  };
  const writeBack = (event: MouseEvent) => {
    const detail: WriteBack = { expected: cellText, text: newText };
    const offer = new CustomEvent(WRITE_BACK, {
      detail,
      bubbles: true,
      composed: true,
      cancelable: true,
    });
    if (event.target?.dispatchEvent(offer)) {
      detail.refusal = "Writing back needs the plug-in for JupyterLab or Notebook 7; use Copy.";
    }
    if (!detail.refusal) overview.cellText = newText;
    setNotice({
      text:
        detail.refusal ?? "The cell now has this code. Undo in the cell brings the old one back.",
      isError: !!detail.refusal,
    });
  };
  return (
    <>
      <div class="gm-bar" aria-busy={isBusy}>
        <Button disabled={!tree.edits || isBusy} onClick={() => change({ ask: "undo" })}>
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
        <Button
          disabled={isBusy}
          onClick={() => request({ ask: "compare", arguments: callArguments }, setComparison)}
        >
          Run and compare
        </Button>
        <Button onClick={copy}>Copy</Button>
        {cellText && (
          <Button primary disabled={isBusy || newText === cellText} onClick={writeBack}>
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
            <NodeEditor key={node.name + node.code} node={node} edit={edit} isBusy={isBusy} />
          ) : (
            <p class="gm-details gm-hint">Select a statement to edit it.</p>
          )}
        </div>
        <TextDifference lines={tree.diff} offset={offset} />
      </div>
    </>
  );
}

function NodeEditor({
  node,
  edit,
  isBusy,
}: {
  node: TreeNode;
  edit(record: object): void;
  isBusy: boolean;
}) {
  const [source, setSource] = useState(node.code);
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
            defaultValue={value}
            onKeyDown={(e) =>
              e.key === "Enter" &&
              edit({ edit: "set_arg", node: node.name, key, value: e.currentTarget.value })
            }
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
