/** Saves a diagram as an SVG file that needs no style sheet. */

const PROPERTIES = (
  "fill stroke stroke-width stroke-dasharray opacity font-family font-size font-weight " +
  "text-anchor text-decoration"
).split(" ");

/** Mixed colours are computed as `color(srgb …)`, which few drawing programs read. */
function portable(value: string): string {
  return value.replace(/color\(srgb ([^)]*)\)/, (_, parts: string) => {
    const [red, green, blue, alpha = 1] = parts.split(/[ /]+/).map(Number);
    return `rgba(${[red, green, blue].map((share) => Math.round(share * 255))},${alpha})`;
  });
}

export function saveAsSvg(svg: SVGSVGElement, name: string) {
  const copy = svg.cloneNode(true) as SVGSVGElement;
  const parts = copy.querySelectorAll("*");
  svg.querySelectorAll("*").forEach((element, k) => {
    const style = getComputedStyle(element);
    for (const key of PROPERTIES) parts[k].setAttribute(key, portable(style.getPropertyValue(key)));
    parts[k].removeAttribute("class");
  });
  // At its own size, whatever the zoom.
  copy.setAttribute("width", `${svg.viewBox.baseVal.width}`);
  copy.setAttribute("height", `${svg.viewBox.baseVal.height}`);
  copy.style.background = portable(getComputedStyle(svg.parentElement as Element).backgroundColor);
  const file = new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(file),
    download: `${name.replace(/\W+/g, "-")}.svg`,
  });
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}
