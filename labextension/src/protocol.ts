/** What the widget and the plug-in agree on. They may come from different releases. */

export const MIME_TYPE = "application/vnd.jupyter-graphmode.inspector+json";

/** The class of a widget that has drawn itself. */
export const LIVE_CLASS = "gm-live";

/** Bubbles up from the widget. Whoever deals with it cancels it, and may set `refusal`. */
export const WRITE_BACK = "graphmode:write-back";

export interface WriteBack {
  expected: string;
  text: string;
  refusal?: string;
}
