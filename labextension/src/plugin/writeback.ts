/** Puts edited code into the cell above the inspector that sent it, as one step of its undo. */

import type { NotebookPanel } from "@jupyterlab/notebook";
import { WRITE_BACK, type WriteBack } from "../protocol";

export function acceptWriteBack(panel: NotebookPanel) {
  panel.node.addEventListener(WRITE_BACK, (event) => {
    const path = event.composedPath();
    const cell = panel.content.widgets.find((one) => path.includes(one.node));
    if (!cell) return;
    event.preventDefault();
    const request = (event as CustomEvent<WriteBack>).detail;
    const shared = cell.model.sharedModel;
    if (cell.readOnly) {
      request.refusal = "The cell is read-only, so it was left as it is.";
    } else if (shared.source !== request.expected) {
      request.refusal =
        "The cell has changed since it ran, so it was left as it is. Run it again, or use Copy.";
    } else {
      shared.updateSource(0, shared.source.length, request.text);
    }
  });
}
