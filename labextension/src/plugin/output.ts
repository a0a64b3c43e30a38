/**
 * Shows an inspector's static view until its widget is live. In a reopened notebook that may be
 * never, and the widget alone would say only that its model was not found.
 */

import type { IRenderMime, IRenderMimeRegistry } from "@jupyterlab/rendermime";
import { Panel } from "@lumino/widgets";
import { LIVE_CLASS, MIME_TYPE } from "../protocol";

const WIDGET = "application/vnd.jupyter.widget-view+json";
const BEFORE_WIDGETS = -20; // their rank is -10, and a tie goes to whichever loaded first

class SavedOrLive extends Panel implements IRenderMime.IRenderer {
  private readonly observer = new MutationObserver(() => this.showOne());

  constructor(private readonly renderers: IRenderMimeRegistry) {
    super();
    this.addClass("gm-output");
    this.observer.observe(this.node, { childList: true, subtree: true });
  }

  /** It reads only the standard parts of the output, so it shows that of any release. */
  async renderModel(model: IRenderMime.IMimeModel) {
    for (const old of [...this.widgets]) old.dispose();
    const add = (type: string) => {
      const renderer = this.renderers.createRenderer(type);
      this.addWidget(renderer);
      return renderer.renderModel(model);
    };
    const saved = add("text/html" in model.data ? "text/html" : "text/plain");
    if (model.trusted && WIDGET in model.data && this.renderers.getFactory(WIDGET)) {
      add(WIDGET).catch(() => {}); // the static view stays
      this.showOne();
    }
    await saved;
  }

  private showOne() {
    const [saved, live] = this.widgets;
    const isLive = !!live?.node.querySelector(`.${LIVE_CLASS}`);
    saved?.setHidden(isLive);
    live?.setHidden(!isLive);
  }

  dispose() {
    this.observer.disconnect();
    super.dispose();
  }
}

export function showSavedOutputs(renderers: IRenderMimeRegistry) {
  const createRenderer = () => new SavedOrLive(renderers);
  renderers.addFactory({ safe: true, mimeTypes: [MIME_TYPE], createRenderer }, BEFORE_WIDGETS);
}
