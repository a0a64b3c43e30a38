/**
 * Shows an inspector's static view until its widget is live. In a reopened notebook that may be
 * never, and the widget alone would say only that its model was not found.
 */

import type { NotebookPanel } from "@jupyterlab/notebook";
import type { IRenderMime } from "@jupyterlab/rendermime";
import { Panel } from "@lumino/widgets";
import { LIVE_CLASS, MIME_TYPE } from "../protocol";

const WIDGET = "application/vnd.jupyter.widget-view+json";
const BEFORE_WIDGETS = -20; // their rank is -10, and a tie goes to whichever loaded first

class SavedOrLive extends Panel implements IRenderMime.IRenderer {
  private readonly observer = new MutationObserver(() => this.showOne());
  private model?: IRenderMime.IMimeModel;
  private factory?: IRenderMime.IRendererFactory; // that made the widget's renderer

  constructor(private readonly notebook: NotebookPanel) {
    super();
    this.addClass("gm-output");
    this.observer.observe(this.node, { childList: true, subtree: true });
    notebook.sessionContext.statusChanged.connect(this.addLive, this);
  }

  private get renderers() {
    return this.notebook.content.rendermime;
  }

  /** It reads only the standard parts of the output, so it shows that of any release. */
  async renderModel(model: IRenderMime.IMimeModel) {
    for (const old of [...this.widgets]) old.dispose();
    [this.model, this.factory] = [model, undefined];
    const saved = this.add("text/html" in model.data ? "text/html" : "text/plain", model);
    this.addLive();
    await saved;
  }

  private add(type: string, model: IRenderMime.IMimeModel) {
    const renderer = this.renderers.createRenderer(type);
    this.addWidget(renderer);
    return renderer.renderModel(model);
  }

  /**
   * Once a reloaded page has found its kernel, ipywidgets replaces its factory and asks the kernel
   * for its models. It revives only the renderers that stand directly in an output.
   */
  private addLive() {
    const { model } = this;
    const factory = this.renderers.getFactory(WIDGET);
    if (!model?.trusted || !(WIDGET in model.data) || factory === this.factory) return;
    this.factory = factory;
    this.widgets[1]?.dispose();
    this.add(WIDGET, model).catch(() => {}); // the static view stays
    this.showOne();
  }

  /** A widget that was restored from the file has no kernel, and so nothing more to show. */
  private showOne() {
    const [saved, live] = this.widgets;
    const view = this.model?.data[WIDGET] as { model_id: string } | undefined;
    const hasKernel = this.notebook.sessionContext.session?.kernel?.hasComm(view?.model_id ?? "");
    const details = live?.node.querySelector<HTMLDetailsElement>(`.${LIVE_CLASS} details`);
    const isLive = !!details && (!!hasKernel || saved.isHidden);
    if (isLive && !saved.isHidden) details.open ||= !!saved.node.querySelector("details[open]");
    saved?.setHidden(isLive);
    live?.setHidden(!isLive);
  }

  dispose() {
    this.observer.disconnect();
    super.dispose();
  }
}

export function showSavedOutputs(notebook: NotebookPanel) {
  const createRenderer = () => new SavedOrLive(notebook);
  const factory = { safe: true, mimeTypes: [MIME_TYPE], createRenderer };
  notebook.content.rendermime.addFactory(factory, BEFORE_WIDGETS);
}
