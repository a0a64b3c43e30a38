/** Commands that put a magic above the selected cells or take it away, and one for every cell. */

import type { JupyterFrontEnd } from "@jupyterlab/application";
import type { ICommandPalette } from "@jupyterlab/apputils";
import type { INotebookTracker, Notebook, NotebookPanel } from "@jupyterlab/notebook";
import { LabIcon } from "@jupyterlab/ui-components";

const LOAD = "%load_ext jupyter_graphmode";
const LOAD_QUIETLY = "get_ipython().extension_manager.load_extension('jupyter_graphmode')";
const LOADS = /^\s*%(re)?load_ext\s+jupyter_graphmode\b.*/m;
const EVERY_CELL = "%config GraphMode.every_cell";
const EVERY_CELL_LINE = /(^|\r?\n)%config\s+GraphMode\.every_cell\s*=\s*True\b.*/;
const CELL_MAGIC = /^\s*%%(\S*)(.*)(\r?\n|$)/;
const SHARED_FLAG =
  /\s+--((compile|device|rewrite|show)(=|\s+)\S+|(no-)?(fastmath|strict|check|quiet)\b)/g;
// What only `%%sparsify` takes waits in a comment while the cell is under `%%graphmode`.
const SET_ASIDE = /\s*# for sparsify: ([^#]*)/;
const OURS = ["graphmode", "sparsify"];

type ISharedCell = NonNullable<Notebook["model"]>["sharedModel"]["cells"][number];

const icon = new LabIcon({
  name: "jupyter-graphmode:bolt",
  svgstr:
    '<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">' +
    '<path class="jp-icon3" fill="#616161" d="M14 2 5 14h6l-1 8 9-12h-6z"/></svg>',
});

const magicOf = (source: string) => CELL_MAGIC.exec(source)?.[1];

function selectedCode(notebook: Notebook | undefined) {
  const cells = notebook?.widgets.filter((cell) => notebook.isSelectedOrActive(cell)) ?? [];
  return cells
    .filter((cell) => cell.model.type === "code" && !cell.readOnly)
    .map((cell) => cell.model.sharedModel)
    .filter((cell) => !LOADS.test(cell.source)) // a cell cannot use the magic that it loads
    .filter((cell) => [undefined, ...OURS].includes(magicOf(cell.source)));
}

/** The magic's line, with the flags of the one that it replaces. */
function heading(magic: string, source: string): string {
  const rest = CELL_MAGIC.exec(source)?.[2] ?? "";
  if (magic === "sparsify") return `%%sparsify${rest.replace(SET_ASIDE, " $1")}`;
  const [flags, ...comment] = rest.split("#");
  const own = flags.replace(SHARED_FLAG, "").trim();
  const shared = flags.match(SHARED_FLAG)?.join("") ?? "";
  const notes = [...(own ? [` for sparsify: ${own} `] : []), ...comment];
  return `%%graphmode${shared}${notes.length ? " " : ""}${["", ...notes].join("#")}`.trimEnd();
}

/** The cell that loads the extension, which is added if the notebook lacks one. */
function loadingCell(notebook: Notebook, before: ISharedCell | undefined) {
  const shared = notebook.model?.sharedModel;
  const found = shared?.cells.find((cell) => cell.cell_type === "code" && LOADS.test(cell.source));
  if (found || !shared) return found;
  const active = notebook.activeCell;
  const at = before ? shared.cells.indexOf(before) : 0;
  const made = shared.insertCell(at, { cell_type: "code", source: LOAD });
  if (active) notebook.activeCellIndex = notebook.widgets.indexOf(active);
  return made;
}

/** The kernel takes requests in order, so this is done before any cell that is run next. */
function tellKernel({ sessionContext }: NotebookPanel, ...lines: string[]) {
  const code = [LOAD_QUIETLY, ...lines].join("\n");
  const send = () =>
    sessionContext.session?.kernel?.requestExecute({ code, silent: true, stop_on_error: false });
  if (!send()) sessionContext.ready.then(send);
}

function toggleMagic(panel: NotebookPanel, magic: string) {
  const cells = selectedCode(panel.content);
  const removes = cells.every((cell) => magicOf(cell.source) === magic);
  for (const cell of cells.filter((one) => removes || magicOf(one.source) !== magic)) {
    const length = CELL_MAGIC.exec(cell.source)?.[0].length ?? 0;
    cell.updateSource(0, length, removes ? "" : `${heading(magic, cell.source)}\n`);
  }
  if (!removes) {
    loadingCell(panel.content, cells[0]);
    tellKernel(panel);
  }
}

function compilesEveryCell(panel: NotebookPanel | null) {
  return !!panel?.model?.sharedModel.cells.some((cell) => EVERY_CELL_LINE.test(cell.source));
}

function toggleEveryCell(panel: NotebookPanel) {
  const turnsOn = !compilesEveryCell(panel);
  const cells = panel.model?.sharedModel.cells ?? [];
  if (turnsOn) {
    const cell = loadingCell(
      panel.content,
      cells.find((one) => one.cell_type === "code"),
    );
    const load = cell && LOADS.exec(cell.source);
    const end = load ? load.index + load[0].length : 0;
    cell?.updateSource(end, end, `\n${EVERY_CELL} = True`);
  } else {
    for (const cell of cells) {
      const line = EVERY_CELL_LINE.exec(cell.source);
      if (line) cell.updateSource(line.index, line.index + line[0].length, "");
    }
  }
  tellKernel(panel, `${EVERY_CELL} = ${turnsOn ? "True" : "False"}`);
}

export function addCommands(
  commands: JupyterFrontEnd["commands"],
  notebooks: INotebookTracker,
  palette: ICommandPalette | null,
) {
  const add = (
    name: string,
    act: (panel: NotebookPanel) => void,
    options: Omit<Parameters<typeof commands.addCommand>[1], "execute">,
  ) => {
    const command = `jupyter-graphmode:toggle-${name}`;
    const execute = () => {
      const panel = notebooks.currentWidget;
      if (!panel) return;
      act(panel);
      // Or Shift+Enter would press the toolbar's button again.
      const { activeCell, mode } = panel.content;
      if (mode === "edit") activeCell?.editor?.focus();
      else activeCell?.node.focus();
    };
    commands.addCommand(command, { ...options, execute });
    palette?.addItem({ command, category: "Graphmode" });
    notebooks.activeCellChanged.connect(() => commands.notifyCommandChanged(command));
  };
  for (const magic of OURS) {
    add(magic, (panel) => toggleMagic(panel, magic), {
      label: `Add or Remove %%${magic}`,
      caption: `Add or remove %%${magic}`,
      icon: (args) => (args.toolbar ? icon : undefined),
      isEnabled: () => selectedCode(notebooks.currentWidget?.content).length > 0,
      isVisible: (args) => !args.toolbar || notebooks.activeCell?.model.type === "code",
    });
  }
  add("every-cell", toggleEveryCell, {
    label: "Compile Every Cell",
    isEnabled: () => !!notebooks.currentWidget,
    isToggled: () => compilesEveryCell(notebooks.currentWidget),
  });
}
