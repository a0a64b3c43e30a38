/** The JupyterLab and Notebook 7 plug-in. The widget works without it. */

import type { JupyterFrontEndPlugin } from "@jupyterlab/application";
import { ICommandPalette } from "@jupyterlab/apputils";
import { INotebookTracker } from "@jupyterlab/notebook";
import { addCommands } from "./commands";
import { showSavedOutputs } from "./output";
import { acceptWriteBack } from "./writeback";

const plugin: JupyterFrontEndPlugin<void> = {
  id: "jupyter-graphmode:plugin",
  description: "Adds and removes the graphmode magics, and serves the inspector.",
  autoStart: true,
  requires: [INotebookTracker],
  optional: [ICommandPalette],
  activate(app, notebooks: INotebookTracker, palette: ICommandPalette | null) {
    addCommands(app.commands, notebooks, palette);
    app.docRegistry.addWidgetExtension("Notebook", {
      createNew(panel: Parameters<typeof acceptWriteBack>[0]) {
        showSavedOutputs(panel);
        acceptWriteBack(panel);
      },
    });
  },
};

export default plugin;
