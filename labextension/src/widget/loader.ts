/**
 * The widget's module. A saved notebook holds a copy for each cell, so it only shows the static
 * view, and fetches the real one from the kernel when that is first unfolded.
 */

import type { RenderProps } from "@anywidget/types";
import { LIVE_CLASS } from "../protocol";
import type { Ask, Overview, View } from "./data";

interface State {
  html: string;
  script: string;
  view: View;
}

type Inspector = typeof import("./inspector");

const PATIENCE_MS = 1500;
const GONE = "The kernel that ran this cell is gone. Run the cell again to use all the views.";
const WAITING = "The other views need the kernel that ran this cell, and wait until it is idle.";

function connect(model: RenderProps<State>["model"]): [Ask, () => void] {
  const waiting = new Map<number, [(answer: never) => void, (error: Error) => void]>();
  const receive = ({ id, error }: { id: number; error?: string }, buffers: DataView[]) => {
    const [resolve, reject] = waiting.get(id) ?? [];
    waiting.delete(id);
    if (error !== undefined) reject?.(new Error(error));
    else resolve?.(JSON.parse(new TextDecoder().decode(buffers[0])) as never);
  };
  model.on("msg:custom", receive);
  const ask: Ask = (question) =>
    new Promise((resolve, reject) => {
      const id = Math.random(); // every view of the widget, in any window, hears every answer
      waiting.set(id, [resolve, reject]);
      try {
        model.send({ ...question, id });
      } catch {
        reject(new Error(GONE));
      }
    });
  return [ask, () => model.off("msg:custom", receive)];
}

/** The page keeps one copy of each release's script, whichever widget fetched it. */
async function script(id: string, ask: Ask): Promise<Inspector> {
  const page = globalThis as unknown as Record<string, Inspector>;
  const key = `graphmode-${id}`;
  if (!page[key]) {
    const text = await ask<string>({ ask: "script" });
    const url = URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
    page[key] = await import(url);
    URL.revokeObjectURL(url);
  }
  return page[key];
}

function render({ model, el }: RenderProps<State>) {
  el.classList.add(LIVE_CLASS);
  el.style.cssText = "color:var(--jp-content-font-color1);font-size:13px";
  el.innerHTML = model.get("html"); // `inspector/static.py` has escaped all of the user's text
  const details = el.querySelector("details") as HTMLDetailsElement;
  const [ask, disconnect] = connect(model);
  let unmount = () => {};
  let isOpened = false;

  async function open() {
    if (isOpened || !details.open) return;
    isOpened = true;
    const status = document.createElement("p");
    const say = (text: string) => details.appendChild(status).replaceChildren(text);
    const timer = setTimeout(say, PATIENCE_MS, WAITING);
    try {
      const [{ mount }, overview] = await Promise.all([
        script(model.get("script"), ask),
        ask<Overview>({ ask: "overview" }),
      ]);
      const host = document.createElement("div");
      details.replaceChildren(details.children[0], host);
      unmount = mount(host, overview, model.get("view"), ask);
    } catch (error) {
      const { message } = error as Error;
      say(message === GONE ? message : `The inspector could not open: ${message}`);
      isOpened = false;
    }
    clearTimeout(timer);
  }

  details.addEventListener("toggle", open);
  open();
  return () => {
    disconnect();
    unmount();
  };
}

export default { render };
