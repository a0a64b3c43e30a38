/** The unfolded inspector: a row of tabs over one view. */

import { type FunctionComponent, render } from "preact";
import { useErrorBoundary, useState } from "preact/hooks";
import { Empty, keys } from "./controls";
import type { Ask, Overview, Program, View } from "./data";
import { type Selection, type Session, SessionContext } from "./session";
import diagrams from "./styles/diagrams.css";
import frame from "./styles/frame.css";
import listings from "./styles/listings.css";
import sparse from "./styles/sparse.css";
import theme from "./styles/theme.css";
import { GraphView } from "./views/graph";
import { KernelsView } from "./views/kernels";
import { PassesView } from "./views/passes";
import { PhiView } from "./views/phi";
import { RewriteView } from "./views/rewrite";
import { SourceView } from "./views/source";
import { SparseView } from "./views/sparse";

const VIEWS: Record<View, [title: string, hint: string, FunctionComponent]> = {
  source: ["Source", "How each line ran", SourceView],
  graph: ["Graph", "Blocks, nodes and edges", GraphView],
  phi: ["Phi", "How variables became a graph, step by step", PhiView],
  passes: ["Passes", "What each pass changed", PassesView],
  kernels: ["Kernels", "The generated code", KernelsView],
  rewrite: ["Rewrite", "Edit the symbol tree", RewriteView],
  sparse: ["Sparse", "What %%sparsify changed", SparseView],
};

function Panel({ view }: { view: View }) {
  const [error] = useErrorBoundary();
  const Content = VIEWS[view][2];
  return (
    <div class={`gm-panel gm-${view}-view`} role="tabpanel" aria-label={VIEWS[view][0]}>
      {error ? <Empty>This view failed, which is our bug: {String(error)}</Empty> : <Content />}
    </div>
  );
}

function toggleScreen(event: MouseEvent) {
  if (document.fullscreenElement) document.exitFullscreen();
  else (event.currentTarget as Element).closest(".gm-inspector")?.requestFullscreen();
}

function Inspector({ overview, first, ask }: { overview: Overview; first: View; ask: Ask }) {
  const [view, show] = useState(first);
  const [selection, select] = useState<Selection>({ place: null });
  const [program, choose] = useState<Program>();
  const [showsChecks, setShowsChecks] = useState(false);
  const shared = { selection, select, show, program, choose, showsChecks, setShowsChecks };
  const [kept] = useState(new Map<string, unknown>());
  const session: Session = { overview, ask, kept, ...shared };
  const views = (Object.keys(VIEWS) as View[]).filter((one) =>
    overview.isTree ? one === "rewrite" : one !== "sparse" || overview.sparse || first === one,
  );
  const move = (by: number) => (event: KeyboardEvent) => {
    const next = (views.indexOf(view) + by + views.length) % views.length;
    show(views[next]);
    ((event.currentTarget as HTMLElement).children[next] as HTMLElement).focus();
  };
  return (
    <SessionContext.Provider value={session}>
      <div class="gm-head">
        <div
          class="gm-tabs"
          role="tablist"
          onKeyDown={keys({ ArrowLeft: move(-1), ArrowRight: move(1) })}
        >
          {views.map((one) => (
            <button
              key={one}
              type="button"
              role="tab"
              title={VIEWS[one][1]}
              aria-selected={one === view}
              tabIndex={one === view ? 0 : -1}
              onClick={() => show(one)}
            >
              {VIEWS[one][0]}
            </button>
          ))}
        </div>
        {document.fullscreenEnabled && (
          <button type="button" aria-label="Full screen" title="Full screen" onClick={toggleScreen}>
            <svg viewBox="0 0 14 14" width="14" height="14" aria-hidden="true">
              <path d="M1 5V1h4M9 1h4v4M13 9v4H9M5 13H1V9" />
            </svg>
          </button>
        )}
      </div>
      <Panel key={view} view={view} />
    </SessionContext.Provider>
  );
}

export function mount(host: HTMLElement, overview: Overview, view: View, ask: Ask): () => void {
  host.className = "gm-inspector tex2jax_ignore";
  host.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the arrow keys
  render(
    <>
      <style>{[theme, frame, listings, diagrams, sparse].join("")}</style>
      <Inspector overview={overview} first={view} ask={ask} />
    </>,
    host,
  );
  return () => render(null, host);
}
