/** Commands that put a magic above the selected cells, or take it away. */

import type { JupyterFrontEnd } from "@jupyterlab/application";
import type { ICommandPalette } from "@jupyterlab/apputils";
import type { INotebookTracker, Notebook } from "@jupyterlab/notebook";
import { LabIcon } from "@jupyterlab/ui-components";

const LOAD = "%load_ext jupyter_graphmode";
const LOADS = /^\s*%(re)?load_ext\s+jupyter_graphmode\b/m;
const CELL_MAGIC = /^(\s*%%)(\S*).*(\r?\n|$)/;
const OURS = ["graphmode", "sparsify"];

const icon = new LabIcon({
  name: "jupyter-graphmode:bolt",
  svgstr:
    '<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">' +
    '<path class="jp-icon3" fill="#616161" d="M14 2 5 14h6l-1 8 9-12h-6z"/></svg>',
});

const magicOf = (source: string) => CELL_MAGIC.exec(source)?.[2];

function selectedCode(notebook: Notebook | undefined) {
  const cells = notebook?.widgets.filter((cell) => notebook.isSelectedOrActive(cell)) ?? [];
  return cells
    .filter((cell) => cell.model.type === "code" && !cell.readOnly)
    .map((cell) => cell.model.sharedModel)
    .filter((cell) => !LOADS.test(cell.source)) // a cell cannot use the magic that it loads
    .filter((cell) => [undefined, ...OURS].includes(magicOf(cell.source)));
}

function toggle(notebook: Notebook, magic: string) {
  const cells = selectedCode(notebook);
  const removes = cells.every((cell) => magicOf(cell.source) === magic);
  for (const cell of cells.filter((one) => removes || magicOf(one.source) !== magic)) {
    const length = CELL_MAGIC.exec(cell.source)?.[0].length ?? 0;
    cell.updateSource(0, length, removes ? "" : `%%${magic}\n`);
  }
  const shared = notebook.model?.sharedModel;
  if (!removes && shared && !shared.cells.some((cell) => LOADS.test(cell.source))) {
    const active = notebook.activeCell;
    shared.insertCell(shared.cells.indexOf(cells[0]), { cell_type: "code", source: LOAD });
    if (active) notebook.activeCellIndex = notebook.widgets.indexOf(active);
  }
}

export function addCommands(
  commands: JupyterFrontEnd["commands"],
  notebooks: INotebookTracker,
  palette: ICommandPalette | null,
) {
  const current = () => notebooks.currentWidget?.content;
  for (const magic of OURS) {
    const command = `jupyter-graphmode:toggle-${magic}`;
    commands.addCommand(command, {
      label: `Add or Remove %%${magic}`,
      caption: `Add or remove %%${magic}`,
      icon: (args) => (args.toolbar ? icon : undefined),
      isEnabled: () => selectedCode(current()).length > 0,
      isVisible: (args) => !args.toolbar || notebooks.activeCell?.model.type === "code",
      execute() {
        const notebook = current();
        if (notebook) toggle(notebook, magic);
      },
    });
    palette?.addItem({ command, category: "Graphmode" });
    notebooks.activeCellChanged.connect(() => commands.notifyCommandChanged(command));
  }
}
